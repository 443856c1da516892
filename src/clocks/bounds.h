/* Keeps the few messages that say most about two clocks: for each direction and stretch of time, the convex
   hull of the fastest. Its size follows the number of clocks, and not the length of the run. */
#ifndef LOCKSTEP_CLOCKS_BOUNDS_H
#define LOCKSTEP_CLOCKS_BOUNDS_H

#include "util/clock.h"
#include "util/map.h"

/* The sender's clock read `sent_ns` before the receiver's read `received_ns`. */
struct bound {
    uint32_t sender;
    uint32_t receiver;
    int64_t sent_ns;
    int64_t received_ns;
};

typedef ARRAY(struct bound) bound_array;

/* All zeros but for the span is an empty one. */
struct bound_store {
    struct interval span;
    bool is_thinned; /* otherwise straight corrections that suit the kept bounds suit all */
    ARRAY(struct hulls) directions;
    struct map direction_by_clocks;
};

void bound_store_add(struct bound_store *store, struct bound bound);
/* Appends what it has kept, and frees it. */
void bound_store_drain(struct bound_store *store, bound_array *bounds);

#endif
