/* A run of polls that fail is one span among the events, and the time between them counts as waiting. Work
   between two polls ends the run.

   Reading the clock costs more than a poll does. So in a long run it stands still for most of them, and is
   read when a poll succeeds or a sample comes. Where that leaves more than a trifle of time in doubt, every
   poll is timed again. These need the claim. */
#ifndef LOCKSTEP_RUNTIME_TRACE_POLLS_H
#define LOCKSTEP_RUNTIME_TRACE_POLLS_H

#include "runtime/trace/tracer.h"

static inline bool polls_follow_failure(const struct tracer *tracer)
{
    return tracer->polls.site && tracer->polls.serial == tracer->serial &&
           tracer->awaiting->polled_until == tracer->stack->last_switch;
}

/* NULL if the run has too many sites. */
static inline struct poll_tally *polls_tally(struct event_log *log, uint32_t site)
{
    for (struct poll_tally *tally = log->polls; tally < log->polls + MOST_POLLED_SITES; tally++)
        if (tally->site == site || tally->site == 0)
            return tally;
    return NULL;
}

/* It starts where the last poll ended, and has no event. */
ALWAYS_INLINE struct span polls_reopen(struct tracer *tracer, struct site_record *site)
{
    struct span_stack *stack = tracer->stack;
    uint32_t depth = stack->depth;
    if (depth >= tracer->capacity || !event_take_leave_back(&tracer->events))
        return NO_SPAN;
    struct span_notes *notes = &tracer->notes[depth];
    notes->site = site; /* the rest is as the last poll left it */
    notes->folding = FOLDS_NOT;
    notes->serial = ++tracer->serial;
    ledger_enter(stack, site, CALL_MPI_Test, (struct moment){stack->last_switch, true}, 0, 0);
    return (struct span){depth + 1, notes->serial};
}

/* NO_SPAN if this poll is to be timed. */
ALWAYS_INLINE struct span polls_go_on_untimed(struct tracer *tracer, struct site_record *site)
{
    struct poll_run *run = &tracer->polls;
    if (run->untimed >= run->credit || run->was_sampled || !polls_follow_failure(tracer) ||
        trace_clock_is_paused())
        return NO_SPAN;
    struct poll_tally *tally = polls_tally(&tracer->events, site->id);
    struct span_stack *stack = tracer->stack;
    if (!tally || !tally->site || !event_take_leave_back(&tracer->events))
        return NO_SPAN;
    /* The rest of the span is as the last poll left it. */
    struct open_span *span = &stack->spans[stack->depth];
    span->start = stack->last_switch;
    span->site = site->id;
    span->call = site->call;
    run->site = tracer->notes[stack->depth].site = site;
    tally->folded++;
    run->untimed++;
    __atomic_store_n(&stack->depth, stack->depth + 1, __ATOMIC_RELEASE);
    return (struct span){stack->depth, run->serial};
}

/* For an untimed poll that failed. False if it has to be left like any other, since more has happened. */
ALWAYS_INLINE bool polls_leave_untimed(struct tracer *tracer)
{
    struct span_stack *stack = tracer->stack;
    if (tracer->polls.was_sampled || !polls_follow_failure(tracer))
        return false;
    tracer->polls.site->calls++;
    event_owe_leave(&tracer->events, (struct moment){stack->last_switch, true});
    __atomic_store_n(&stack->depth, stack->depth - 1, __ATOMIC_RELEASE);
    return true;
}

/* The end of an untimed poll that succeeded, or was sampled. */
struct moment polls_catch_up(struct tracer *tracer);

/* NO_SPAN if this poll starts a new run, and so is to be entered like any call. */
struct span polls_go_on(struct tracer *tracer, struct site_record *site, struct moment now);

/* The innermost span is a poll, and is about to be left. The thread has its awaiting record. */
static inline void polls_note_failure(struct tracer *tracer)
{
    struct span_notes *notes = tracer_top_notes(tracer);
    notes->folding = FOLDS_POLL;
    tracer->polls.site = notes->site;
    tracer->polls.serial = notes->serial;
}

/* Enters a sleep that comes straight after a failed poll. If another poll comes straight after it, it becomes
   a part of the run. NO_SPAN for any other sleep. */
struct span polls_begin_nap(struct tracer *tracer, struct site_record *site, struct moment now);

#endif
