/* Gives each communicator an identity that its members agree on without a word: a hash of its parent, of its
   members, and of how many such came before. */
#ifndef LOCKSTEP_RUNTIME_MPI_COMMUNICATORS_H
#define LOCKSTEP_RUNTIME_MPI_COMMUNICATORS_H

#include "runtime/mpi/channels.h"

enum handle_kind { HANDLE_OF_COMM, HANDLE_OF_WINDOW, HANDLE_OF_FILE };

struct handle {
    struct entry entry;
    struct communicator *communicator; /* NULL if there was no room */
    uint32_t name;                     /* of a file */
};

static inline struct handle *handle_find(enum handle_kind kind, mpi_word value)
{
    return table_find(&world.handles, value, kind);
}

struct handle *handle_set(enum handle_kind kind, mpi_word value, struct communicator *communicator);

/* These may give NULL. Each handle must be valid, and `parent` is NULL if the members have none in common. */
struct communicator *communicator_of_world(uint64_t identity);
struct communicator *communicator_examine(mpi_word handle, const struct communicator *parent);
/* `purpose` keeps apart what the members may make in different orders. */
struct communicator *communicator_copy(const struct communicator *parent, unsigned purpose);

/* Before MPI_Finalize, which may complain of groups that are left. */
void communicators_release(void);

#endif
