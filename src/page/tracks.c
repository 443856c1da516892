#include "page/tracks.h"

#include "model/matching.h"
#include "page/counters.h"

/* A thread that goes longer than this without a sample, and than several periods, did not run. */
#define LONGEST_UNSAMPLED_NS (20 * NS_PER_MS)
#define UNSAMPLED_PERIODS 4

struct open_state {
    const struct site *site;
    uint32_t member;
};

struct runner {
    uint32_t row;
    const struct traced_image *image;
    ARRAY(struct open_state) calls;
    int64_t reached_ns;
    uint32_t state; /* that it had last */
    int64_t state_since_ns;
    int64_t switch_ns; /* of its latest event that changed its state */
    struct interval last_call;
    uint32_t sampled_function; /* since then */
    bool was_sampled;
    int64_t period_ns;
    bool is_in_gap, has_pauses;
    struct {
        const struct site *site; /* NULL if the lane is free */
        int64_t from_ns;
    } lanes[REGION_LANES];
};

struct tracking {
    struct states *states;
    struct draft *draft;
    struct runner *runners;
    uint32_t *user_functions;
    struct matching *matching;
    struct arrows *arrows;
    struct counters counters;
    bool has_deeper_regions;
};

static uint32_t member_of(const struct runner *runner)
{
    return runner->calls.count ? runner->calls.items[runner->calls.count - 1].member : NO_INDEX;
}

/* NULL if the thread computes. */
static const struct site *present_call(const struct runner *runner)
{
    const struct site *site = runner->calls.count ? runner->calls.items[runner->calls.count - 1].site : NULL;
    return site && site->call != CALL_MEMBER && site->call != CALL_TASK ? site : NULL;
}

static void fill(struct tracking *tracking, struct runner *runner, int64_t to_ns, uint32_t state)
{
    if (to_ns <= runner->reached_ns)
        return;
    series_add_span(&tracking->draft->series[TIMED_STATES], runner->row,
                    (struct interval){runner->reached_ns, to_ns}, state);
    runner->state_since_ns = state == runner->state ? runner->state_since_ns : runner->reached_ns;
    runner->state = state;
    runner->reached_ns = to_ns;
    state_note_moment(&tracking->states->list.items[state], runner->row,
                      (struct interval){runner->state_since_ns, to_ns});
}

static void advance(struct tracking *tracking, struct runner *runner, int64_t to_ns, uint32_t state)
{
    for (size_t i = 0; runner->has_pauses && i < runner->image->clock.points.count; i++) {
        struct interval pause = clock_map_pause(&runner->image->clock, i);
        if (interval_overlap(pause, (struct interval){runner->reached_ns, to_ns}) == 0)
            continue;
        fill(tracking, runner, pause.from_ns, state);
        fill(tracking, runner, earlier(pause.to_ns, to_ns),
             state_named(tracking->states, CATEGORY_UNSEEN, "Paused", NO_INDEX));
    }
    fill(tracking, runner, to_ns, state);
}

static void advance_by_work(struct tracking *tracking, struct runner *runner, int64_t to_ns, uint32_t state)
{
    if (to_ns - runner->reached_ns > later(LONGEST_UNSAMPLED_NS, UNSAMPLED_PERIODS * runner->period_ns))
        advance(
            tracking, runner, to_ns - runner->period_ns,
            state_named(tracking->states, CATEGORY_IDLE, "Blocked, or without a core", member_of(runner)));
    advance(tracking, runner, to_ns, state);
}

/* A sample names the work before it, and the last one the rest too. `next` may be NULL. */
static void end_state(struct tracking *tracking, struct runner *runner, int64_t now_ns,
                      const struct site *next)
{
    struct states *states = tracking->states;
    const struct site *call = present_call(runner);
    uint32_t member = member_of(runner);
    if (now_ns <= runner->switch_ns)
        return;
    uint32_t state = runner->is_in_gap     ? state_named(states, CATEGORY_UNSEEN, "No events", NO_INDEX)
                     : call                ? state_of_call(states, call, member)
                     : runner->was_sampled ? state_of_function(states, runner->sampled_function, member)
                     : next                ? state_before_call(states, next, member)
                                           : state_of_function(states, NO_INDEX, member);
    if (runner->is_in_gap || call)
        advance(tracking, runner, now_ns, state);
    else
        advance_by_work(tracking, runner, now_ns, state);

    if (runner->was_sampled && next) {
        uint32_t guessed = state_before_call(states, next, member);
        state_vote(&states->list.items[guessed], runner->sampled_function);
    }
    runner->was_sampled = false;
    runner->switch_ns = now_ns;
}

/* Samples go on where events were dropped, so they still show what ran then. */
static void on_sample_in_gap(struct tracking *tracking, struct runner *runner, const struct step *step)
{
    if (step->time_ns - runner->reached_ns > 2 * step->weight_ns)
        advance(tracking, runner, step->time_ns - step->weight_ns,
                state_named(tracking->states, CATEGORY_UNSEEN, "No events", NO_INDEX));
    advance(tracking, runner, step->time_ns, state_of_sample(tracking->states, step->node, step->is_waiting));
}

static void on_sample(struct tracking *tracking, struct runner *runner, const struct step *step)
{
    const struct profile *profile = tracking->draft->profile;
    const struct location *leaf = &profile->locations.items[profile->nodes.items[step->node].location];
    uint32_t function = tracking->user_functions[step->node];
    if (present_call(runner) || step->is_waiting || step->weight_ns <= 0)
        return;
    if (function == NO_INDEX && leaf->frame_count > 0)
        function = profile->frames.items[leaf->first_frame + leaf->frame_count - 1].function;
    runner->period_ns = step->weight_ns;
    advance_by_work(tracking, runner, step->time_ns,
                    state_of_function(tracking->states, function, member_of(runner)));
    runner->sampled_function = function;
    runner->was_sampled = true;
}

static void end_region(struct tracking *tracking, struct runner *runner, uint32_t lane, int64_t now_ns)
{
    struct interval time = {runner->lanes[lane].from_ns, now_ns};
    if (runner->lanes[lane].site && interval_length(time) > 0)
        series_add_span(
            &tracking->draft->series[TIMED_REGIONS], runner->row * REGION_LANES + lane, time,
            (uint32_t)draft_text(tracking->draft,
                                 draft_admit_name(tracking->draft, runner->lanes[lane].site->name)));
    runner->lanes[lane].site = NULL;
}

static void end_regions(struct tracking *tracking, struct runner *runner, int64_t now_ns)
{
    for (uint32_t lane = 0; lane < REGION_LANES; lane++)
        end_region(tracking, runner, lane, now_ns);
}

static void on_region(struct tracking *tracking, struct runner *runner, const struct step *step)
{
    for (uint32_t i = 0; i < REGION_LANES; i++) {
        uint32_t inner = REGION_LANES - 1 - i;
        if (step->event->is_end && runner->lanes[inner].site == step->site) {
            end_region(tracking, runner, inner, step->time_ns);
            return;
        }
        if (!step->event->is_end && !runner->lanes[i].site) {
            runner->lanes[i].site = step->site;
            runner->lanes[i].from_ns = step->time_ns;
            return;
        }
    }
    tracking->has_deeper_regions |= !step->event->is_end;
}

/* The timeline moves what lies outside the chosen time to its edges. */
static bool is_inside(const struct runner *runner, int64_t time_ns)
{
    return time_ns > runner->image->window.from_ns && time_ns < runner->image->window.to_ns;
}

static void on_instant(struct tracking *tracking, const struct runner *runner, const struct step *step)
{
    struct draft *draft = tracking->draft;
    const struct event *event = step->event;
    struct interval now = {step->time_ns, step->time_ns};
    if (!is_inside(runner, step->time_ns))
        return;
    if (event->what == HAPPENS_FACT && event->fact.kind == FACT_SEND && event->fact.channel)
        series_add(&draft->series[TIMED_MESSAGES], runner->row, now,
                   (struct amount){messages_detail(event->fact.channel->record.peer, event->bytes),
                                   (int64_t)event->bytes, 1});
    else if (event->what == HAPPENS_NOTE && step->site->call == CALL_MARK)
        series_add(
            &draft->series[TIMED_MARKS], runner->row, now,
            (struct amount){(uint32_t)draft_text(draft, draft_admit_name(draft, step->site->name)), 1});
    else if (event->what == HAPPENS_NOTE && step->site->call == CALL_COUNTER)
        counters_add(&tracking->counters, runner->row, step->site->name, step->time_ns, event->value);
}

static void on_event(struct tracking *tracking, struct runner *runner, const struct step *step)
{
    enum happening what = step->event->what;
    if (what == HAPPENS_ENTER) {
        end_state(tracking, runner, step->time_ns, step->site);
        runner->last_call.from_ns = step->time_ns;
        ARRAY_PUSH(runner->calls,
                   (struct open_state){step->site, step->site->call == CALL_MEMBER
                                                       ? states_member(tracking->states, step->site)
                                                       : member_of(runner)});
    } else if (what == HAPPENS_LEAVE) {
        end_state(tracking, runner, step->time_ns, runner->calls.items[runner->calls.count - 1].site);
        runner->last_call.to_ns = step->time_ns;
        runner->calls.count--;
    } else if (what == HAPPENS_RENAME) {
        runner->calls.items[runner->calls.count - 1].site = step->site;
    } else if (what == HAPPENS_GAP_BEGINS || what == HAPPENS_GAP_ENDS) {
        end_state(tracking, runner, step->time_ns, NULL);
        end_regions(tracking, runner, step->time_ns);
        runner->is_in_gap = what == HAPPENS_GAP_BEGINS;
    } else if (what == HAPPENS_NOTE && step->site->call == CALL_USER_REGION) {
        on_region(tracking, runner, step);
    } else {
        on_instant(tracking, runner, step);
    }
}

static void on_step(const struct step *step, void *context)
{
    struct tracking *tracking = context;
    struct runner *runner = &tracking->runners[step->strand];
    if (runner->row == NO_INDEX) {
        matching_take_step(tracking->matching, step);
        return;
    }
    if (step->kind == STEP_EVENT) {
        on_event(tracking, runner, step);
        matching_take_step(tracking->matching, step);
    } else if (step->kind == STEP_SAMPLE) {
        (runner->is_in_gap ? on_sample_in_gap : on_sample)(tracking, runner, step);
    } else if (step->kind == STEP_THREAD_STARTS) {
        runner->reached_ns = runner->state_since_ns = runner->switch_ns = step->time_ns;
    } else {
        end_state(tracking, runner, step->time_ns, NULL);
        end_regions(tracking, runner, step->time_ns);
    }
}

static void on_message(const struct message *message, void *context)
{
    const struct tracking *tracking = context;
    if (message->send.strand == NO_INDEX || message->post.strand == NO_INDEX)
        return;
    const struct runner *sender = &tracking->runners[message->send.strand];
    const struct runner *receiver = &tracking->runners[message->post.strand];
    if (sender->row != NO_INDEX && receiver->row != NO_INDEX && is_inside(sender, message->send.time_ns) &&
        is_inside(receiver, message->received_ns))
        arrows_add(tracking->arrows, (struct arrow){{message->send.time_ns, message->received_ns},
                                                    sender->row,
                                                    receiver->row,
                                                    (int64_t)message->bytes,
                                                    receiver->last_call.to_ns == message->received_ns
                                                        ? interval_length(receiver->last_call)
                                                        : 0});
}

void draft_add_tracks(struct states *states, struct arrows *arrows)
{
    struct draft *draft = states->stacks->draft;
    const struct trace *trace = &draft->profile->trace;
    AUTO_FREE struct runner *runners = allocate(trace->strands.count, sizeof *runners);
    AUTO_FREE uint32_t *user_functions = find_user_functions(draft->profile);
    struct tracking tracking = {
        states, draft, runners, user_functions, .arrows = arrows, .counters = {draft}};
    for (uint32_t i = 0; i < trace->strands.count; i++) {
        runners[i] = (struct runner){draft->row_of_strand[i], image_of_strand(trace, i)};
        runners[i].period_ns =
            draft->profile->totals.rate_hz > 0 ? (int64_t)(NS_PER_S / draft->profile->totals.rate_hz) : 0;
        ARRAY_EACH (point, runners[i].image->clock.points)
            runners[i].has_pauses |= point->pauses;
    }
    tracking.matching = matching_start(trace, (struct match_visitor){NULL, on_message, &tracking});
    timeline_walk(draft->profile, WITH_SAMPLES | WITH_WAITING_SAMPLES,
                  (struct step_visitor){on_step, &tracking});
    matching_finish(tracking.matching);
    counters_finish(&tracking.counters);
    for (size_t i = 0; i < trace->strands.count; i++)
        free(runners[i].calls.items);
    if (tracking.has_deeper_regions)
        ARRAY_PUSH(draft->omissions, format_text("Named regions are drawn %d deep.", REGION_LANES));
}
