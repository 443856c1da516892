/* The dynamic section of a loaded object. */
#ifndef LOCKSTEP_RUNTIME_BASE_DYNAMIC_H
#define LOCKSTEP_RUNTIME_BASE_DYNAMIC_H

#include <link.h>
#include <stdint.h>

/* 0 if it has none. */
static inline uintptr_t dynamic_number(const struct link_map *link, int64_t tag)
{
    for (const ElfW(Dyn) *entry = link->l_ld; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    return 0;
}

/* The loader relocates these only where it can write. */
static inline const void *dynamic_table(const struct link_map *link, int64_t tag)
{
    uintptr_t address = dynamic_number(link, tag);
    return (const void *)(address && address < link->l_addr ? address + link->l_addr : address);
}

#endif
