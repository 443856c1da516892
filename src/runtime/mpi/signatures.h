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
    bool has_large_counts;
    uint8_t length;
    uint8_t positions[ROLE_COUNT]; /* from 1; 0 if it has no such parameter */
};

#define POSITIONS_PADDED(a, b, c, d, e, f, g, h, i, j, k, l, m, ...)                                    \
    .length = (a > 0) + (b > 0) + (c > 0) + (d > 0) + (e > 0) + (f > 0) + (g > 0) + (h > 0) + (i > 0) + \
              (j > 0) + (k > 0) + (l > 0) + (m > 0),                                                    \
    .positions = {[a] = 1, [b] = 2, [c] = 3,  [d] = 4,  [e] = 5,  [f] = 6, [g] = 7,                     \
                  [h] = 8, [i] = 9, [j] = 10, [k] = 11, [l] = 12, [m] = 13}
#define SIGNATURE(name, family, has_large_counts, ...) \
    {FAMILY_##family, has_large_counts, POSITIONS_PADDED(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0)},

/* Here in the header, so that the commonest calls are compiled with theirs as constants. */
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Woverride-init"
static const struct signature signatures[] = {MPI_CALLS(SIGNATURE)};
#pragma GCC diagnostic pop

static inline const struct signature *signature_of(enum call call)
{
    return &signatures[call - FIRST_MPI_CALL];
}

#endif
