/* Weak references to MPI that would be null without the runtime's entries are made null again. */
#ifndef LOCKSTEP_RUNTIME_MPI_WEAK_H
#define LOCKSTEP_RUNTIME_MPI_WEAK_H

#include <link.h>

#include "runtime/mpi/routes.h"

static inline bool is_entry(uintptr_t address)
{
    return address - (uintptr_t)mpi_entries < (uintptr_t)ENTRY_COUNT * ENTRY_SIZE;
}

static inline bool protect(const void *start, size_t size, int protection)
{
    uintptr_t page = page_of((uintptr_t)start);
    return SYS(SYS_mprotect, page, (uintptr_t)start + size - page, protection) == 0;
}

/* For an object that the program starts with, which is bound before the runtime runs. */
void weak_unbind(const struct link_map *link, const struct link_map *own);

/* The first of the objects that the present dlopen brings, or else the last of them. Needs to see every
 * dlopen. */
const struct link_map *weak_first_newcomer(const struct link_map *own);
/* While the loader relocates them. */
void weak_blind_newcomers(const struct link_map *first);

#endif
