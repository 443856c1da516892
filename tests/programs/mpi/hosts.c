/* Two ranks, each on a host of its own, talk and then wait for each other. The argument is `messages`, or
   `collectives` for a run without any. */
#include <string.h>
#include <unistd.h>

#include "truth.h"

#define ROUNDS 40
#define PAUSE_USEC 2000

WORK(before_sending)
WORK(before_joining)

static int rank, value, sum;

/* The date is the one clock that the hosts of a test share. */
#undef wall_usec
#define wall_usec() clock_usec(CLOCK_REALTIME)

static NOINLINE void exchange(void)
{
    MPI_Sendrecv(&value, 1, MPI_INT, !rank, 0, &sum, 1, MPI_INT, !rank, 0, WORLD, MPI_STATUS_IGNORE);
}

static NOINLINE void reduce(void)
{
    MPI_Request request;
    MPI_Iallreduce(&value, &sum, 1, MPI_INT, MPI_SUM, WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Allreduce(&value, &sum, 1, MPI_INT, MPI_SUM, WORLD);
}

static NOINLINE void receive(void)
{
    if (rank == 1) {
        before_sending(3 * UNIT);
        ARRIVES(MPI_Send(&value, 1, MPI_INT, 0, 0, WORLD));
    } else {
        WAITS(MPI_Recv(&value, 1, MPI_INT, 1, 0, WORLD, MPI_STATUS_IGNORE));
    }
}

static NOINLINE void barrier(void)
{
    if (rank == 0) {
        before_joining(3 * UNIT);
        ARRIVES(MPI_Barrier(WORLD));
    } else {
        WAITS(MPI_Barrier(WORLD));
    }
}

/* A root leaves these before the others enter, so they say nothing about its clock. */
static NOINLINE void run_ahead(void)
{
    if (rank == 1)
        usleep(UNIT);
    MPI_Bcast(&value, 1, MPI_INT, 0, WORLD);
    MPI_Reduce(&value, &sum, 1, MPI_INT, MPI_SUM, 1, WORLD);
    MPI_Allreduce(&value, &sum, 0, MPI_INT, MPI_SUM, WORLD);
}

static void talk(int has_messages)
{
    for (int i = 0; i < ROUNDS; i++) {
        has_messages ? exchange() : reduce();
        usleep(PAUSE_USEC);
    }
}

int main(int count, char **arguments)
{
    int has_messages = count > 1 && strcmp(arguments[1], "messages") == 0;
    long started = wall_usec();
    MPI_Init(NULL, NULL);
    rank = world_rank();
    NOTE("clocks", "%ld %ld", started, clock_usec(CLOCK_MONOTONIC) - wall_usec() + started);
    talk(has_messages);
    has_messages ? receive() : barrier();
    run_ahead();
    talk(has_messages);
    /* Over TCP, MPICH with UCX can hang in MPI_Finalize if one rank enters it while another is in a call. */
    usleep(2 * UNIT);
    return MPI_Finalize();
}
