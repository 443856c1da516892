/* The sizes of datatypes. They are asked for after a call, when the library has accepted the type, but by
   then another thread may have freed it. */
#ifndef LOCKSTEP_RUNTIME_MPI_TYPES_H
#define LOCKSTEP_RUNTIME_MPI_TYPES_H

#include "runtime/mpi/abi.h"
#include "runtime/mpi/world.h"
#include "runtime/trace/tracer.h"

/* Before a call, in a rank with threads. 0 stands for no type. */
void types_note_use(struct mpi_thread *thread, mpi_word sent, mpi_word received);
/* Before MPI_Type_free, with its argument. It takes the world's lock. */
void types_note_freeing(mpi_word pointer);

/* The type was valid in the thread's last call, unless the count is 0. */
static inline uint64_t bytes_of(const struct mpi_thread *thread, int64_t count, mpi_word type)
{
    int64_t size = -1;
    for (int i = 0; world.has_threads && i < 2 && size < 0; i++)
        size = thread->types[i].handle == (type & abi.handle_mask) ? thread->types[i].size : -1;
    if (count > 0 && size < 0)
        ASK_MPI(Type_size_x, type, &size);
    return count > 0 && size > 0 ? (uint64_t)count * (uint64_t)size : 0;
}

#endif
