/* What to add to the readings of one clock: straight lines between knots, continued beyond the outer ones. */
#ifndef LOCKSTEP_CLOCKS_CORRECTION_H
#define LOCKSTEP_CLOCKS_CORRECTION_H

#include "util/memory.h"

struct knot {
    int64_t time_ns;
    int64_t added_ns;
};

/* The knots rise strictly in time. Without any, nothing is added. */
typedef ARRAY(struct knot) knot_array;

int64_t correction_at(const knot_array *correction, int64_t time_ns);
/* The last knot that is not after that time, or else the first. */
size_t correction_find(const knot_array *correction, int64_t time_ns);

static inline int64_t corrected(const knot_array *correction, int64_t time_ns)
{
    return correction->count ? time_ns + correction_at(correction, time_ns) : time_ns;
}

#endif
