/* Finds the code that refers to a function, which debug information does not record. */
#ifndef LOCKSTEP_SYMBOLS_REFERENCES_H
#define LOCKSTEP_SYMBOLS_REFERENCES_H

#include "symbols/binary.h"
#include "util/map.h"

struct references {
    const struct binary *binary;
    uint64_t dwarf_bias;
    struct map units_read;
    struct map segments_read;
    struct map site_by_target;
    ARRAY(uint64_t) sites;
};

void references_begin(struct references *references, const struct binary *binary, uint64_t dwarf_bias);
void references_end(struct references *references);

/* An address in an instruction that takes the address `entry` or else calls it; 0 if there is none. */
uint64_t references_find(struct references *references, Dwarf_Die *unit, uint64_t entry);
/* Where, before `end`, the address that was taken at `site` is passed on; `site` if that is not elsewhere. */
uint64_t references_use(const struct references *references, uint64_t site, uint64_t end);

#endif
