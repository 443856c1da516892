/* A run of polls that fail is one span among the events, and the time between them counts as waiting. Work
   between two polls ends the run.

   Reading the clock costs more than a poll does. So in a long run it stands still for most of them, and is
   read when a poll succeeds or a sample comes. Where that leaves more than a trifle of time in doubt, every
   poll is timed again. These need the claim.

   An untimed poll in no other span need not even open its own. Such a *plain* one counts itself and *lends*
   the claim while the library runs. Whoever wants the tracer meanwhile, such as a sample, opens the span
   first. Any other use of the tracer takes the credit for plain polls away, so that is all that they have to
   check. */
#ifndef LOCKSTEP_RUNTIME_TRACE_POLLS_H
#define LOCKSTEP_RUNTIME_TRACE_POLLS_H

#include "runtime/trace/tracer.h"

/* For a run that has a site. */
static inline bool polls_are_undisturbed(const struct tracer *tracer)
{
    return tracer->polls.serial == tracer->serial &&
           tracer->awaiting->polled_until == tracer->stack->last_switch;
}

static inline bool polls_follow_failure(const struct tracer *tracer)
{
    return tracer->polls.site && polls_are_undisturbed(tracer);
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

/* False if the run has yet to time a poll there. The rest of the span is as the last poll left it. */
ALWAYS_INLINE bool polls_turn_to(struct tracer *tracer, struct site_record *site)
{
    struct poll_tally *tally = polls_tally(&tracer->events, site->id);
    uint32_t depth = tracer->stack->depth;
    if (!tally || !tally->site)
        return false;
    tracer->stack->spans[depth].site = site->id;
    tracer->stack->spans[depth].call = site->call;
    tracer->polls.site = tracer->notes[depth].site = site;
    tracer->polls.tally = tally;
    return true;
}

static inline bool polls_may_be_untimed(const struct tracer *tracer)
{
    return !tracer->polls.was_sampled && polls_are_undisturbed(tracer) &&
           (uintptr_t)tracer->events.limit <= (uintptr_t)OWES_LEAVE;
}

/* False if this poll is to be timed. Otherwise it is a part of the run now, and polls_open_untimed follows.
 */
ALWAYS_INLINE bool polls_go_on_untimed(struct tracer *tracer, struct site_record *site)
{
    struct poll_run *run = &tracer->polls;
    if (UNLIKELY(run->untimed >= run->credit) || UNLIKELY(!polls_may_be_untimed(tracer)) ||
        UNLIKELY(trace_clock_is_paused()) || (UNLIKELY(site != run->site) && !polls_turn_to(tracer, site)))
        return false;
    run->tally->folded++;
    run->untimed++;
    return true;
}

ALWAYS_INLINE struct span polls_open_untimed(struct tracer *tracer, struct caller caller)
{
    struct span_stack *stack = tracer->stack;
    uint32_t depth = stack->depth;
    event_take_leave_back(&tracer->events);
    tracer->notes[depth].caller = caller;
    stack->spans[depth].start = stack->last_switch;
    __atomic_store_n(&stack->depth, depth + 1, __ATOMIC_RELEASE);
    return (struct span){depth + 1, tracer->polls.serial};
}

/* After a poll that failed has been left. A sample may come at any point of this. */
static inline void polls_allow_plain(struct tracer *tracer)
{
    tracer->polls.plain_credit = tracer->polls.credit;
    atomic_signal_fence(memory_order_seq_cst);
    if (tracer->stack->depth > 0 || !polls_may_be_untimed(tracer))
        tracer->polls.plain_credit = 0;
}

/* Makes a plain poll a part of the run. The tally is that of its site. */
ALWAYS_INLINE void polls_count_plain(struct tracer *tracer, struct site_record *site,
                                     struct poll_tally *tally)
{
    tracer->polls.untimed++;
    tally->folded++;
    site->calls++;
}

ALWAYS_INLINE void polls_lend_claim(struct tracer *tracer, struct site_record *site)
{
    atomic_signal_fence(memory_order_seq_cst);
    tracer->polls.lender = site;
    atomic_signal_fence(memory_order_seq_cst);
}

/* For such a poll that failed, which is then over. False if its span has been opened. */
ALWAYS_INLINE bool polls_take_claim_back(struct tracer *tracer, uintptr_t frame)
{
    tracer->polls.lender = NULL;
    atomic_signal_fence(memory_order_seq_cst);
    if (UNLIKELY(tracer->claim.frame != frame))
        return false;
    tracer_unclaim(tracer);
    return true;
}

/* Needs no claim. If that was lent, it is free afterwards. */
static inline void polls_open_if_lent(struct tracer *tracer)
{
    struct site_record *site =
        tracer->polls.lender ? __atomic_exchange_n(&tracer->polls.lender, NULL, __ATOMIC_SEQ_CST) : NULL;
    if (!site)
        return;
    tracer->polls.plain_credit = 0;
    site->calls--;
    polls_turn_to(tracer, site);
    polls_open_untimed(tracer, tracer->claim);
    tracer_unclaim(tracer);
}

/* For an untimed poll that failed. False if it has to be left like any other, since more has happened. */
ALWAYS_INLINE bool polls_leave_untimed(struct tracer *tracer, struct span span)
{
    struct span_stack *stack = tracer->stack;
    if (UNLIKELY(span.depth != stack->depth || tracer->polls.was_sampled || !polls_are_undisturbed(tracer)))
        return false;
    tracer->polls.site->calls++;
    event_owe_leave_again(&tracer->events);
    __atomic_store_n(&stack->depth, span.depth - 1, __ATOMIC_RELEASE);
    return true;
}

/* At the end of any poll that succeeded. The next run may then leave the clock alone from its start. */
void polls_note_success(struct tracer *tracer, struct moment now);
/* At the end of an untimed poll that succeeded, or was sampled. */
void polls_catch_up(struct tracer *tracer, struct moment now);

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
