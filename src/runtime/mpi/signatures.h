/* Which parameter of each call has which role. */
#ifndef LOCKSTEP_RUNTIME_MPI_SIGNATURES_H
#define LOCKSTEP_RUNTIME_MPI_SIGNATURES_H

#include "runtime/mpi/entries.h"

/* As in format/mpi_calls.h. Without a prefix, they are of what is sent. */
// clang-format off
enum role {
    NO_ROLE, OTHER, BUFFER, COUNT, COUNTS, TYPE, TYPES, PARTITIONS, DESTINATION, TAG, OPERATION, ROOT,
    RECEIVE_COUNT, RECEIVE_COUNTS, RECEIVE_TYPE, RECEIVE_TYPES, SOURCE, RECEIVE_TAG,
    COMM, WINDOW, FILE_HANDLE, OLD_COMM, OLD_WINDOW, OLD_FILE, NEW_COMM, NEW_WINDOW, NEW_FILE, PATH,
    REQUEST, REQUESTS, NEW_REQUEST, NEW_PERSISTENT, NEW_MESSAGE,
    STATUS, STATUSES, FLAG, INDEX, INDICES, DONE_COUNT, ROLE_COUNT
};
// clang-format on

struct signature {
    uint8_t family;
    uint8_t length;
    bool has_large_counts;
    bool is_poll;
    uint8_t positions[ROLE_COUNT]; /* from 1; 0 if it has no such parameter */
};

extern struct signature signatures[CALL_COUNT - FIRST_MPI_CALL];

/* Before the first is used. */
void signatures_fill_in(void);

static inline const struct signature *signature_of(enum call call)
{
    return &signatures[call - FIRST_MPI_CALL];
}

#endif
