#include "analysis/causes.h"

#include "analysis/wait_queues.h"
#include "model/task_ends.h"
#include "model/timeline.h"

/* So much of the time between a release and the waiter's running again goes to the same cause. */
#define WAKING_NS NS_PER_MS

/* Times are those of the image's own clock. */
struct open_wait {
    const struct site *site;
    uint64_t object;      /* or for a barrier and what lies in a region, the team */
    int64_t uncharged_ns; /* from when its time has no cause yet */
    int64_t own_ns;       /* as the innermost span, until it last stopped being that */
    uint32_t holder;      /* a strand, or NO_INDEX */
    uint32_t signaller;   /* likewise; it may keep the mutex that the waiter needs next */
    bool holder_is_stale; /* it held the lock when the wait began, and may have passed it on unseen */
    bool is_settled;      /* of a barrier that has opened; `holder` is then the last to arrive */
    int64_t settled_ns;
    struct charge last_charge;
    struct ticket *ticket; /* or NULL */
};

struct runner {
    ARRAY(struct open_wait) spans;
    struct history history;
    int64_t switch_ns; /* when its innermost span last changed */
    uint32_t position; /* among the living */
};

struct search {
    const struct profile *profile;
    const struct user_place *places;
    const uint32_t *user_functions;
    struct runner *runners;
    struct blame blame;
    share_array shares;
    struct wait_queues queues;

    /* Of the present image. */
    index_array living;
    uint32_t blind; /* threads whose events are missing now */
    struct map strand_by_tid;
    struct task_ends task_ends;
    int64_t offset_ns; /* from its clock to the run's time, at the present step */
};

static enum wait_kind kind_of(const struct open_wait *span)
{
    return span ? call_kind(span->site->call) : WAIT_NONE;
}

static struct open_wait *innermost(const struct runner *runner)
{
    return runner->spans.count ? &runner->spans.items[runner->spans.count - 1] : NULL;
}

static uint32_t function_of_wait(const struct search *search, const struct open_wait *span)
{
    const struct frame *frame = search->places[span->site->place].frame;
    return frame ? frame->function : NO_INDEX;
}

/* A wait in a crowd lags behind, so the next question may start with its queue's present turn. */
static void tidy(const struct search *search, struct history *history)
{
    ARRAY(int64_t) starts = {0};
    ARRAY_EACH (other, search->living)
        ARRAY_EACH (span, search->runners[*other].spans) {
            if (kind_of(span) != WAIT_NONE)
                ARRAY_PUSH(starts, span->uncharged_ns);
            if (span->ticket && span->ticket->position == 0)
                ARRAY_PUSH(starts, span->ticket->queue->turn_began_ns);
        }
    history_tidy(history, starts.items, starts.count);
    free(starts.items);
}

static void remember(struct search *search, struct runner *runner, struct activity activity)
{
    if (history_needs_tidying(&runner->history))
        tidy(search, &runner->history);
    ARRAY_PUSH(runner->history.activities, activity);
}

/* Before the innermost span changes. */
static void note_switch(struct search *search, struct runner *runner, int64_t now_ns)
{
    struct open_wait *span = innermost(runner);
    struct interval stay = {runner->switch_ns, now_ns};
    runner->switch_ns = now_ns;
    if (kind_of(span) == WAIT_NONE || interval_length(stay) == 0)
        return;
    span->own_ns += interval_length(stay);
    if (kind_of(span) != WAIT_IDLE)
        remember(search, runner,
                 (struct activity){stay, interval_length(stay), function_of_wait(search, span), true});
}

static uint32_t index_of_site(const struct search *search, const struct open_wait *span)
{
    return (uint32_t)(span->site - search->profile->trace.sites.items);
}

static const share_array *find_shares(struct search *search, uint32_t strand, struct interval when)
{
    const struct runner *cause = &search->runners[strand];
    const struct open_wait *its_wait = innermost(cause);
    search->shares.count = 0;
    history_share_out(&cause->history, when, &search->shares);
    int64_t still_waiting_ns = interval_overlap(when, (struct interval){cause->switch_ns, when.to_ns});
    if (kind_of(its_wait) != WAIT_NONE && kind_of(its_wait) != WAIT_IDLE && still_waiting_ns > 0)
        shares_add(&search->shares, (struct share){function_of_wait(search, its_wait), 0, still_waiting_ns});
    return &search->shares;
}

/* Gives the time from the last charge, or none if it can have no cause: a missing thread may have been the
   real one, except of a join. */
static struct interval begin_charge(struct search *search, struct open_wait *span, int64_t until_ns)
{
    bool is_blind = search->blind > 0 && span->site->call != CALL_THREAD_JOIN;
    struct interval when = {is_blind ? until_ns : span->uncharged_ns, until_ns};
    span->uncharged_ns = until_ns;
    if (interval_length(when) > 0)
        search->blame.end_ns = until_ns + search->offset_ns;
    return when;
}

/* Charges so much of the wait to what that thread ran from the last charge until then. */
static void charge(struct search *search, struct open_wait *span, uint32_t strand, int64_t until_ns,
                   int64_t wait_ns)
{
    struct interval when = begin_charge(search, span, until_ns);
    if (interval_length(when) > 0)
        span->last_charge = blame_charge(&search->blame, index_of_site(search, span), strand, wait_ns,
                                         interval_length(when), find_shares(search, strand, when));
}

static bool waits_for_release(const struct open_wait *span)
{
    return span->object && kind_of(span) != WAIT_NONE && kind_of(span) != WAIT_BARRIER &&
           !call_runs_tasks(span->site->call);
}

/* Brings a wait up to date with what was summed in its queue. */
static void catch_up(struct search *search, struct open_wait *span)
{
    const struct wait_queue *queue = span->ticket->queue;
    if (span->ticket->taken.changes == queue->sum.changes)
        return;
    search->shares.count = 0;
    int64_t length_ns = ticket_take_turns(span->ticket, &search->shares);
    span->holder = queue->holder == span->ticket->strand ? NO_INDEX : queue->holder;
    span->holder_is_stale = false;
    if (queue->summed_until_ns <= span->uncharged_ns)
        return;
    span->signaller = span->site->call == CALL_CONDITION ? queue->last_strand : NO_INDEX;
    struct interval when = begin_charge(search, span, queue->summed_until_ns);
    bool was_for_one =
        when.from_ns >= queue->last_strand_since_ns && queue->last_strand != span->ticket->strand;
    if (interval_length(when) > 0)
        span->last_charge = blame_charge_pooled(&search->blame, index_of_site(search, span),
                                                was_for_one ? queue->last_strand : NO_INDEX,
                                                interval_length(when), length_ns, &search->shares);
}

/* NULL unless it is its thread's innermost span. */
static struct open_wait *wait_for_release(struct search *search, const struct ticket *ticket)
{
    struct runner *runner = &search->runners[ticket->strand];
    if (ticket->depth + 1 != runner->spans.count)
        return NULL;
    catch_up(search, &runner->spans.items[ticket->depth]);
    return &runner->spans.items[ticket->depth];
}

static void sum_turn(struct search *search, struct wait_queue *queue, uint32_t strand, int64_t now_ns)
{
    wait_queue_sum_turn(queue, strand,
                        find_shares(search, strand, (struct interval){queue->turn_began_ns, now_ns}), now_ns);
}

static void on_release(struct search *search, uint32_t strand, uint64_t object, int64_t now_ns)
{
    struct wait_queue *queue = wait_queue_of(&search->queues, object, QUEUE_FOR_RELEASE);
    if (!queue)
        return;
    bool is_crowded = wait_queue_is_crowded(queue, now_ns);
    if (is_crowded)
        sum_turn(search, queue, strand, now_ns);
    for (size_t i = 0; !is_crowded && i < queue->tickets.count; i++) {
        struct open_wait *span = wait_for_release(search, queue->tickets.items[i]);
        if (!span || span->ticket->strand == strand)
            continue;
        charge(search, span, strand, now_ns, now_ns - span->uncharged_ns);
        span->holder = span->holder == strand || span->holder_is_stale ? NO_INDEX : span->holder;
        span->signaller = span->site->call == CALL_CONDITION ? strand : NO_INDEX;
    }
    queue->holder = queue->holder == strand ? NO_INDEX : queue->holder;
    queue->turn_began_ns = now_ns;
}

static void hand_over(struct search *search, struct wait_queue *queue, uint32_t taker, int64_t now_ns)
{
    bool ends_turn = queue->holder != NO_INDEX && queue->holder != taker;
    bool is_crowded = wait_queue_is_crowded(queue, now_ns);
    if (is_crowded && ends_turn)
        sum_turn(search, queue, queue->holder, now_ns);
    for (size_t i = 0; !is_crowded && i < queue->tickets.count; i++) {
        struct open_wait *next = wait_for_release(search, queue->tickets.items[i]);
        if (!next || next->ticket->strand == taker)
            continue;
        if (next->holder != NO_INDEX && next->holder != taker)
            charge(search, next, next->holder, now_ns, now_ns - next->uncharged_ns);
        next->holder = taker;
        next->holder_is_stale = false;
    }
    queue->sum.changes += is_crowded;
    queue->holder = taker;
    queue->turn_began_ns = ends_turn ? now_ns : queue->turn_began_ns;
}

/* A runtime may report a release after the next thread has the lock, so the holder stands in for it. */
static void end_released_wait(struct search *search, const struct step *step, struct open_wait *span)
{
    catch_up(search, span);
    int64_t rest_ns = step->recorded_ns - span->uncharged_ns;
    if (span->holder != NO_INDEX)
        charge(search, span, span->holder, step->recorded_ns, rest_ns);
    else if (!step->event->is_cut && span->signaller != NO_INDEX && rest_ns > WAKING_NS)
        charge(search, span, span->signaller, step->recorded_ns, rest_ns);
    else if (!step->event->is_cut)
        blame_charge_more(&search->blame, span->last_charge, earlier(rest_ns, WAKING_NS));
    if (!step->event->is_cut && kind_of(span) == WAIT_LOCK && span->site->call != CALL_READ_LOCK)
        hand_over(search, span->ticket->queue, step->strand, step->recorded_ns);
}

static struct open_wait *unsettled_barrier(const struct runner *runner, uint64_t object)
{
    struct open_wait *span = innermost(runner);
    return kind_of(span) == WAIT_BARRIER && span->object == object && !span->is_settled ? span : NULL;
}

/* When the first thread leaves, all are there. A thread arrives anew after each task that it runs there. */
static void settle_barrier(struct search *search, const struct open_wait *leavers, int64_t leavers_arrival_ns)
{
    uint32_t last[2] = {NO_INDEX, NO_INDEX};
    int64_t last_ns[2] = {-1, -1};
    ARRAY_EACH (ticket, leavers->ticket->queue->tickets) {
        const struct runner *runner = &search->runners[(*ticket)->strand];
        const struct open_wait *span = unsettled_barrier(runner, leavers->object);
        int64_t arrival_ns = span == leavers ? leavers_arrival_ns : runner->switch_ns;
        if (!span || span->ticket != *ticket || arrival_ns <= last_ns[1])
            continue;
        bool is_last = arrival_ns > last_ns[0];
        last[1] = is_last ? last[0] : (*ticket)->strand;
        last_ns[1] = is_last ? last_ns[0] : arrival_ns;
        last[0] = is_last ? (*ticket)->strand : last[0];
        last_ns[0] = is_last ? arrival_ns : last_ns[0];
    }
    ARRAY_EACH (ticket, leavers->ticket->queue->tickets) {
        struct open_wait *span = unsettled_barrier(&search->runners[(*ticket)->strand], leavers->object);
        if (!span)
            continue;
        span->is_settled = true;
        span->holder = last[(*ticket)->strand == last[0]];
        span->settled_ns = last_ns[(*ticket)->strand == last[0]];
    }
}

static bool is_member_of(const struct runner *runner, uint64_t team)
{
    ARRAY_EACH (span, runner->spans)
        if (span->site->call == CALL_MEMBER && span->object == team)
            return true;
    return false;
}

/* The record ends before the barrier opens, so it waits for a member that is not there. */
static void settle_unopened_barrier(struct search *search, uint64_t team, int64_t now_ns)
{
    uint32_t absent = NO_INDEX;
    ARRAY_EACH (other, search->living) {
        const struct runner *runner = &search->runners[*other];
        const struct open_wait *span = innermost(runner);
        if (is_member_of(runner, team) && !(kind_of(span) == WAIT_BARRIER && span->object == team))
            absent = absent == NO_INDEX || kind_of(span) == WAIT_NONE ? *other : absent;
    }
    ARRAY_EACH (other, search->living) {
        struct open_wait *span = unsettled_barrier(&search->runners[*other], team);
        if (span) {
            span->is_settled = true;
            span->holder = absent;
            span->settled_ns = now_ns;
        }
    }
}

static void settle_task_wait(struct search *search, uint32_t strand, struct open_wait *span)
{
    struct arrival end = task_ends_find(&search->task_ends, span->object, strand);
    if (end.time_ns > span->settled_ns) {
        span->holder = end.strand;
        span->settled_ns = end.time_ns;
    }
}

static void on_leave(struct search *search, const struct step *step)
{
    struct runner *runner = &search->runners[step->strand];
    struct open_wait *span = innermost(runner);
    int64_t arrival_ns = runner->switch_ns;
    note_switch(search, runner, step->recorded_ns);
    if (step->event->is_unfinished && span->object &&
        (span->site->call == CALL_MEMBER || call_runs_tasks(span->site->call)))
        settle_unopened_barrier(search, span->object, step->recorded_ns);
    if (span->site->call == CALL_TASK) {
        task_ends_add(&search->task_ends, span->object,
                      (struct arrival){step->strand, NO_INDEX, step->recorded_ns});
    } else if (waits_for_release(span)) {
        end_released_wait(search, step, span);
    } else if (span->object && kind_of(span) != WAIT_NONE) {
        if (kind_of(span) == WAIT_BARRIER && !span->is_settled && !step->event->is_cut)
            settle_barrier(search, span, arrival_ns);
        if (kind_of(span) == WAIT_JOIN && !step->event->is_cut)
            settle_task_wait(search, step->strand, span);
        if (span->holder != NO_INDEX && span->settled_ns > span->uncharged_ns)
            charge(search, span, span->holder, span->settled_ns,
                   earlier(span->own_ns, span->settled_ns - span->uncharged_ns + WAKING_NS));
    }
    if (span->ticket)
        wait_queue_leave(&search->queues, span->ticket);
    runner->spans.count--;
}

static void on_enter(struct search *search, const struct step *step)
{
    struct runner *runner = &search->runners[step->strand];
    const struct open_wait *outer = innermost(runner);
    enum call call = step->site->call;
    bool is_of_team = call == CALL_TASK || call_runs_tasks(call);
    struct open_wait span = {step->site, is_of_team && outer ? outer->object : step->event->object,
                             step->recorded_ns, .signaller = NO_INDEX, .holder_is_stale = true};
    uint32_t image = search->profile->trace.strands.items[step->strand].image;
    span.holder =
        step->event->holder ? map_find(&search->strand_by_tid, image, step->event->holder) : NO_INDEX;
    span.holder = span.holder == step->strand ? NO_INDEX : span.holder;
    if (waits_for_release(&span) || (span.object && kind_of(&span) == WAIT_BARRIER))
        span.ticket = wait_queue_join(&search->queues, span.object,
                                      waits_for_release(&span) ? QUEUE_FOR_RELEASE : QUEUE_AT_BARRIER,
                                      step->strand, (uint32_t)runner->spans.count, step->recorded_ns);
    note_switch(search, runner, step->recorded_ns);
    ARRAY_PUSH(runner->spans, span);
}

static void on_gap_end(struct search *search, int64_t now_ns)
{
    if (--search->blind > 0)
        return;
    ARRAY_EACH (other, search->living)
        ARRAY_EACH (span, search->runners[*other].spans)
            if (span->site->call != CALL_THREAD_JOIN) {
                span->uncharged_ns = now_ns;
                span->holder = NO_INDEX;
            }
}

static void on_event(struct search *search, const struct step *step)
{
    enum happening what = step->event->what;
    if (what == HAPPENS_ENTER)
        on_enter(search, step);
    else if (what == HAPPENS_LEAVE)
        on_leave(search, step);
    else if (what == HAPPENS_RELEASE)
        on_release(search, step->strand, step->event->object, step->recorded_ns);
    else if (what == HAPPENS_GAP_BEGINS)
        search->blind++;
    else if (what == HAPPENS_GAP_ENDS)
        on_gap_end(search, step->recorded_ns);
}

/* Others may still ask what an ended thread ran, as the holder of their lock or the last at their barrier. */
static void on_thread_end(struct search *search, struct runner *runner)
{
    index_array *living = &search->living;
    uint32_t moved = living->items[runner->position] = living->items[--living->count];
    search->runners[moved].position = runner->position;
    free(runner->spans.items);
    runner->spans.items = NULL;
    runner->spans.capacity = 0;
}

static void on_step(const struct step *step, void *context)
{
    struct search *search = context;
    const struct strand *strand = &search->profile->trace.strands.items[step->strand];
    struct runner *runner = &search->runners[step->strand];
    search->offset_ns = step->time_ns - step->recorded_ns;
    search->blame.end_ns = step->time_ns;
    if (step->kind == STEP_EVENT) {
        on_event(search, step);
    } else if (step->kind == STEP_SAMPLE) {
        struct interval instant = {step->recorded_ns, step->recorded_ns};
        remember(search, runner,
                 (struct activity){instant, step->weight_ns, search->user_functions[step->node], false});
    } else if (step->kind == STEP_THREAD_STARTS) {
        runner->position = ARRAY_PUSH(search->living, step->strand);
        map_intern(&search->strand_by_tid, strand->image, strand->tid, step->strand);
    } else {
        on_thread_end(search, runner);
    }
}

/* The search for MPI's waits reads a rank's events in any case, and tells of damage. */
static bool is_worth_reading(const struct trace *trace, uint32_t first_strand, uint32_t end_strand)
{
    const unsigned kinds = 1u << WAIT_BARRIER | 1u << WAIT_LOCK | 1u << WAIT_CONDITION | 1u << WAIT_JOIN;
    bool calls_mpi = false;
    for (uint32_t i = first_strand; i < end_strand; i++) {
        const struct strand *strand = &trace->strands.items[i];
        calls_mpi |= strand->ending.awaiting && image_of_strand(trace, i)->world != NO_INDEX;
        for (uint32_t id = 0; !strand->is_mpi_helper && id < strand->site_count; id++) {
            enum call call = trace->sites.items[strand->first_site + id].call;
            if (call < CALL_COUNT && (kinds >> call_kind(call) & 1))
                return true;
        }
    }
    return !calls_mpi;
}

static void find_own_causes(const struct cause_request *request, const struct division *division,
                            struct found_causes *found)
{
    const struct trace *trace = &request->profile->trace;
    AUTO_FREE struct runner *runners = allocate(trace->strands.count, sizeof *runners);
    struct search search = {request->profile, request->places, request->user_functions, runners,
                            .blame = {request->listener}};
    for (uint32_t image = division->first_image; image < division->end_image; image++) {
        uint32_t first = division->first_strands[image], end = division->first_strands[image + 1];
        if (is_worth_reading(trace, first, end))
            found->is_intact &=
                timeline_walk_strands(request->profile, first, end, WITH_SAMPLES | WITH_RECORDED_TIMES,
                                      (struct step_visitor){on_step, &search});
        found_causes_take(found, &search.blame);
        for (uint32_t i = first; i < end; i++)
            free(runners[i].history.activities.items);
        map_free(&search.strand_by_tid);
        search.task_ends = (struct task_ends){0};
        search.blind = 0;
    }
    wait_queues_free(&search.queues);
    free(search.living.items);
    free(search.shares.items);
}

struct found_causes find_causes(struct cause_request request)
{
    return search_causes(request, "thread-waits", find_own_causes);
}
