#include "analysis/mpi_waits.h"

#include "analysis/activity_lists.h"
#include "analysis/awaited.h"
#include "model/far_ends.h"
#include "model/worlds.h"
#include "util/progress.h"

/* Runs of polls at one place that have found nothing yet. Only the one that does tells whom they were for. */
struct fruitless {
    struct mpi_call first;
    struct interval time;
    int64_t wait_ns;
};

struct runner {
    struct activity_writer activities;
    index_array open_sites;
    int64_t switch_ns;
    struct fruitless polls;
};

struct search {
    const struct trace *trace;
    const struct cause_request *request;
    const struct division *division;
    uint32_t *speakers; /* for each image, the first thread that calls MPI */
    struct far_ends *far_ends;
    struct matching *matching;
    struct shelf_writer shelf;
    const struct spill *shelves;
    struct activity_reader *histories; /* by strand, opened when it is first a cause */
    struct memberships memberships;
    struct blame blames[MPI_WAIT_KIND_COUNT];
    share_array shares;

    /* Of the present image. */
    struct runner *runners;
    uint32_t first_strand;
};

static struct runner *runner_of(const struct search *search, uint32_t strand)
{
    return &search->runners[strand - search->first_strand];
}

/* NULL if the thread is working. */
static const struct site *present_wait(const struct search *search, const struct runner *runner)
{
    const index_array *open = &runner->open_sites;
    const struct site *site = open->count ? &search->trace->sites.items[open->items[open->count - 1]] : NULL;
    return site && call_kind(site->call) != WAIT_NONE && site->call != CALL_IDLE ? site : NULL;
}

static uint32_t function_of_site(const struct search *search, const struct site *site)
{
    const struct frame *frame = search->request->places[site->place].frame;
    return frame ? frame->function : NO_INDEX;
}

static struct activity_reader *history_of(struct search *search, uint32_t strand)
{
    struct activity_reader *history = &search->histories[strand];
    if (!history->activities.bytes)
        *history = activity_list_open(
            &search->shelves[search->division->analyst_of_image[search->trace->strands.items[strand].image]],
            strand);
    return history;
}

static int64_t paused_ns(const struct search *search, const struct site *site, struct interval when)
{
    const struct traced_image *image = image_of_strand(search->trace, site->strand);
    if (!image->clock.has_pauses)
        return 0;
    return clock_map_paused_ns(
        &image->clock, (struct interval){when.from_ns - image->shift_ns, when.to_ns - image->shift_ns});
}

static void charge(struct search *search, const struct site *site, enum mpi_wait_kind kind, uint32_t cause,
                   struct interval when, int64_t wait_ns)
{
    if (wait_ns > 0)
        wait_ns = earlier(wait_ns, interval_length(when) - paused_ns(search, site, when));
    if (wait_ns <= 0)
        return;
    search->shares.count = 0;
    if (cause != NO_INDEX)
        activity_list_share_out(history_of(search, cause), when, &search->shares);
    search->blames[kind].end_ns = when.to_ns;
    blame_charge(&search->blames[kind], (uint32_t)(site - search->trace->sites.items), cause, wait_ns,
                 interval_length(when), &search->shares);
}

static enum mpi_wait_kind kind_of_channel(const struct channel *channel)
{
    return !channel || channel->record.kind == CHANNEL_RECEIVES ? LATE_SENDER
           : channel->record.kind == CHANNEL_SENDS              ? LATE_RECEIVER
                                                                : LATE_MEMBER;
}

static uint32_t speaker_of(const struct search *search, uint32_t strand, int32_t rank)
{
    const struct traced_image *peer = peer_image(search->trace, image_of_strand(search->trace, strand), rank);
    return peer ? search->speakers[peer - search->trace->images.items] : NO_INDEX;
}

/* Polls for a window or a generalized request are for no rank. */
static void give_up_on_polls(struct search *search, struct fruitless *polls)
{
    const struct mpi_call *call = &polls->first;
    enum mpi_wait_kind kind = kind_of_channel(call->polled);
    bool has_one_peer = polls->wait_ns > 0 && call->polled && call->polled_count == 1 && kind != LATE_MEMBER;
    charge(search, call->site, kind,
           has_one_peer ? speaker_of(search, call->strand, call->polled->record.peer) : NO_INDEX, polls->time,
           call->polled ? polls->wait_ns : 0);
    polls->wait_ns = 0;
}

static void add_fruitless(struct fruitless *polls, const struct mpi_call *call)
{
    if (polls->wait_ns == 0)
        *polls = (struct fruitless){*call, call->time};
    polls->time.to_ns = call->time.to_ns;
    polls->wait_ns += interval_length(call->time);
}

/* Each instant is charged once: to a late sender while there is one, and then to the others. `time` starts
   with the first of the call's fruitless polls, and `worked_ns` of it lay between them. */
static void charge_arrivals(struct search *search, const struct mpi_call *call, struct interval time,
                            int64_t worked_ns)
{
    const struct arrival arrivals[MPI_WAIT_KIND_COUNT] = {call->sender, call->receiver,
                                                          last_needed_member(call, time.from_ns)};
    for (int kind = 0; kind < MPI_WAIT_KIND_COUNT; kind++) {
        struct interval when = {time.from_ns, interval_clamp(time, arrivals[kind].time_ns)};
        if (arrivals[kind].strand == call->strand || when.to_ns == when.from_ns)
            continue;
        charge(search, call->site, kind, arrivals[kind].strand, when, interval_length(when) - worked_ns);
        worked_ns = later(0, worked_ns - interval_length(when));
        time.from_ns = when.to_ns;
    }
}

static bool charge_unfinished(struct search *search, const struct mpi_call *call, struct interval time,
                              int64_t wait_ns)
{
    struct unmet unmet = find_unmet(search->trace, &search->memberships, call->strand);
    if (unmet.channel)
        charge(search, call->site, kind_of_channel(unmet.channel),
               unmet.ranks.count ? speaker_of(search, call->strand, (int32_t)unmet.ranks.items[0]) : NO_INDEX,
               time, wait_ns);
    free(unmet.ranks.items);
    return unmet.channel != NULL;
}

static void on_call(const struct mpi_call *call, void *context)
{
    struct search *search = context;
    struct fruitless *polls = &runner_of(search, call->strand)->polls;
    if (call_kind(call->site->call) != WAIT_MPI)
        return;
    bool is_older = polls->wait_ns > 0 && call->time.from_ns < polls->time.to_ns;
    if (polls->wait_ns > 0 && polls->first.site != call->site && !is_older)
        give_up_on_polls(search, polls);
    bool goes_on = polls->wait_ns > 0 && !is_older;
    struct interval time = {goes_on ? polls->time.from_ns : call->time.from_ns, call->time.to_ns};
    int64_t wait_ns = (goes_on ? polls->wait_ns : 0) + interval_length(call->time);
    bool saw_other_end = call->sender.strand != NO_INDEX || call->receiver.strand != NO_INDEX ||
                         call->member.strand != NO_INDEX;
    if (saw_other_end)
        charge_arrivals(search, call, time, interval_length(time) - wait_ns);
    if (saw_other_end || (call->is_unfinished && charge_unfinished(search, call, time, wait_ns)))
        polls->wait_ns = goes_on ? 0 : polls->wait_ns;
    else if (call->polls && !is_older)
        add_fruitless(polls, call);
}

static void on_switch(struct search *search, struct runner *runner, const struct step *step)
{
    const struct site *wait = present_wait(search, runner);
    struct interval stay = {runner->switch_ns, step->time_ns};
    if (wait && interval_length(stay) > 0)
        activity_list_add(
            &runner->activities, &search->shelf, step->strand,
            &(struct activity){stay, interval_length(stay), function_of_site(search, wait), true});
    runner->switch_ns = step->time_ns;
    if (step->event->what == HAPPENS_ENTER)
        ARRAY_PUSH(runner->open_sites, (uint32_t)(step->site - search->trace->sites.items));
    else
        runner->open_sites.count--;
}

static bool calls_mpi(const struct search *search, uint32_t strand)
{
    return search->trace->strands.items[strand].ending.awaiting != NULL;
}

static void note_step(const struct step *step, void *context)
{
    struct search *search = context;
    struct runner *runner = runner_of(search, step->strand);
    if (step->kind == STEP_SAMPLE && !present_wait(search, runner))
        activity_list_add(&runner->activities, &search->shelf, step->strand,
                          &(struct activity){{step->time_ns, step->time_ns},
                                             step->weight_ns,
                                             search->request->user_functions[step->node],
                                             false});
    else if (step->kind == STEP_EVENT &&
             (step->event->what == HAPPENS_ENTER || step->event->what == HAPPENS_LEAVE))
        on_switch(search, runner, step);
    matching_take_step(search->matching, step);
}

static void match_step(const struct step *step, void *context)
{
    matching_take_step(((struct search *)context)->matching, step);
}

/* Returns false if its events were damaged. */
static bool walk_image(struct search *search, uint32_t image)
{
    uint32_t first = search->first_strand = search->division->first_strands[image];
    uint32_t end = search->division->first_strands[image + 1];
    search->runners = allocate(end - first, sizeof *search->runners);
    far_ends_begin_image(search->far_ends, image);
    bool is_intact = timeline_walk_strands(
        search->request->profile, first, end, ONLY_MPI_THREADS | (search->shelves ? 0 : WITH_SAMPLES),
        (struct step_visitor){search->shelves ? match_step : note_step, search});
    matching_finish_image(search->matching, image);
    far_ends_finish_image(search->far_ends);
    for (uint32_t strand = first; strand < end; strand++) {
        struct runner *runner = runner_of(search, strand);
        give_up_on_polls(search, &runner->polls);
        activity_list_close(&runner->activities, &search->shelf, strand);
        free(runner->open_sites.items);
    }
    free(search->runners);
    return is_intact;
}

static void make_pass(struct search *search, struct found_causes *found)
{
    const struct division *division = search->division;
    search->matching =
        matching_start(search->trace, (struct match_visitor){search->shelves ? on_call : NULL, NULL, search,
                                                             .far_ends = search->far_ends});
    for (uint32_t image = division->first_image; image < division->end_image; image++) {
        progress_show(search->shelves ? "finding waits" : "reading messages", image - division->first_image,
                      division->end_image - division->first_image);
        if (search->speakers[image] != NO_INDEX)
            found->is_intact &= walk_image(search, image);
        for (int kind = 0; kind < MPI_WAIT_KIND_COUNT; kind++)
            found_causes_take(found, &search->blames[kind]);
    }
    matching_finish(search->matching);
}

static void find_own_waits(const struct cause_request *request, const struct division *division,
                           struct found_causes *found)
{
    const struct trace *trace = &request->profile->trace;
    AUTO_FREE uint32_t *speakers = allocate(trace->images.count, sizeof *speakers);
    AUTO_FREE struct activity_reader *histories = allocate(trace->strands.count, sizeof *histories);
    struct search search = {trace, request, division, speakers, .histories = histories};
    for (uint32_t i = 0; i < trace->images.count; i++)
        speakers[i] = NO_INDEX;
    for (uint32_t i = (uint32_t)trace->strands.count; i-- > 0;)
        if (calls_mpi(&search, i))
            speakers[trace->strands.items[i].image] = i;
    for (int kind = 0; kind < MPI_WAIT_KIND_COUNT; kind++)
        search.blames[kind] = (struct blame){request->listener, kind};
    search.far_ends = far_ends_start(trace, division, &search.shelf);
    make_pass(&search, found);
    search.shelves = shelf_exchange(&search.shelf, request->analyst);
    far_ends_turn(search.far_ends, search.shelves, request->analyst);
    make_pass(&search, found);
    found->unmatched_receives = far_ends_finish(search.far_ends, request->analyst);
    request->analyst->release(request->analyst, search.shelves);
    memberships_free(&search.memberships);
    free(search.shares.items);
}

struct found_causes find_mpi_waits(struct cause_request request)
{
    return request.profile->trace.worlds.count > 0 ? search_causes(request, "mpi-waits", find_own_waits)
                                                   : (struct found_causes){.is_intact = true};
}
