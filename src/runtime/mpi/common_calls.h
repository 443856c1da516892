/* The calls that come by the million. Each has a copy of its family's code in which its signature is
   constant, and in front of that a short way for a plain call: from a known place, in no other span, with no
   lock to take and nothing amiss. That is checked once before the call and once after it. A call that turns
   out otherwise is finished by the second half of its family. */
#ifndef LOCKSTEP_RUNTIME_MPI_COMMON_CALLS_H
#define LOCKSTEP_RUNTIME_MPI_COMMON_CALLS_H

#include "runtime/mpi/spans.h"

#define PLAIN_DEPTH 1

typedef struct dispatched call_tracer(struct tracer *tracer, mpi_word *arguments, void *function,
                                      uintptr_t frame);
typedef void second_half(struct mpi_call *call, void *state);

/* What a plain call keeps while the library runs. */
struct plain_call {
    struct tracer *tracer;
    struct site_record *site;
    void *function;
    uint32_t serial; /* of its span */
};

/* For the next call from this recent site. It needs the claim. */
void note_if_plain(struct tracer *tracer, struct recent_site *recent, unsigned entry, uintptr_t frame);

static inline bool is_noted_as_plain(const struct recent_site *recent, unsigned entry)
{
    return LIKELY(recent->plain.entry == entry + 1) && LIKELY(recent->plain.generation == loader_generation);
}

/* False, without the claim, unless the call comes as a plain one. */
ALWAYS_INLINE bool plain_claim(struct plain_call *plain, unsigned entry, uintptr_t frame)
{
    struct tracer *tracer = current_tracer;
    if (UNLIKELY(!tracer || !registry->traces_mpi || !tracer_is_free_for(tracer, frame)))
        return false;
    struct recent_site *recent = recent_site_of(tracer, (struct caller){*arch_return_slot(frame), frame});
    KEEP_IN_REGISTER(recent);
    tracer_take_claim(tracer, frame);
    if (UNLIKELY(recent->frame != frame) || !is_noted_as_plain(recent, entry)) {
        note_if_plain(tracer, recent, entry, frame);
    } else if (LIKELY(tracer->stack->depth == 0 && checks_match_stack(recent->plain.checks, frame))) {
        *plain = (struct plain_call){tracer, recent->site, recent->plain.function};
        return true;
    }
    tracer_unclaim(tracer);
    return false;
}

/* False, with nothing done, if the call is to be entered like any other after all. */
ALWAYS_INLINE bool plain_enter(struct plain_call *plain, uintptr_t frame)
{
    struct tracer *tracer = plain->tracer;
    uint64_t origin = trace_clock_origin();
    uintptr_t abandoned = (uintptr_t)tracer->mpi.begun[0] | (uintptr_t)tracer->mpi.begun[1];
    if (UNLIKELY(!trace_clock_is_quick(origin) || abandoned))
        return false;
    struct moment now = tracer_now_quickly(tracer, origin);
    struct span span = call_open_span(tracer, 0, plain->site, now, now.ticks);
    if (UNLIKELY(!span.depth))
        return false;
    tracer->notes[0].caller = (struct caller){*arch_return_slot(frame), frame};
    plain->serial = span.serial;
    return true;
}

ALWAYS_INLINE int plain_perform(const struct plain_call *plain, const struct mpi_call *call)
{
    tracer_unclaim(plain->tracer);
    return call_library(call, plain->function);
}

/* After a call that has succeeded. False, without the claim, unless it has stayed plain. */
ALWAYS_INLINE bool plain_resume(const struct plain_call *plain, uintptr_t frame, struct scene *scene)
{
    struct tracer *tracer = plain->tracer;
    if (UNLIKELY(!registry->traces_mpi || tracer->claim.frame))
        return false;
    tracer_take_claim(tracer, frame);
    uint64_t origin = trace_clock_origin();
    if (UNLIKELY(!trace_clock_is_quick(origin)) || UNLIKELY(tracer->serial != plain->serial) ||
        UNLIKELY(tracer->stack->depth != PLAIN_DEPTH)) {
        tracer_unclaim(tracer);
        return false;
    }
    *scene = (struct scene){tracer, plain->site, tracer_now_quickly(tracer, origin)};
    return true;
}

ALWAYS_INLINE struct dispatched plain_leave(const struct scene *scene, uint64_t bytes)
{
    span_pop(scene->tracer, PLAIN_DEPTH, ANY_MPI_CALL, scene->end, 2 * bytes);
    tracer_keep_clock_read(scene->end);
    tracer_unclaim(scene->tracer);
    return (struct dispatched){0, NULL};
}

/* For a call that has not stayed plain, once the library has returned. A poll's site and serial are its
 * run's. */
struct dispatched plain_finish_in_full(struct mpi_call call, struct site_record *site, uint32_t serial,
                                       second_half *after, void *state);

ALWAYS_INLINE struct dispatched plain_give_up(const struct plain_call *plain, const struct mpi_call *call,
                                              int result, second_half *after, void *state)
{
    return plain_finish_in_full(
        (struct mpi_call){call->signature, call->arguments, .frame = call->frame, .result = result},
        plain->site, plain->serial, after, state);
}

/* False, without the claim, unless the poll goes on with its run as a plain one. Then it has been counted. */
ALWAYS_INLINE bool plain_poll_claim(struct plain_call *plain, unsigned entry, uintptr_t frame)
{
    struct tracer *tracer = current_tracer;
    if (UNLIKELY(!tracer) || UNLIKELY(!registry->traces_mpi) || UNLIKELY(tracer->claim.frame))
        return false;
    struct recent_site *recent = recent_site_of(tracer, (struct caller){*arch_return_slot(frame), frame});
    KEEP_IN_REGISTER(recent);
    if (UNLIKELY(recent->frame != frame)) /* which also shows that the stack is this thread's */
        return false;
    tracer_mark_claim(tracer, frame);
    if (LIKELY(tracer->polls.untimed < tracer->polls.plain_credit) && LIKELY(!trace_clock_is_paused()) &&
        is_noted_as_plain(recent, entry) && LIKELY(recent->plain.tally->site == recent->site->id) &&
        LIKELY(checks_match_stack(recent->plain.checks, frame))) {
        *plain = (struct plain_call){tracer, recent->site, recent->plain.function};
        polls_count_plain(tracer, recent->site, recent->plain.tally);
        return true;
    }
    tracer_unclaim(tracer);
    return false;
}

/* True if the poll has failed and is over. Otherwise plain_poll_finish must follow. */
ALWAYS_INLINE bool plain_poll_fails(const struct plain_call *plain, struct mpi_call *call)
{
    polls_lend_claim(plain->tracer, plain->site);
    call->result = call_library(call, plain->function);
    return LIKELY(call->result == 0) && LIKELY(!int_result(call, FLAG)) &&
           polls_take_claim_back(plain->tracer, call->frame);
}

ALWAYS_INLINE int plain_poll_finish(const struct mpi_call *call, second_half *after, void *state)
{
    return (int)plain_give_up(&(struct plain_call){0}, call, call->result, after, state).result;
}

/* For any other poll. It also makes the call if that is not to be traced. */
int poll_in_full(mpi_word *arguments, unsigned entry, uintptr_t frame);

#define DECLARE_TRACER(name) call_tracer trace_##name;
#define DECLARE_DISPATCHER(name) dispatcher mpi_dispatch_##name;
#define DECLARE_POLL(name) poll_entry mpi_poll_##name;
COMMON_CALLS(DECLARE_TRACER)
COMMON_TIMED_CALLS(DECLARE_DISPATCHER)
COMMON_POLLS(DECLARE_POLL)

#define DEFINE_TRACER(name, family)                                                             \
    __attribute__((flatten, noinline)) struct dispatched trace_##name(                          \
        struct tracer *tracer, mpi_word *arguments, void *function, uintptr_t frame)            \
    {                                                                                           \
        return call_trace(CALL_MPI_##name, trace_##family, tracer, arguments, function, frame); \
    }

#define DEFINE_TIMED(name, family)                                                                      \
    DEFINE_TRACER(name, family)                                                                         \
    __attribute__((flatten)) struct dispatched mpi_dispatch_##name(mpi_word *arguments, unsigned entry, \
                                                                   uintptr_t frame)                     \
    {                                                                                                   \
        struct plain_call plain;                                                                        \
        struct scene scene;                                                                             \
        struct mpi_call call = {signature_of(CALL_MPI_##name), arguments, .frame = frame, &scene};      \
        return plain_claim(&plain, entry, frame) ? trace_plain_##family(&plain, &call, trace_##name)    \
                                                 : mpi_dispatch(arguments, entry, frame);               \
    }

#define DEFINE_POLL(name, family)                                                                            \
    DEFINE_TRACER(name, family)                                                                              \
    __attribute__((flatten)) int mpi_poll_##name(mpi_word a, mpi_word b, mpi_word c, mpi_word d, mpi_word e, \
                                                 unsigned entry)                                             \
    {                                                                                                        \
        mpi_word arguments[REGISTER_ARGUMENTS + LARGEST_STATUS / sizeof(mpi_word)];                          \
        struct plain_call plain;                                                                             \
        struct mpi_call call = {signature_of(CALL_MPI_##name), arguments, .frame = OWN_FRAME()};             \
        arguments[0] = a, arguments[1] = b, arguments[2] = c, arguments[3] = d, arguments[4] = e;            \
        arguments[5] = entry;                                                                                \
        return plain_poll_claim(&plain, entry, call.frame) ? poll_plain_##family(&plain, &call)              \
                                                           : poll_in_full(arguments, entry, call.frame);     \
    }

#endif
