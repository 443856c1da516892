/* Hangs or dies in the way that its argument names. A comment marks each line that the tests look for. */
#include <string.h>
#include <unistd.h>

#include "truth.h"

#define IGNORE MPI_STATUS_IGNORE

WORK(endless_work)

static int rank, value, other_value;
static int *volatile nowhere;

static void ready(void)
{
    NOTE("ready", "%d", getpid());
}

/* Ranks 0 and 1 wait for each other. Rank 2 waits for them, but is no part of the cycle. */
static NOINLINE void head_to_head(void)
{
    ready();
    if (rank < 2)
        MPI_Recv(&value, 1, MPI_INT, 1 - rank, 10 + rank, WORLD, IGNORE); /* receives first */
    else
        MPI_Probe(0, 12, WORLD, IGNORE); /* looks on */
    NO_TAIL_CALL();
}

/* Rank 3 is still working, so there is no cycle. */
static NOINLINE void assorted(void)
{
    MPI_Comm reversed;
    MPI_Request both[2];
    int done = 0;
    MPI_Comm_split(WORLD, 0, -rank, &reversed);
    if (rank == 0)
        MPI_Send(&value, 1, MPI_INT, 1, 20, WORLD);
    ready();
    if (rank == 0)
        MPI_Recv(&value, 1, MPI_INT, MPI_ANY_SOURCE, 21, WORLD, IGNORE); /* takes any */
    if (rank == 1) {
        MPI_Irecv(&value, 1, MPI_INT, 0, 20, WORLD, &both[0]);
        MPI_Irecv(&other_value, 1, MPI_INT, 3, 22, WORLD, &both[1]);
        MPI_Waitall(2, both, MPI_STATUSES_IGNORE); /* has one of two */
    }
    if (rank == 2)
        MPI_Ssend(&value, 1, MPI_INT, 1, 23, reversed); /* sends to the fourth */
    if (rank == 4) {
        MPI_Irecv(&value, 1, MPI_INT, 3, 24, WORLD, &both[0]);
        while (!done)
            MPI_Test(&both[0], &done, IGNORE); /* polls */
    }
    endless_work(600 * UNIT);
}

static NOINLINE void skipped_barrier(void)
{
    ready();
    if (rank < 2)
        MPI_Barrier(WORLD); /* is skipped */
    if (rank == 3)
        endless_work(600 * UNIT);
    NO_TAIL_CALL();
}

static NOINLINE void fail(const char *how)
{
    if (rank == 0)
        MPI_Recv(&value, 1, MPI_INT, 1, 30, WORLD, IGNORE); /* is left waiting */
    endless_work(3 * UNIT);
    if (strcmp(how, "MPI_Abort") == 0)
        MPI_Abort(WORLD, 7); /* gives up */
    if (strcmp(how, "SIGABRT") == 0)
        abort();  /* aborts */
    *nowhere = 1; /* faults */
}

int main(int count, char **arguments)
{
    const char *how = count > 1 ? arguments[1] : "";
    MPI_Init(NULL, NULL);
    rank = world_rank();
    MPI_Barrier(WORLD);
    if (strcmp(how, "head_to_head") == 0)
        head_to_head();
    else if (strcmp(how, "assorted") == 0)
        assorted();
    else if (strcmp(how, "skipped_barrier") == 0)
        skipped_barrier();
    else
        fail(how);
    MPI_Finalize();
    return 0;
}
