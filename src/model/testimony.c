#include "model/testimony.h"

#include "format/hash.h"
#include "model/matching.h"
#include "model/worlds.h"

#define MOST_OPEN_MEETINGS (1 << 16)
#define FEWEST_OPEN_MEETINGS 64
#define MOST_OPEN_MEMBERS (1 << 22)
#define NEVER (INT64_MAX / 2)

/* Whom no member can leave without. */
enum hold { HOLDS_NOBODY, HOLDS_FOR_ALL, HOLDS_FOR_SOURCE, PRESUMABLY_HOLDS_FOR_ALL };

struct visit {
    enum hold hold;
    uint64_t key;
    uint64_t number;
    int64_t entered_ns;
};

struct runner {
    const struct site *call; /* NULL outside MPI */
    int64_t entered_ns;
    struct fact meeting; /* that this call has joined, if it has a channel */
    index_array finished_requests;
};

struct process {
    ARRAY(struct visit) visits; /* by request */
    bool has_intercommunicators;
};

/* One that some member's events lack stays until another needs its slot. A part is evidence too. */
struct meeting {
    struct visit visit;
    ARRAY(struct attendance) members;
};

struct testimony {
    const struct trace *trace;
    const uint32_t *domains;
    struct evidence *evidence;
    struct matching *matching;
    struct runner *runners;
    struct process *processes;
    struct meeting *meetings;
    size_t meeting_slots;
    struct map size_by_key; /* gives the index in the next */
    index_array sizes;      /* of communicators, counting the members that keep events */
};

#define BOTH_COUNTS_CASE(name) \
    case CALL_MPI_##name:      \
    case CALL_MPI_##name##_c

/* Only the flow of data forces a call to wait, and with varying counts some members may need none. */
static enum hold hold_of(enum call call, uint64_t bytes)
{
    switch (call) {
    case CALL_MPI_Barrier:
    case CALL_MPI_Ibarrier:
    case CALL_MPI_Comm_split:
        return HOLDS_FOR_ALL;
        BOTH_COUNTS_CASE(Allreduce)
            : BOTH_COUNTS_CASE(Iallreduce)
            : BOTH_COUNTS_CASE(Allgather)
            : BOTH_COUNTS_CASE(Iallgather)
            : BOTH_COUNTS_CASE(Alltoall)
            : BOTH_COUNTS_CASE(Ialltoall)
            : BOTH_COUNTS_CASE(Reduce_scatter_block)
            : BOTH_COUNTS_CASE(Ireduce_scatter_block) : return bytes > 0
            ? HOLDS_FOR_ALL
            : HOLDS_NOBODY;
        BOTH_COUNTS_CASE(Bcast)
            : BOTH_COUNTS_CASE(Ibcast)
            : BOTH_COUNTS_CASE(Scatter)
            : BOTH_COUNTS_CASE(Iscatter) : return bytes > 0
            ? HOLDS_FOR_SOURCE
            : HOLDS_NOBODY;
    case CALL_MPI_Finalize:
        return PRESUMABLY_HOLDS_FOR_ALL;
    default:
        return HOLDS_NOBODY;
    }
}

static uint64_t key_of_init(const struct traced_image *image)
{
    return hash_mix(0, image->world);
}

static void close_meeting(struct testimony *testimony, struct meeting *meeting)
{
    if (meeting->members.count > 1)
        evidence_add_meeting(testimony->evidence, meeting->members.items, meeting->members.count,
                             meeting->visit.hold == PRESUMABLY_HOLDS_FOR_ALL);
    free(meeting->members.items);
    meeting->members.items = NULL;
    meeting->members.count = meeting->members.capacity = 0;
}

static void end_visit(struct testimony *testimony, uint32_t image, struct visit visit, int64_t left_ns)
{
    uint32_t size = map_find(&testimony->size_by_key, visit.key, 0);
    if (visit.hold == HOLDS_NOBODY || size >= testimony->sizes.count)
        return;
    struct meeting *meeting = &testimony->meetings[(visit.key + visit.number) % testimony->meeting_slots];
    /* A rank that has gone astray may be in another call with the same number. */
    if (meeting->visit.key != visit.key || meeting->visit.number != visit.number ||
        meeting->visit.hold != visit.hold)
        close_meeting(testimony, meeting);
    meeting->visit = visit;
    ARRAY_PUSH(meeting->members, (struct attendance){testimony->domains[image], visit.entered_ns, left_ns});
    if (meeting->members.count == testimony->sizes.items[size])
        close_meeting(testimony, meeting);
}

static struct visit *visit_of_request(struct process *process, uint32_t request)
{
    while (process->visits.count <= request)
        ARRAY_PUSH(process->visits, (struct visit){0});
    return &process->visits.items[request];
}

static void take_fact(struct runner *runner, struct process *process, const struct fact *fact)
{
    if (fact->kind == FACT_FINISH) {
        ARRAY_PUSH(runner->finished_requests, fact->request);
        return;
    }
    if (fact->kind == FACT_MEET || fact->kind == FACT_LEAD)
        runner->meeting = *fact;
    if (fact->request && fact->request < process->visits.count)
        process->visits.items[fact->request].hold = HOLDS_NOBODY;
}

/* Across an intercommunicator nobody waits for its own group, and the records do not tell which is one. */
static struct visit visit_of_call(const struct runner *runner, const struct process *process,
                                  const struct traced_image *image, uint64_t bytes)
{
    const struct fact *fact = &runner->meeting;
    enum call call = runner->call->call;
    if (call == CALL_MPI_Init || call == CALL_MPI_Init_thread)
        return (struct visit){PRESUMABLY_HOLDS_FOR_ALL, key_of_init(image), 0, runner->entered_ns};
    if (!fact->channel ||
        (process->has_intercommunicators && fact->channel->record.communicator > COMMUNICATOR_OF_FINALIZE))
        return (struct visit){HOLDS_NOBODY};
    enum hold hold = hold_of(call, bytes);
    return (struct visit){hold, channel_key(image, fact->channel, 0), fact->number,
                          hold == HOLDS_FOR_SOURCE && fact->kind != FACT_LEAD ? NOT_AWAITED
                                                                              : runner->entered_ns};
}

static void end_call(struct testimony *testimony, struct runner *runner, uint32_t image,
                     const struct step *step)
{
    struct process *process = &testimony->processes[image];
    struct visit visit =
        visit_of_call(runner, process, &testimony->trace->images.items[image], step->event->bytes);
    if (runner->meeting.request)
        *visit_of_request(process, runner->meeting.request) = visit;
    else if (!step->event->is_cut)
        end_visit(testimony, image, visit, step->time_ns);
    ARRAY_EACH (request, runner->finished_requests) {
        struct visit *begun = visit_of_request(process, *request);
        if (!step->event->is_cut)
            end_visit(testimony, image, *begun, step->time_ns);
        begun->hold = HOLDS_NOBODY;
    }
    runner->finished_requests.count = 0;
    *runner = (struct runner){.finished_requests = runner->finished_requests};
}

static void on_step(const struct step *step, void *context)
{
    struct testimony *testimony = context;
    uint32_t image = testimony->trace->strands.items[step->strand].image;
    struct runner *runner = &testimony->runners[step->strand];
    if (step->kind != STEP_EVENT || testimony->trace->images.items[image].world == NO_INDEX)
        return;
    enum happening what = step->event->what;
    bool leaves_mpi = what == HAPPENS_LEAVE && call_is_mpi(step->site->call);
    if (what == HAPPENS_FACT && runner->call) {
        take_fact(runner, &testimony->processes[image], &step->event->fact);
    } else if (what == HAPPENS_ENTER && !runner->call && call_is_mpi(step->site->call)) {
        runner->call = step->site;
        runner->entered_ns = step->event->is_cut ? NOT_AWAITED : step->time_ns;
    } else if (leaves_mpi && runner->call) {
        end_call(testimony, runner, image, step);
    } else if (what == HAPPENS_GAP_BEGINS) {
        testimony->processes[image].visits.count = 0;
    }
    if (!leaves_mpi || !step->event->is_cut) {
        matching_take_step(testimony->matching, step);
        return;
    }
    /* The call ended at some later time, so what it received proves nothing. */
    struct step unseen = *step;
    unseen.time_ns = NEVER;
    matching_take_step(testimony->matching, &unseen);
}

static void on_message(const struct message *message, void *context)
{
    const struct testimony *testimony = context;
    const struct strand *strands = testimony->trace->strands.items;
    evidence_add_message(testimony->evidence,
                         (struct bound){testimony->domains[strands[message->send.strand].image],
                                        testimony->domains[strands[message->post.strand].image],
                                        message->send.time_ns, message->received_ns});
}

static void count_member(struct testimony *testimony, uint64_t key)
{
    uint32_t index = map_intern(&testimony->size_by_key, key, 0, (uint32_t)testimony->sizes.count);
    if (index >= testimony->sizes.count)
        ARRAY_PUSH(testimony->sizes, 0);
    testimony->sizes.items[index]++;
}

static bool makes_intercommunicator(enum call call)
{
    return call == CALL_MPI_Intercomm_create || call == CALL_MPI_Intercomm_create_from_groups ||
           call == CALL_MPI_Comm_accept || call == CALL_MPI_Comm_connect;
}

static void describe_communicators(struct testimony *testimony)
{
    const struct trace *trace = testimony->trace;
    ARRAY_EACH (image, trace->images) {
        if (image->world == NO_INDEX || !(image->flags & TRACE_KEEPS_EVENTS))
            continue;
        count_member(testimony, key_of_init(image));
        ARRAY_EACH (channel, image->channels)
            if (channel->record.id && channel->record.kind == CHANNEL_MEETINGS)
                count_member(testimony, channel_key(image, channel, 0));
    }
    ARRAY_EACH (site, trace->sites)
        testimony->processes[trace->strands.items[site->strand].image].has_intercommunicators |=
            makes_intercommunicator(site->call);
}

void give_testimony(struct evidence *evidence, void *context)
{
    const struct witnesses *witnesses = context;
    const struct trace *trace = &witnesses->profile->trace;
    size_t slots = (size_t)interval_clamp((struct interval){FEWEST_OPEN_MEETINGS, MOST_OPEN_MEETINGS},
                                          MOST_OPEN_MEMBERS / (int64_t)(trace->images.count + 1));
    AUTO_FREE struct runner *runners = allocate(trace->strands.count, sizeof *runners);
    AUTO_FREE struct process *processes = allocate(trace->images.count, sizeof *processes);
    AUTO_FREE struct meeting *meetings = allocate(slots, sizeof *meetings);
    struct testimony testimony = {trace,   witnesses->domains, evidence, NULL,
                                  runners, processes,          meetings, slots};
    describe_communicators(&testimony);
    testimony.matching = matching_start(trace, (struct match_visitor){NULL, on_message, &testimony});
    timeline_walk(witnesses->profile, 0, (struct step_visitor){on_step, &testimony});
    matching_finish(testimony.matching);
    for (size_t i = 0; i < slots; i++)
        close_meeting(&testimony, &meetings[i]);
    for (size_t i = 0; i < trace->strands.count; i++)
        free(runners[i].finished_requests.items);
    for (size_t i = 0; i < trace->images.count; i++)
        free(processes[i].visits.items);
    map_free(&testimony.size_by_key);
    free(testimony.sizes.items);
}
