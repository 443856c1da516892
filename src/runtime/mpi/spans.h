/* The span round every traced call. */
#ifndef LOCKSTEP_RUNTIME_MPI_SPANS_H
#define LOCKSTEP_RUNTIME_MPI_SPANS_H

#include "runtime/mpi/objects.h"
#include "runtime/trace/places.h"
#include "runtime/trace/polls.h"

/* The ledger treats them all alike, and a constant leaves little of its code. */
#define ANY_MPI_CALL CALL_MPI_Send

/* The second poll of a run shows that the thread is waiting. */
static inline void tell_awaited(struct tracer *tracer, struct moment now)
{
    struct event_log *log = &tracer->events;
    uint8_t *out =
        log->polls[0].folded == 1 && log->polls[1].site == 0 ? event_room(log, tracer->stack, now) : NULL;
    if (out)
        event_commit(log, event_put_pair(out, FACT_AWAIT,
                                         tracer->awaiting->count ? tracer->awaiting->items[0].channel : 0,
                                         tracer->awaiting->count));
}

static inline struct recent_site *recent_site_of(struct tracer *tracer, struct caller caller)
{
    return &tracer->recent_sites[((caller.return_address ^ caller.frame >> 2) >> 3) % RECENT_SITES];
}

ALWAYS_INLINE struct site_record *site_of_call(const struct mpi_call *call, enum call id,
                                               struct caller caller)
{
    struct tracer *tracer = call->scene->tracer;
    const struct place *outer = tracer->stack->depth ? tracer_top_notes(tracer)->context : NULL;
    if (signature_of(id)->family >= FAMILY_FILE)
        return site_for(&tracer->sites, id, place_id(place_of(tracer, caller, PLACE_SHALLOW, 0, outer)),
                        name_of_mpi_file(call));
    struct recent_site *recent = recent_site_of(tracer, caller);
    const struct shortcut *shortcut = recent->shortcut;
    if (LIKELY(recent->frame == caller.frame && recent->call == id &&
               shortcut->key.return_address == caller.return_address && shortcut->key.outer == outer &&
               shortcut->key.generation == loader_generation &&
               checks_match_stack(shortcut->checks, caller.frame)))
        return recent->site;
    shortcut = place_shortcut(tracer, caller, PLACE_SHALLOW, outer);
    const struct place *place =
        shortcut ? shortcut->place : place_of(tracer, caller, PLACE_SHALLOW, 0, outer);
    *recent = (struct recent_site){shortcut ? caller.frame : 0, id, shortcut,
                                   site_for(&tracer->sites, id, place_id(place), 0)};
    return recent->site;
}

/* The depth is the stack's. */
ALWAYS_INLINE struct span call_open_span(struct tracer *tracer, uint32_t depth, struct site_record *site,
                                         struct moment now, uint64_t waits_since)
{
    struct awaiting_record *awaiting = tracer->awaiting;
    awaiting->count = 0;
    awaiting->since = waits_since;
    awaiting->polled_until = 0;
    awaiting->site = site->id;
    return span_push_at(tracer, depth, site, ANY_MPI_CALL, now, EVENT_ENTER, 0, 0);
}

ALWAYS_INLINE struct span call_enter(struct mpi_call *call, enum call id, struct caller caller)
{
    struct tracer *tracer = call->scene->tracer;
    bool may_be_untimed = has(call, FLAG) && tracer->polls.untimed < tracer->polls.credit;
    struct moment now = may_be_untimed ? (struct moment){0} : tracer_now(tracer);
    if (UNLIKELY(!tracer->awaiting) && !tracer_add_awaiting(tracer))
        return NO_SPAN;
    call->scene->site = site_of_call(call, id, caller);
    if (!call->scene->site)
        return NO_SPAN;
    if (may_be_untimed && polls_go_on_untimed(tracer, call->scene->site)) {
        call->goes_on = call->is_untimed = true;
        return polls_open_untimed(tracer, caller);
    }
    now = may_be_untimed ? tracer_now(tracer) : now;
    struct span span = is_poll(call) ? polls_go_on(tracer, call->scene->site, now) : NO_SPAN;
    call->goes_on = span.depth != 0;
    if (call->goes_on)
        tell_awaited(tracer, now);
    else
        span =
            call_open_span(tracer, tracer->stack->depth, call->scene->site, now,
                           is_poll(call) && tracer->polls.is_in_loop ? tracer->awaiting->since : now.ticks);
    if (span.depth)
        tracer->notes[span.depth - 1].caller = caller;
    return span;
}

ALWAYS_INLINE void call_leave(struct mpi_call *call, struct span span)
{
    struct tracer *tracer = call->scene->tracer;
    uint64_t outcome = 2 * call->bytes + (call->result != 0);
    if (call->is_untimed && call->found_nothing && polls_leave_untimed(tracer, span))
        return;
    if (call->is_untimed)
        call->scene->end = tracer_now(tracer);
    if (is_poll(call) && !call->found_nothing)
        polls_note_success(tracer, call->scene->end);
    if (call->is_untimed)
        polls_catch_up(tracer, call->scene->end);
    if (UNLIKELY(span.depth != tracer->stack->depth || !span_is_open(tracer, span))) {
        span_leave(tracer, span, call->scene->end, outcome);
        return;
    }
    if (call->found_nothing) {
        polls_note_failure(tracer);
    } else if (call->goes_on) {
        tracer_top_notes(tracer)->folding = FOLDS_NOT;
        event_log_tell_polls(&tracer->events, tracer->stack, call->scene->end);
        tracer->awaiting->polled_until = 0;
    }
    span_pop(tracer, span.depth, ANY_MPI_CALL, call->scene->end, outcome);
    tracer_keep_clock_read(call->scene->end);
}

/* The last call may have been left by an exception or a jump. */
static inline void take_numbers_back(struct tracer *tracer)
{
    for (int i = 0; i < 2; i++)
        if (UNLIKELY(tracer->mpi.begun[i] != NULL)) {
            tracer->mpi.begun[i]->record->begun--;
            tracer->mpi.begun[i] = NULL;
        }
}

/* It takes over the claim. Without a span the call is not made, and is left to the entry. */
ALWAYS_INLINE struct dispatched call_trace(enum call id, family_function *family, struct tracer *tracer,
                                           mpi_word *arguments, void *function, uintptr_t frame)
{
    struct scene scene = {tracer};
    struct mpi_call call = {signature_of(id), arguments, function, frame, &scene};
    world_lock();
    struct span span = call_enter(&call, id, (struct caller){*arch_return_slot(frame), frame});
    take_numbers_back(tracer);
    if (LIKELY(span.depth != 0))
        family(&call);
    else
        world_note(RANK_MISSED_CALLS);
    tracer = call.scene->tracer;
    if (tracer) {
        if (span.depth)
            call_leave(&call, span);
        if (has(&call, FLAG) && call.found_nothing)
            polls_allow_plain(tracer);
        world_unlock();
        tracer_unclaim(tracer);
    }
    return (struct dispatched){(mpi_word)call.result, span.depth ? NULL : function};
}

#endif
