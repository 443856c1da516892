/* The serial build of an MPI program. Also a plugin. */
#include "serial_stubs.h"
#include "work.h"

int main(void)
{
    static int rank;
    CHECK(MPI_Init(NULL, NULL) == 0 && MPI_Comm_rank(MPI_COMM_WORLD, &rank) == 0);
    CHECK(MPI_Barrier(MPI_COMM_WORLD) == 0);
    CHECK(MPI_Recv(&rank, 2, MPI_INT, 3, 4, MPI_COMM_WORLD, NULL) == 17);
    return MPI_Finalize();
}
