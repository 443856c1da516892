/* Functions that end in a call of MPI, and so are not on the stack during it. */
#include <mpi.h>

#include "work.h"

static int value;

static NOINLINE void synchronise(void)
{
    MPI_Barrier(MPI_COMM_WORLD);
}

static NOINLINE void pass_on(void)
{
    value++;
    synchronise();
}

static NOINLINE void one_of_two(int broadcasts)
{
    if (broadcasts)
        MPI_Bcast(&value, 1, MPI_INT, 0, MPI_COMM_WORLD);
    else
        MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
}

int main(int count, char **arguments)
{
    MPI_Init(&count, &arguments);
    synchronise();
    pass_on();
    for (volatile int turn = 0; turn < 2; turn++)
        one_of_two(turn);
    return MPI_Finalize();
}
