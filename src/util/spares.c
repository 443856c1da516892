#include "util/spares.h"

#define ITEMS_IN_BLOCK 128

void spares_add_block(struct spares *spares, size_t size)
{
    uint8_t *block = allocate(ITEMS_IN_BLOCK, size);
    ARRAY_PUSH(spares->blocks, block);
    ARRAY_RESERVE(spares->unused, spares->blocks.count * ITEMS_IN_BLOCK);
    for (size_t i = ITEMS_IN_BLOCK; i-- > 0;)
        spare_give_back(spares, block + i * size);
}

void spares_free(struct spares *spares)
{
    ARRAY_EACH (block, spares->blocks)
        free(*block);
    free(spares->blocks.items);
    free(spares->unused.items);
}
