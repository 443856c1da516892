/* Gives each executable and library an id for the life of the image, and writes its record on first use. */
#ifndef LOCKSTEP_RUNTIME_UNWIND_MODULES_H
#define LOCKSTEP_RUNTIME_UNWIND_MODULES_H

#include "runtime/unwind/loader.h"

#define MODULE_CACHE_SIZE 16

struct mapped_module {
    struct address_range code;
    uintptr_t bias;
    uint32_t id;
    bool permanent;
    uint64_t checked_in_walk;
    const struct link_map *link;
    struct eh_frame_table table;
};

/* One thread's recent modules. One that can be unloaded is looked up again in each walk. */
struct module_cache {
    uint64_t walk;
    unsigned next_victim;
    struct mapped_module modules[MODULE_CACHE_SIZE];
};

/* NULL if no module has code there. The result lasts until the next call. Every signal must be blocked. */
const struct mapped_module *module_at(struct module_cache *cache, uintptr_t address);

/* Ids stay, but the child's file has none of the records. */
void modules_after_fork(void);

#endif
