/* What every call of MPI goes through. */
#include "runtime/base/mask.h"
#include "runtime/mpi/lifetime.h"
#include "runtime/mpi/objects.h"
#include "runtime/record/store.h"
#include "runtime/trace/places.h"
#include "runtime/trace/polls.h"

/* MPI_ERR_OTHER of most libraries. Only a weak reference that could not be cleared gets it. */
#define NO_SUCH_FUNCTION 16

static void trace_plain(struct mpi_call *call)
{
    call->found_nothing = call_succeeds(call) && has(call, FLAG) && !int_result(call, FLAG);
}

static family_function *const families[FAMILY_COUNT] = {
    [FAMILY_PLAIN] = trace_plain,
    [FAMILY_INIT] = trace_init,
    [FAMILY_SESSION] = trace_plain,
    [FAMILY_FINALIZE] = trace_finalize,
    [FAMILY_CONTROL] = trace_plain,
    [FAMILY_MESSAGE] = trace_message,
    [FAMILY_PROBE] = trace_probe,
    [FAMILY_MATCHED_RECEIVE] = trace_matched_receive,
    [FAMILY_COMPLETE] = trace_completion,
    [FAMILY_START] = trace_start,
    [FAMILY_CANCEL] = trace_cancel,
    [FAMILY_FREE_REQUEST] = trace_freed_request,
    [FAMILY_BARRIER... FAMILY_REDUCE_SCATTER] = trace_collective,
    [FAMILY_DUPLICATE... FAMILY_CONNECT] = trace_constructor,
    [FAMILY_FREE] = trace_destructor,
    [FAMILY_ONE_SIDED] = trace_one_sided,
    [FAMILY_FILE] = trace_file,
    [FAMILY_SHARED_FILE] = trace_file,
};

static bool add_awaiting_record(struct tracer *tracer)
{
    static const struct awaiting_record nothing;
    uint64_t mask = mask_block_all();
    tracer->awaiting =
        store_add_live_record(BLOCK_AWAITING, tracer->setup.thread, &nothing, sizeof nothing, "");
    mask_restore(mask);
    return tracer->awaiting != NULL;
}

/* The second poll of a run shows that the thread is waiting. */
static void tell_awaited(struct tracer *tracer, struct moment now)
{
    struct event_log *log = &tracer->events;
    uint8_t *out =
        log->polls[0].folded == 1 && log->polls[1].site == 0 ? event_room(log, tracer->stack, now) : NULL;
    if (out)
        event_commit(log, event_put_pair(out, FACT_AWAIT,
                                         tracer->awaiting->count ? tracer->awaiting->items[0].channel : 0,
                                         tracer->awaiting->count));
}

ALWAYS_INLINE struct span enter(struct mpi_call *call, enum call id, struct caller caller)
{
    struct tracer *tracer = call->tracer;
    struct moment now = tracer_now(tracer);
    const struct place *place = place_of(tracer, caller, PLACE_SHALLOW, 0,
                                         tracer->stack->depth ? tracer_top_notes(tracer)->context : NULL);
    call->site = site_for(&tracer->sites, id, place_id(place),
                          call->signature->family >= FAMILY_FILE ? name_of_mpi_file(call) : 0);
    if (!call->site || (!tracer->awaiting && !add_awaiting_record(tracer)))
        return NO_SPAN;
    struct span span = call->signature->is_poll ? polls_go_on(tracer, call->site, now) : NO_SPAN;
    struct awaiting_record *awaiting = tracer->awaiting;
    call->goes_on = span.depth != 0;
    if (call->goes_on) {
        tell_awaited(tracer, now);
    } else {
        awaiting->count = 0;
        awaiting->since = now.ticks;
        awaiting->polled_until = 0;
        awaiting->site = call->site->id;
        span = span_push(tracer, call->site, id, now, EVENT_ENTER, 0, 0);
    }
    if (span.depth)
        tracer->notes[span.depth - 1].caller = caller;
    return span;
}

ALWAYS_INLINE void leave(struct mpi_call *call, struct span span)
{
    struct tracer *tracer = call->tracer;
    if (call->found_nothing && span_is_open(tracer, span) && span.depth == tracer->stack->depth) {
        polls_note_failure(tracer);
    } else if (call->goes_on) {
        event_log_tell_polls(&tracer->events, tracer->stack, call->end);
        tracer->awaiting->polled_until = 0;
    }
    span_leave(tracer, span, call->end, 2 * call->bytes + (call->result != 0));
}

/* False if the call has not been made. */
ALWAYS_INLINE bool trace(struct mpi_call *call, enum call id)
{
    for (unsigned i = REGISTER_ARGUMENTS; i < call->signature->length; i++)
        call->arguments[i] = ((const mpi_word *)call->frame)[i - REGISTER_ARGUMENTS];
    world_lock();
    struct span span = enter(call, id, (struct caller){*arch_return_slot(call->frame), call->frame});
    if (span.depth)
        families[call->signature->family](call);
    if (span.depth && call->tracer)
        leave(call, span);
    if (call->tracer) {
        world_unlock();
        tracer_unclaim(call->tracer);
    }
    return span.depth != 0;
}

static bool starts_mpi(enum call call)
{
    return call == CALL_MPI_Init || call == CALL_MPI_Init_thread || call == CALL_MPI_Session_init;
}

/* What the library or a callback calls inside another call is a part of that. */
static void pass_over(struct mpi_call *call)
{
    const struct tracer *tracer = current_tracer;
    if (!tracer || !tracer_is_in_mpi(tracer))
        world_note(RANK_MISSED_CALLS);
    if (registry->traces_mpi && (call->signature->family == FAMILY_FREE || has(call, OLD_FILE)))
        forget_freed_object(call);
}

struct dispatched mpi_dispatch(mpi_word *arguments, unsigned entry, uintptr_t frame)
{
    enum call id = call_of_entry(entry);
    struct route route = route_of(entry, *arch_return_slot(frame));
    if (__builtin_expect(!route.function, 0))
        return (struct dispatched){NO_SUCH_FUNCTION, NULL};
    if (__builtin_expect(!registry->traces_mpi, 0)
            ? !starts_mpi(id) || !mpi_prepare(id, route)
            : starts_mpi(id) || (route.library && route.library != abi.witness))
        return (struct dispatched){0, route.function};

    struct mpi_call call = {signature_of(id), arguments, route.function, frame, tracer_claim(frame)};
    bool is_nested = call.tracer && tracer_is_waiting(call.tracer);
    if (is_nested)
        tracer_unclaim(call.tracer);
    if (id == CALL_MPI_Pcontrol && (int)arguments[0] == 1)
        trace_clock_set_paused(false);
    bool is_made = call.tracer && !is_nested && trace(&call, id);
    if (id == CALL_MPI_Pcontrol && (int)arguments[0] == 0)
        trace_clock_set_paused(true);
    if (!is_made)
        pass_over(&call);
    return (struct dispatched){(mpi_word)call.result, is_made ? NULL : route.function};
}
