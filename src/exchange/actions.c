#include "exchange/actions.h"

#include <inttypes.h>
#include <string.h>

#include "exchange/mpi_actions.h"
#include "exchange/pairing.h"
#include "util/progress.h"

enum phase { PHASE_UNSEEN, PHASE_BEFORE_WINDOW, PHASE_SHOWN };

struct lane {
    enum phase phase;
    struct action blank; /* has the thread */
    struct interval window;
    ARRAY(struct action) open;   /* the starts of its spans */
    const struct site *mpi_call; /* the outermost that it is in */
};

struct walk {
    struct actions *actions;
    action_function *visit;
    void *context;
    struct lane *lanes;
    struct mpi_actions *mpi;
    struct matching *matching;
    index_array waiting; /* threads that started before the window */
};

const char *action_name(const struct site *site)
{
    if (!site)
        return "[no events]";
    if (site->call == CALL_USER_REGION || site->call == CALL_MARK || site->call == CALL_COUNTER)
        return site->name ? site->name : "";
    return call_name(site->call);
}

static void emit(const struct walk *walk, enum action_kind kind, struct action action, int64_t time_ns)
{
    action.kind = kind;
    action.time_ns = time_ns;
    if (walk->lanes[action.strand].phase == PHASE_SHOWN)
        walk->visit(&action, walk->context);
}

static void enter(struct walk *walk, struct lane *lane, const struct step *step, const struct site *site)
{
    struct action span = lane->blank;
    span.site = site;
    span.time_ns = step->time_ns;
    span.calls = 1;
    span.team = step->event->object;
    bool begins_call = site && call_is_mpi(site->call) && !lane->mpi_call;
    if (begins_call) {
        lane->mpi_call = site;
        mpi_actions_look_ahead(walk->mpi, step, &span);
    }
    bool is_in_sight = lane->phase == PHASE_SHOWN && !step->event->is_cut;
    if (!is_in_sight)
        span.communicator = NO_INDEX;
    ARRAY_PUSH(lane->open, span);
    emit(walk, ACTION_ENTER, span, step->time_ns);
    if (begins_call && is_in_sight)
        mpi_actions_begin_call(walk->mpi, &span);
}

static void emit_split(struct walk *walk, enum action_kind kind, struct action span, int64_t time_ns)
{
    span.is_split = true;
    span.bytes = span.calls = 0;
    emit(walk, kind, span, time_ns);
}

/* `end` is NULL if the span is cut off. */
static void leave_at(struct walk *walk, struct lane *lane, size_t depth, const struct event *end,
                     int64_t time_ns)
{
    struct shortfalls *shortfalls = &walk->actions->shortfalls;
    struct action *open = lane->open.items;
    struct action span = open[depth];
    bool splits = walk->actions->options & ACTIONS_NESTED;
    for (size_t i = lane->open.count - 1; splits && i > depth; i--)
        emit_split(walk, ACTION_LEAVE, open[i], time_ns);
    span.time_ns = time_ns;
    span.bytes = end ? end->bytes : 0;
    if (span.site && span.site == lane->mpi_call) {
        /* A gap may begin between a receive and the end of its call, whose time is then unknown. */
        mpi_actions_end_call(walk->mpi, &span, end && !end->is_cut && lane->phase == PHASE_SHOWN);
        lane->mpi_call = NULL;
    }
    emit(walk, ACTION_LEAVE, span, time_ns);
    lane->open.count--;
    memmove(open + depth, open + depth + 1, (lane->open.count - depth) * sizeof *open);
    for (size_t i = depth; splits && i < lane->open.count; i++)
        emit_split(walk, ACTION_ENTER, open[i], time_ns);
    if (lane->phase != PHASE_SHOWN)
        return;
    shortfalls->splits += splits ? lane->open.count - depth : 0;
    shortfalls->folded_polls += span.calls - 1;
    shortfalls->unfinished += end && end->is_unfinished;
    shortfalls->gaps += !span.site;
}

static bool is_users(const struct site *site)
{
    return site && site->call == CALL_USER_REGION;
}

/* A user's region ends by its name. The other spans nest, and may have changed their site. */
static void leave(struct walk *walk, struct lane *lane, const struct step *step, const struct site *site)
{
    for (size_t depth = lane->open.count; depth-- > 0;) {
        struct action *span = &lane->open.items[depth];
        if (is_users(site) ? span->site != site : is_users(span->site))
            continue;
        if (span->site != lane->mpi_call)
            span->site = site;
        leave_at(walk, lane, depth, step->event, step->time_ns);
        return;
    }
}

static void leave_all(struct walk *walk, struct lane *lane, int64_t time_ns)
{
    while (lane->open.count > 0)
        leave_at(walk, lane, lane->open.count - 1, NULL, time_ns);
}

static void take_note(struct walk *walk, struct lane *lane, const struct step *step)
{
    struct action note = lane->blank;
    note.site = step->site;
    note.value = step->event->value;
    if (is_users(step->site))
        (step->event->is_end ? leave : enter)(walk, lane, step, step->site);
    else if (step->site->call != CALL_UNMATCHED_END)
        emit(walk, step->site->call == CALL_MARK ? ACTION_MARK : ACTION_COUNTER, note, step->time_ns);
}

static void take_event(struct walk *walk, struct lane *lane, const struct step *step)
{
    switch (step->event->what) {
    case HAPPENS_ENTER:
    case HAPPENS_LEAVE:
        if (step->site->call != CALL_IDLE)
            (step->event->what == HAPPENS_ENTER ? enter : leave)(walk, lane, step, step->site);
        break;
    case HAPPENS_NOTE:
        take_note(walk, lane, step);
        break;
    case HAPPENS_GAP_BEGINS:
        leave_all(walk, lane, step->time_ns);
        if (walk->actions->profile->trace.strands.items[step->strand].ending.awaiting)
            mpi_actions_forget_requests(walk->mpi, lane->blank.process);
        enter(walk, lane, step, NULL);
        break;
    case HAPPENS_GAP_ENDS:
        leave_all(walk, lane, step->time_ns);
        break;
    default:
        break;
    }
}

static void show_thread(struct walk *walk, struct lane *lane, int64_t time_ns)
{
    lane->phase = PHASE_SHOWN;
    emit(walk, ACTION_THREAD_BEGINS, lane->blank, time_ns);
    ARRAY_EACH (span, lane->open)
        emit(walk, ACTION_ENTER, *span, time_ns);
}

/* All at once, to keep the order of time. */
static void show_waiting_threads(struct walk *walk, int64_t time_ns)
{
    if (walk->waiting.count == 0 || time_ns <= walk->lanes[walk->waiting.items[0]].window.from_ns)
        return;
    ARRAY_EACH (strand, walk->waiting) {
        struct lane *lane = &walk->lanes[*strand];
        if (lane->phase == PHASE_BEFORE_WINDOW)
            show_thread(walk, lane, lane->window.from_ns);
    }
    walk->waiting.count = 0;
}

static void start_thread(struct walk *walk, struct lane *lane, const struct step *step)
{
    const struct traced_image *image = image_of_strand(&walk->actions->profile->trace, step->strand);
    struct interval window = image->window;
    *lane = (struct lane){PHASE_BEFORE_WINDOW,
                          {.strand = step->strand,
                           process_of_image(&walk->actions->participants, image),
                           .communicator = NO_INDEX,
                           .peer = NO_INDEX},
                          {image->shift_ns + window.from_ns,
                           image->shift_ns + earlier(window.to_ns, INT64_MAX - image->shift_ns)}};
    if (window.from_ns > 0 && step->time_ns <= lane->window.from_ns)
        ARRAY_PUSH(walk->waiting, step->strand);
    else
        show_thread(walk, lane, step->time_ns);
}

static void end_thread(struct walk *walk, struct lane *lane, int64_t time_ns)
{
    leave_all(walk, lane, time_ns);
    emit(walk, ACTION_THREAD_ENDS, lane->blank, time_ns);
    mpi_actions_end_thread(walk->mpi, lane->blank.strand);
    free(lane->open.items);
    lane->phase = PHASE_UNSEEN;
}

static void take_step(const struct step *step, void *context)
{
    struct walk *walk = context;
    const struct trace *trace = &walk->actions->profile->trace;
    struct lane *lane = &walk->lanes[step->strand];
    show_waiting_threads(walk, step->time_ns);
    if (walk->matching)
        matching_take_step(walk->matching, step);
    if (step->kind == STEP_THREAD_STARTS && strand_is_exported(trace, &trace->strands.items[step->strand]))
        start_thread(walk, lane, step);
    if (lane->phase == PHASE_UNSEEN)
        return;
    if (step->kind == STEP_THREAD_ENDS || step->time_ns >= lane->window.to_ns) {
        end_thread(walk, lane, step->time_ns);
    } else if (step->kind == STEP_EVENT) {
        take_event(walk, lane, step);
    } else if (step->kind == STEP_SAMPLE) {
        struct action sample = lane->blank;
        sample.node = step->node;
        emit(walk, ACTION_SAMPLE, sample, step->time_ns);
    }
}

/* A thread that is not exported has an empty window. */
static bool is_in_window(const struct lane *lane, int64_t time_ns)
{
    return time_ns > lane->window.from_ns && time_ns < lane->window.to_ns;
}

static void take_message(const struct message *message, void *context)
{
    struct walk *walk = context;
    struct action action = walk->lanes[message->send.strand].blank;
    action.kind = ACTION_MESSAGE;
    action.message = message;
    bool has_send = is_in_window(&walk->lanes[message->send.strand], message->send.time_ns);
    bool has_receive = is_in_window(&walk->lanes[message->post.strand], message->received_ns);
    if (has_send && has_receive)
        walk->visit(&action, walk->context);
    walk->actions->shortfalls.unpaired_ends += has_send != has_receive;
}

static void walk_strands(struct walk *walk, uint32_t first, uint32_t end)
{
    unsigned extras = walk->actions->options & ACTIONS_SAMPLED ? WITH_SAMPLES : 0;
    walk->actions->shortfalls.is_damaged |= !timeline_walk_strands(walk->actions->profile, first, end, extras,
                                                                   (struct step_visitor){take_step, walk});
}

static void walk_each_process(struct walk *walk)
{
    const struct trace *trace = &walk->actions->profile->trace;
    for (uint32_t first = 0, end = 0; first < trace->strands.count; first = end) {
        while (end < trace->strands.count &&
               trace->strands.items[end].image == trace->strands.items[first].image)
            end++;
        if (image_of_strand(trace, first)->is_selected)
            walk_strands(walk, first, end);
    }
}

void actions_walk(struct actions *actions, action_function *visit, void *context)
{
    const struct trace *trace = &actions->profile->trace;
    struct walk walk = {actions, visit, context, allocate(trace->strands.count, sizeof(struct lane)),
                        mpi_actions_start(actions, visit, context)};
    if (actions->options & ACTIONS_MATCHED)
        walk.matching = matching_start(trace, (struct match_visitor){NULL, take_message, &walk});
    actions->shortfalls = (struct shortfalls){0};
    if (actions->is_surveying || (actions->options & ACTIONS_BY_PROCESS))
        walk_each_process(&walk);
    else
        walk_strands(&walk, 0, (uint32_t)trace->strands.count);
    if (walk.matching)
        actions->shortfalls.unpaired_ends += matching_finish(walk.matching);
    progress_clear();
    mpi_actions_free(walk.mpi);
    free(walk.waiting.items);
    free(walk.lanes);
}

static void ignore(const struct action *action, void *context)
{
    (void)action, (void)context;
}

static bool check_for_events(const struct profile *profile, struct error *error)
{
    const struct trace *trace = &profile->trace;
    bool some_keep_events = false;
    ARRAY_EACH (strand, trace->strands) {
        if (strand_is_exported(trace, strand))
            return true;
        some_keep_events |= trace->images.items[strand->image].flags & TRACE_KEEPS_EVENTS;
    }
    const char *input = profile->experiments.count > 0 ? profile->experiments.items[0] : "the input";
    if (profile_lacks(profile, LACKS_EVENTS))
        return FAIL(error, "%s: %s has no events for a trace; %s", input, profile->provenance.format,
                    profile_lacks(profile, LACKS_FUNCTIONS)
                        ? "`lockstep report --view counters` prints its counts"
                        : "export --to pprof");
    if (some_keep_events)
        return FAIL(error, "%s has no events of the chosen threads in the chosen time; widen the filter",
                    input);
    return FAIL(error,
                "%s has no events, which a trace needs; record without --no-trace, or export --to pprof",
                input);
}

bool actions_open(struct actions *actions, const struct profile *profile, unsigned options,
                  struct error *error)
{
    if (!check_for_events(profile, error))
        return false;
    *actions = (struct actions){profile, .options = options};
    participants_find(&actions->participants, &profile->trace);
    if (options & ACTIONS_MATCHED)
        return true;
    actions->pairing = pairing_start(&actions->participants);
    actions->is_surveying = true;
    if (actions->participants.rank_count > 0)
        actions_walk(actions, ignore, NULL);
    actions->is_surveying = false;
    pairing_end_notes(actions->pairing);
    return true;
}

void warn_of_count(text_array *warnings, const char *text, uint64_t count)
{
    if (count > 0)
        ARRAY_PUSH(*warnings, format_text("%s: %" PRIu64, text, count));
}

static void warn_of_shortfalls(const struct actions *actions, text_array *warnings)
{
    const struct shortfalls *shortfalls = &actions->shortfalls;
    const struct profile *profile = actions->profile;
    uint64_t without_events = 0;
    ARRAY_EACH (image, profile->trace.images)
        without_events += image->is_selected && image->is_rank && !(image->flags & TRACE_KEEPS_EVENTS);
    if (shortfalls->is_damaged)
        ARRAY_PUSH(*warnings, copy_text("some events are damaged, or changed while they were read"));
    if (shortfalls->gaps > 0)
        ARRAY_PUSH(*warnings,
                   format_text("the trace has gaps, shown as %s; a larger --max-size keeps more events",
                               action_name(NULL)));
    if (actions->pairing && profile->trace.worlds.count > 1)
        ARRAY_PUSH(*warnings,
                   format_text("the ranks of the %zu MPI jobs are numbered one job after the other",
                               profile->trace.worlds.count));
    warn_of_count(warnings, "ranks left out, since --trace-ranks kept no events for them", without_events);
    warn_of_count(warnings, "sends and receives left out, since the trace lacks their other end",
                  shortfalls->unpaired_ends);
    warn_of_count(warnings, "sends and receives whose peer is not in the trace", shortfalls->lone_ends);
    warn_of_count(warnings, "collective calls not linked to their other members, since the trace lacks some",
                  shortfalls->unpaired_meetings);
    warn_of_count(warnings, "polls that are folded into the first of their run", shortfalls->folded_polls);
    warn_of_count(warnings, "times that a region was split, since it overlaps another", shortfalls->splits);
    warn_of_count(warnings, "unfinished calls that are shown as ending with their thread",
                  profile->totals.incomplete ? shortfalls->unfinished : 0);
}

void actions_close(struct actions *actions, text_array *warnings)
{
    warn_of_shortfalls(actions, warnings);
    if (actions->pairing)
        pairing_free(actions->pairing);
    participants_free(&actions->participants);
}
