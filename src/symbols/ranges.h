/* Address ranges, which may overlap, sorted for look-up. */
#ifndef LOCKSTEP_SYMBOLS_RANGES_H
#define LOCKSTEP_SYMBOLS_RANGES_H

#include "util/memory.h"

struct range {
    uint64_t low;
    uint64_t high;
    uint64_t reach; /* the highest end of this range and all before it */
    uint32_t item;
};

typedef ARRAY(struct range) range_array;

/* Of those with the same start, the one that was added first is visited first. */
void ranges_sort(range_array *ranges);

/* Visits the ranges that hold `address`, latest start first. Pass NULL for the first, then the last
   result. */
const struct range *ranges_next(const range_array *ranges, uint64_t address, const struct range *previous);

#endif
