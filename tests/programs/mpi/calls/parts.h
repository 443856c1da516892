/* What the parts of calls.c share. They send ints, of four bytes, and receive into more room than is needed.
 */
#ifndef LOCKSTEP_TESTS_MPI_PARTS_H
#define LOCKSTEP_TESTS_MPI_PARTS_H

#include "mpi/truth.h"

#define RANKS 4
#define ROOM 1000
#define ME ((long)world_rank())
#define NEXT ((world_rank() + 1) % RANKS)
#define PREVIOUS ((world_rank() + RANKS - 1) % RANKS)
#define PARTNER (world_rank() ^ 1)
#define INT MPI_INT
#define IGNORE MPI_STATUS_IGNORE

static int out[ROOM] __attribute__((unused)), in[ROOM] __attribute__((unused));
static MPI_Request request __attribute__((unused));

/* Starts a request and completes it. */
#define AWAITED(bytes, call)                                                                   \
    (check_success(call, __LINE__), note_calls(__FILE__, __LINE__, __func__, #call, 1, bytes), \
     TRACED(0, MPI_Wait(&request, IGNORE)))

void point_to_point(void);
void requests(void);
void collectives(void);
void neighbours(void);
void communicators(void);
void one_sided(void);
void files(void);
void version_4(void);

#endif
