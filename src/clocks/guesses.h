/* The members of a barrier leave it at about the same time. That proves nothing, but tells where to put a
   clock between bounds that are far apart, as when the same rank is always the last. */
#ifndef LOCKSTEP_CLOCKS_GUESSES_H
#define LOCKSTEP_CLOCKS_GUESSES_H

#include "clocks/pair.h"

/* All zeros is an empty one. */
struct guesses {
    ARRAY(struct coincidences) pairs;
    struct map pair_by_clocks;
};

/* `other` is the clock with the lower number. */
void guesses_add(struct guesses *guesses, uint32_t clock, int64_t time_ns, uint32_t other, int64_t other_ns);
/* What to add to `clock` to get `other`. Nothing, unless many coincidences speak against that. */
struct line guesses_line(const struct guesses *guesses, uint32_t clock, uint32_t other);
void guesses_free(struct guesses *guesses);

#endif
