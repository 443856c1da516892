#include "runtime/trace/polls.h"

#include "runtime/base/clocks.h"

/* In ticks, of which a microsecond has about 200. */
#define TIGHT_GAP 256
#define GAP_BESIDE_SLEEP 4096 /* the caches are cold then */
#define GAP_OF_INTERRUPT 8192
#define SPINNING_FOR_SURE 32768

static bool follows_failure(const struct tracer *tracer)
{
    return tracer->polls.site && tracer->polls.serial == tracer->serial;
}

static void take_reading(struct poll_run *run, uint64_t ticks)
{
    run->reading.ticks = ticks;
    run->reading.wall_ns = clock_now_ns();
    run->reading.cpu_ns = clock_read_ns(clock_of_thread(0, CPU_EXACT));
}

static bool lacked_core(struct poll_run *run, uint64_t gap, uint64_t ticks)
{
    __typeof__(run->reading) before = run->reading;
    take_reading(run, ticks);
    double running =
        (double)(run->reading.cpu_ns - before.cpu_ns) / (double)(run->reading.wall_ns - before.wall_ns + 1);
    return (1 - running) * (double)(ticks - before.ticks) > 0.75 * (double)gap;
}

/* A loop that has only spun for long has not begun to work: it was interrupted, or lost its core. */
static bool is_no_work(struct poll_run *run, uint64_t last_end, uint64_t ticks)
{
    uint64_t gap = ticks - last_end;
    bool has_spun = last_end - run->tight_since >= SPINNING_FOR_SURE;
    if (has_spun && run->reading.ticks == 0 && gap <= TIGHT_GAP)
        take_reading(run, ticks);
    if (gap <= (run->sleeps ? GAP_BESIDE_SLEEP : TIGHT_GAP))
        return true;
    run->tight_since = ticks;
    return has_spun && (gap <= GAP_OF_INTERRUPT || (run->reading.ticks && lacked_core(run, gap, ticks)));
}

static struct poll_tally *tally_of(struct event_log *log, uint32_t site)
{
    for (struct poll_tally *tally = log->polls; tally < log->polls + MOST_POLLED_SITES; tally++)
        if (tally->site == site || tally->site == 0)
            return tally;
    return NULL;
}

/* It starts where the last poll ended, and has no event. */
static struct span reopen(struct tracer *tracer, struct site_record *site)
{
    struct span_stack *stack = tracer->stack;
    uint32_t depth = stack->depth;
    if (depth >= tracer->capacity || !event_take_leave_back(&tracer->events))
        return NO_SPAN;
    struct span_notes *notes = &tracer->notes[depth];
    *notes = (struct span_notes){
        .site = site, .context = depth ? notes[-1].context : NULL, .serial = ++tracer->serial};
    ledger_enter(stack, site, CALL_MPI_Test, (struct moment){stack->last_switch, true}, 0, 0);
    return (struct span){depth + 1, notes->serial};
}

/* An outer span may have ended since the last poll. */
static bool can_go_on(const struct tracer *tracer, struct moment now)
{
    return now.counts && follows_failure(tracer) &&
           tracer->awaiting->polled_until == tracer->stack->last_switch;
}

struct span polls_go_on(struct tracer *tracer, struct site_record *site, struct moment now)
{
    struct poll_run *run = &tracer->polls;
    struct event_log *log = &tracer->events;
    uint64_t last_end = tracer->stack->last_switch;
    struct poll_tally *tally = can_go_on(tracer, now) ? tally_of(log, site->id) : NULL;
    struct span span = tally && is_no_work(run, last_end, now.ticks) ? reopen(tracer, site) : NO_SPAN;
    if (span.depth) {
        *tally = (struct poll_tally){site->id, tally->folded + 1};
        return span;
    }
    if (log->limit == OWES_LEAVE)
        event_log_resume(log, tracer->stack);
    *run = (struct poll_run){.sleeps = run->site == site && run->sleep_serial == tracer->serial &&
                                       now.ticks - last_end <= GAP_BESIDE_SLEEP,
                             .tight_since = now.ticks};
    for (unsigned i = 0; i < MOST_POLLED_SITES; i++)
        log->polls[i] = (struct poll_tally){0};
    return NO_SPAN;
}

struct span polls_take_in_sleep(struct tracer *tracer, struct caller caller)
{
    struct poll_run *run = &tracer->polls;
    if (!follows_failure(tracer))
        return NO_SPAN;
    struct moment now = tracer_now(tracer);
    if (!can_go_on(tracer, now) || now.ticks - tracer->stack->last_switch > GAP_BESIDE_SLEEP)
        return NO_SPAN;
    struct span span = run->sleeps ? reopen(tracer, run->site) : NO_SPAN;
    run->sleep_serial = span.depth ? 0 : tracer->serial + 1;
    if (span.depth) {
        ledger_top(tracer->stack)->flags |= SPAN_RESUMED;
        tracer_top_notes(tracer)->caller = caller;
        polls_note_failure(tracer);
    }
    return span;
}
