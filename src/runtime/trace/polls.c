#include "runtime/trace/polls.h"

#include "runtime/base/bounds.h"
#include "runtime/base/clocks.h"

/* In ticks, of which a microsecond has about 200. */
#define TIGHT_GAP 256
#define GAP_BESIDE_SLEEP 4096 /* the caches are cold then */
#define GAP_OF_INTERRUPT 8192
#define SPINNING_FOR_SURE 32768
#define SPINNING_PER_INTERRUPTED 16
#define LONGEST_UNSAMPLED (1 << 20)

/* A run that ends between two readings loses at most this part of its time and that of its history. */
#define POLLS_FOR_A_CREDIT 16
#define MOST_CREDIT 128
#define LONGEST_HISTORY ((uint64_t)2 * POLLS_FOR_A_CREDIT * MOST_CREDIT)
#define POLLING_FOR_A_DOUBT 32 /* so many ticks of it make up for one in doubt */
#define MOST_POLLING_SAVED ((int64_t)POLLING_FOR_A_DOUBT * LONGEST_UNSAMPLED)
#define SAMPLED_DOUBT_DISCOUNT 8
#define SHORT_RUNS_OF_WORK 8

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
static bool is_no_work(struct poll_run *run, uint64_t last_end, uint64_t gap, uint64_t ticks)
{
    if (last_end > run->tight_since + LONGEST_UNSAMPLED)
        run->tight_since = last_end - LONGEST_UNSAMPLED;
    bool has_spun = last_end >= run->tight_since + SPINNING_FOR_SURE;
    if (has_spun && run->reading.ticks == 0 && gap <= TIGHT_GAP)
        take_reading(run, ticks);
    if (gap <= (run->sleeps ? GAP_BESIDE_SLEEP : TIGHT_GAP))
        return true;
    if (gap > GAP_OF_INTERRUPT)
        return run->reading.ticks && lacked_core(run, gap, ticks);
    /* Interrupts come in bursts, and take a small part of the time. */
    run->tight_since += SPINNING_PER_INTERRUPTED * gap;
    return has_spun;
}

/* Up to the last reading of the clock. */
static struct poll_history history_of(const struct tracer *tracer)
{
    const struct poll_run *run = &tracer->polls;
    return (struct poll_history){run->earlier.site, run->earlier.count + run->count,
                                 run->earlier.ticks + ticks_between(run->start, tracer->stack->last_switch)};
}

/* What the untimed polls took at the run's own pace, and as much again. */
static uint64_t allowance(const struct tracer *tracer)
{
    struct poll_history known = history_of(tracer);
    return tracer->polls.untimed ? 2 * (uint64_t)tracer->polls.untimed * known.ticks / known.count : 0;
}

/* A sample shows whether the time went inside a poll or between two, and often is itself what took it. So
   little doubt remains then, and none past a sample's period. */
static void settle_untimed(struct tracer *tracer, uint64_t ticks, bool is_explained)
{
    struct poll_run *run = &tracer->polls;
    uint64_t excess = is_explained ? 0 : ticks_between(tracer->stack->last_switch + allowance(tracer), ticks);
    if (run->untimed && excess > GAP_OF_INTERRUPT)
        tracer->poll_doubt += (int64_t)smaller(excess, LONGEST_UNSAMPLED) * POLLING_FOR_A_DOUBT /
                              (run->was_sampled ? SAMPLED_DOUBT_DISCOUNT : 1);
    tracer->poll_doubt -= (int64_t)ticks_between(run->settled + excess, ticks);
    if (tracer->poll_doubt < -MOST_POLLING_SAVED)
        tracer->poll_doubt = -MOST_POLLING_SAVED;
    run->settled = ticks;
    run->count += run->untimed;
    run->untimed = 0;
    run->was_sampled = false;
}

/* It varies, so that sites which take turns are timed alike. */
static void grant_credit(struct tracer *tracer)
{
    struct poll_run *run = &tracer->polls;
    uint64_t credit =
        run->sleeps || tracer->poll_doubt > 0 ? 0 : history_of(tracer).count / POLLS_FOR_A_CREDIT;
    run->credit =
        (uint32_t)(credit < MOST_CREDIT ? credit : MOST_CREDIT - hash_mix(run->start, run->count) % 8);
}

void polls_note_success(struct tracer *tracer, struct moment now)
{
    struct poll_run *run = &tracer->polls;
    uint64_t in_doubt =
        run->untimed ? ticks_between(tracer->stack->last_switch + allowance(tracer), now.ticks) : 0;
    if (run->sleeps || !now.counts || in_doubt * POLLS_FOR_A_CREDIT > ticks_between(run->start, now.ticks))
        return;
    run->end = now.ticks;
    run->for_next = history_of(tracer);
    run->for_next.count -= run->untimed == 0;
    while (run->for_next.count > LONGEST_HISTORY) {
        run->for_next.count /= 2;
        run->for_next.ticks /= 2;
    }
}

void polls_catch_up(struct tracer *tracer, struct moment now)
{
    uint64_t last_end = tracer->stack->last_switch;
    settle_untimed(tracer, now.ticks,
                   is_no_work(&tracer->polls, last_end,
                              ticks_between(last_end + allowance(tracer), now.ticks), now.ticks));
    grant_credit(tracer);
}

/* The sleep's time moves from its own totals to the poll's. */
static struct span take_nap_in(struct tracer *tracer, struct site_record *site, struct moment now)
{
    struct poll_run *run = &tracer->polls;
    struct event_log *log = &tracer->events;
    uint64_t last_end = tracer->stack->last_switch;
    if (run->nap_serial != tracer->serial || log->nap.end != last_end ||
        now.ticks - last_end > GAP_BESIDE_SLEEP)
        return NO_SPAN;
    struct span span = polls_reopen(tracer, site);
    if (!span.depth)
        return span;
    run->nap_site->calls--;
    run->nap_site->ticks -= last_end - log->nap.start;
    run->nap_site->own.sum -= last_end - log->nap.start;
    site->ticks += last_end - tracer->awaiting->polled_until;
    site->own.sum += last_end - tracer->awaiting->polled_until;
    run->nap_site = NULL;
    run->sleeps = true;
    return span;
}

static struct span follow_poll(struct tracer *tracer, struct site_record *site, struct moment now)
{
    uint64_t last_end = tracer->stack->last_switch;
    bool goes_on = is_no_work(&tracer->polls, last_end,
                              ticks_between(last_end + allowance(tracer), now.ticks), now.ticks);
    settle_untimed(tracer, now.ticks, goes_on);
    return goes_on ? polls_reopen(tracer, site) : NO_SPAN;
}

/* On a busy machine a loop that only polls has several runs, but most are long. */
static void begin_run(struct tracer *tracer, uint32_t site, struct moment now)
{
    struct poll_run *run = &tracer->polls;
    struct event_log *log = &tracer->events;
    bool follows_failure = tracer->awaiting->polled_until != 0;
    bool was_short = follows_failure && run->count < POLLS_FOR_A_CREDIT && !run->sleeps;
    uint32_t short_runs = was_short ? run->short_runs + (run->short_runs < SHORT_RUNS_OF_WORK) : 0;
    if (log->limit == OWES_LEAVE)
        event_log_resume(log, tracer->stack);
    struct poll_run next = {.short_runs = short_runs,
                            .is_in_loop = follows_failure && short_runs < SHORT_RUNS_OF_WORK,
                            .start = now.ticks,
                            .settled = now.ticks,
                            .count = 1,
                            .earlier =
                                run->for_next.site == site ? run->for_next : (struct poll_history){site},
                            .tight_since = now.ticks};
    /* A loop that only stops to deal with what it got has been spinning all along. */
    if (run->for_next.site == site && now.ticks - run->end <= GAP_OF_INTERRUPT) {
        next.tight_since = run->tight_since + (now.ticks - run->end);
        next.reading = run->reading;
    }
    *run = next;
    for (unsigned i = 0; i < MOST_POLLED_SITES; i++)
        log->polls[i] = (struct poll_tally){0};
}

struct span polls_go_on(struct tracer *tracer, struct site_record *site, struct moment now)
{
    struct poll_tally *tally = now.counts ? polls_tally(&tracer->events, site->id) : NULL;
    struct span span = !tally                         ? NO_SPAN
                       : polls_follow_failure(tracer) ? follow_poll(tracer, site, now)
                       : tracer->polls.nap_site       ? take_nap_in(tracer, site, now)
                                                      : NO_SPAN;
    if (!span.depth) {
        begin_run(tracer, site->id, now);
        return span;
    }
    *tally = (struct poll_tally){site->id, tally->folded + 1};
    tracer->polls.tally = tally;
    tracer->polls.count++;
    grant_credit(tracer);
    return span;
}

struct span polls_begin_nap(struct tracer *tracer, struct site_record *site, struct moment now)
{
    struct poll_run *run = &tracer->polls;
    struct span_stack *stack = tracer->stack;
    uint32_t depth = stack->depth;
    if (!site || !now.counts || !polls_follow_failure(tracer) || depth >= tracer->capacity ||
        now.ticks - stack->last_switch > GAP_BESIDE_SLEEP + allowance(tracer) ||
        (uintptr_t)tracer->events.limit > (uintptr_t)OWES_LEAVE)
        return NO_SPAN;
    struct span_notes *notes = &tracer->notes[depth];
    *notes = (struct span_notes){.site = site,
                                 .context = depth ? notes[-1].context : NULL,
                                 .serial = ++tracer->serial,
                                 .folding = FOLDS_NAP};
    tracer->events.nap.site = site->id;
    tracer->events.nap.start = now.ticks;
    tracer->events.nap.end = 0;
    run->nap_site = site;
    run->nap_serial = notes->serial;
    run->count += run->untimed;
    run->untimed = run->credit = 0;
    ledger_enter(stack, site, CALL_SLEEP, now, 0, 0)->flags |= run->sleeps ? SPAN_BETWEEN_POLLS : 0;
    return (struct span){depth + 1, notes->serial};
}
