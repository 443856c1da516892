/* Mutual exclusion that offers no way to try first. Each thread counts itself in from before it asks until it
   has released, so it knows whether it has to wait, and whether anyone waits for it. */
#ifndef LOCKSTEP_RUNTIME_OPENMP_EXCLUSION_H
#define LOCKSTEP_RUNTIME_OPENMP_EXCLUSION_H

#include "runtime/trace/waits.h"

struct request {
    struct contenders *entry; /* NULL if it was not counted */
    uint32_t holder;
    bool must_wait;
};

static inline struct request exclusion_request(const void *object)
{
    uint64_t earlier = 0;
    struct contenders *entry = registry->enabled ? contenders_join(object, &earlier) : NULL;
    uint32_t holder =
        entry && earlier ? (uint32_t)atomic_load_explicit(&entry->holder, memory_order_relaxed) : 0;
    return (struct request){entry, holder, !entry || earlier > 0};
}

static inline void exclusion_granted(const void *object, struct request request)
{
    holdings_add(object, 0);
    if (request.entry)
        atomic_store_explicit(&request.entry->holder,
                              current_tracer ? (uint64_t)current_tracer->setup.tid : 0, memory_order_relaxed);
}

static inline void exclusion_release(const void *object)
{
    holdings_remove(object);
    struct contenders *entry = contenders_of(object);
    if (entry && contenders_leave(entry) > 0)
        release_note(object);
}

#endif
