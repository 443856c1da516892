/* Looks names up in the loaded objects' own tables. Unlike dlsym it sees those that were loaded locally,
   allocates nothing, and may run while the loader relocates. */
#ifndef LOCKSTEP_RUNTIME_UNWIND_EXPORTS_H
#define LOCKSTEP_RUNTIME_UNWIND_EXPORTS_H

#include <link.h>

#define HIDDEN_VERSION 0x8000

/* NULL unless this very object defines the name. */
void *export_of(const struct link_map *link, const char *name);

/* The length of the symbol table of an object that has a GNU hash table. */
size_t exports_count(const struct link_map *link);

struct definitions {
    void *first;
    const struct link_map *owner;
    unsigned count;
};

/* In the order of loading, from this object on. Nothing may be unloaded meanwhile. */
struct definitions exports_search(const struct link_map *from, const char *name);
/* The same under the loader's lock. */
struct definitions exports_search_safely(const struct link_map *from, const char *name);

/* The runtime's. */
const struct link_map *own_link(void);

#endif
