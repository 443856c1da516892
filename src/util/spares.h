/* Keeps freed things of one size for reuse, at a tenth of the cost of malloc and free. They lie side by side,
   and so in few pages. */
#ifndef LOCKSTEP_UTIL_SPARES_H
#define LOCKSTEP_UTIL_SPARES_H

#include "util/memory.h"

/* All zeros is an empty one. */
struct spares {
    ARRAY(void *) unused;
    ARRAY(void *) blocks;
};

void spares_add_block(struct spares *spares, size_t size);
/* Also those that are in use. */
void spares_free(struct spares *spares);

/* A new one is all zeros, and a used one is as it was given back. */
static inline void *spare_take(struct spares *spares, size_t size)
{
    if (spares->unused.count == 0)
        spares_add_block(spares, size);
    return spares->unused.items[--spares->unused.count];
}

static inline void spare_give_back(struct spares *spares, void *item)
{
    spares->unused.items[spares->unused.count++] = item;
}

#endif
