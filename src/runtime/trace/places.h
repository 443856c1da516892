/* The call stacks of traced calls, each written once for the process. A call that repeats is recognised by
   the return addresses on the stack, which costs a nanosecond a frame where unwinding costs twenty. */
#ifndef LOCKSTEP_RUNTIME_TRACE_PLACES_H
#define LOCKSTEP_RUNTIME_TRACE_PLACES_H

#include "runtime/trace/tracer.h"

/* How many frames a place gets. The first needs no unwinding, and takes the caller's word for its address. */
enum place_depth {
    PLACE_OF_CALLER = 1,
    PLACE_SHALLOW = 12, /* gets past the templates of the C++ library in an unoptimised build */
    PLACE_DEEP = 64,
    PLACE_WHOLE = 240,
};

struct place {
    const struct place *next;
    const struct place *outer;
    uint64_t body;
    uint32_t id;
    uint32_t depth;
    uint64_t frames[];
};

/* `body` is the address of an outlined function, or 0. NULL when there is no room for more places. */
const struct place *place_of(struct tracer *tracer, struct caller caller, enum place_depth depth,
                             uintptr_t body, const struct place *outer);

static inline uint32_t place_id(const struct place *place)
{
    return place ? place->id : 0;
}

#endif
