/* The exported functions, under both names: Fortran's bindings call PMPI_Send, and C programs MPI_Send. Each
   only passes its number to a dispatcher. */
#ifndef LOCKSTEP_RUNTIME_MPI_ENTRIES_H
#define LOCKSTEP_RUNTIME_MPI_ENTRIES_H

#include <stdint.h>

#include "format/calls.h"
#include "runtime/base/arch.h"
#include "runtime/base/compiler.h"

#define ENTRY_COUNT (2 * (CALL_COUNT - FIRST_MPI_CALL))
#define ENTRY_SIZE 16
#define REGISTER_ARGUMENTS ARCH_REGISTER_ARGUMENTS

#define LARGEST_STATUS 32

/* Every parameter of MPI is an integer or a pointer. */
typedef uintptr_t mpi_word;

SHARED const char mpi_entries[];

static inline enum call call_of_entry(unsigned entry)
{
    return FIRST_MPI_CALL + entry / 2;
}

struct dispatched {
    mpi_word result;
    void *next; /* unless NULL, the entry jumps there with the arguments as they came */
};

/* `arguments` has those that came in registers, and then room for a status. The rest lie at `frame`. */
typedef struct dispatched dispatcher(mpi_word *arguments, unsigned entry, uintptr_t frame);
dispatcher mpi_dispatch;

/* These have a dispatcher of their own, with the call's name appended. See common_calls.h. */
#define COMMON_MESSAGE_CALLS(X) X(Send) X(Recv) X(Isend) X(Irecv) X(Sendrecv)
#define COMMON_WAIT_CALLS(X) X(Wait) X(Waitall)
#define COMMON_TIMED_CALLS(X) COMMON_MESSAGE_CALLS(X) COMMON_WAIT_CALLS(X)

/* The entry of one of these jumps straight to mpi_poll_ and its name, with its number as a sixth argument. */
typedef int poll_entry(mpi_word, mpi_word, mpi_word, mpi_word, mpi_word, unsigned entry);
#define COMMON_PROBE_CALLS(X) X(Iprobe)
#define COMMON_TEST_CALLS(X) X(Test) X(Testany)
#define COMMON_POLLS(X) COMMON_PROBE_CALLS(X) COMMON_TEST_CALLS(X)

#define COMMON_CALLS(X) COMMON_TIMED_CALLS(X) COMMON_POLLS(X)

#endif
