#include "model/meetings.h"

/* A member that comes later waits for none of those before, though it may need them. */
struct meeting {
    struct queued queued;
    struct arrival latest;
    struct arrival source;
    uint32_t inside;
    int64_t absent;        /* members that it is kept for */
    arrival_array members; /* those that are not yet in the next */
    struct arrival gathered;
};

struct seat meetings_join(struct meetings *meetings, const struct pending_call *pending,
                          const struct event *event)
{
    const struct match_visitor *visitor = &meetings->calls->visitor;
    const struct fact *fact = &event->fact;
    uint64_t key = key_of_fact(meetings->trace, pending->call.strand, fact);
    struct meeting *meeting = queues_first(&meetings->open, key, fact->number);
    if (!meeting) {
        meeting = spare_take(&meetings->spares, sizeof *meeting);
        meeting->latest = meeting->source = meeting->gathered = NO_ARRIVAL;
        meeting->absent = visitor->sees_all_members ? fact->channel->record.member_count : 0;
        meeting->members.count = 0;
        queues_append(&meetings->open, &meeting->queued, key, fact->number);
    }
    struct arrival arrival = start_of(pending);
    keep_later(&meeting->latest, arrival);
    meeting->source = fact->kind == FACT_LEAD ? arrival : meeting->source;
    meeting->inside++;
    meeting->absent--;
    if (visitor->mark_meeting)
        ARRAY_PUSH(meeting->members, arrival);
    bool needs_some = fact->kind == FACT_LEAD || event->bytes > NEEDS_SOURCE;
    return (struct seat){meeting, needs_some ? NEEDS_SOME_MEMBERS : (enum meeting_need)event->bytes,
                         !fact->request};
}

static struct arrival gather(const struct match_visitor *visitor, const struct seat *seat)
{
    struct meeting *meeting = seat->meeting;
    if (meeting->members.count == 0)
        return meeting->gathered;
    bool is_first = meeting->gathered.strand == NO_INDEX;
    if (!is_first)
        ARRAY_PUSH(meeting->members, meeting->gathered);
    meeting->gathered =
        visitor->mark_meeting(&meeting->members, seat->is_blocking && is_first, visitor->context);
    meeting->members.count = 0;
    return meeting->gathered;
}

static void retire(void *meeting, void *meetings)
{
    spare_give_back(&((struct meetings *)meetings)->spares, meeting);
}

void meetings_leave(struct meetings *meetings, struct seat *seat, struct pending_call *pending)
{
    struct meeting *meeting = seat->meeting;
    if (pending) {
        keep_later(&pending->call.member, meeting->latest);
        keep_later(&pending->call.source, meeting->source);
        if (seat->need == NEEDS_ALL_MEMBERS)
            add_need(meetings->calls, pending, NEED_MEMBERS, gather(&meetings->calls->visitor, seat));
        else if (seat->need == NEEDS_SOURCE)
            add_need(meetings->calls, pending, NEED_SOURCE, meeting->source);
    }
    if (--meeting->inside == 0 && meeting->absent <= 0) {
        queues_remove(&meetings->open, &meeting->queued);
        retire(meeting, meetings);
    }
    seat->meeting = NULL;
}

void meetings_finish(struct meetings *meetings)
{
    queues_drain(&meetings->open, retire, meetings);
    ARRAY_EACH (meeting, meetings->spares.unused)
        free(((struct meeting *)*meeting)->members.items);
    spares_free(&meetings->spares);
}
