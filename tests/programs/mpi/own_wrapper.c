/* A user's own PMPI tool. */
#include <mpi.h>
#include <stdio.h>

static int sends;

int MPI_Send(const void *buffer, int count, MPI_Datatype type, int receiver, int tag, MPI_Comm comm)
{
    int code = PMPI_Send(buffer, count, type, receiver, tag, comm);
    sends++;
    return code;
}

int MPI_Finalize(void)
{
    int rank;
    PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0)
        printf("wrapped %d\n", sends);
    return PMPI_Finalize();
}
