/* What MPI 4 added, as far as the library has it. */
#include "parts.h"

static NOINLINE void persistent_collectives(void)
{
#if MPI_VERSION >= 4 || OMPI_MAJOR_VERSION >= 5
    MPI_Request three[3];
    TRACED(0, MPI_Allreduce_init(out, in, 7, INT, MPI_SUM, WORLD, MPI_INFO_NULL, &three[0]));
    TRACED(0, MPI_Bcast_init(in + 10, 5, INT, 1, WORLD, MPI_INFO_NULL, &three[1]));
    TRACED(0, MPI_Barrier_init(WORLD, MPI_INFO_NULL, &three[2]));
    TRACED(28, MPI_Start(&three[0]));
    TRACED(0, MPI_Wait(&three[0], IGNORE));
    TRACED(48, MPI_Startall(3, three));
    TRACED(0, MPI_Waitall(3, three, MPI_STATUSES_IGNORE));
    for (int i = 0; i < 3; i++)
        TRACED(0, MPI_Request_free(&three[i]));
#endif
}

static NOINLINE void large_counts(void)
{
#if MPI_VERSION >= 4
    static const MPI_Count counts[RANKS] = {1, 2, 3, 4};
    static const MPI_Aint places[RANKS] = {0, 10, 20, 30};
    MPI_Count mine[RANKS] = {ME + 1, ME + 1, ME + 1, ME + 1};
    SENDS(NEXT, 20, MPI_Send_c(out, 5, INT, NEXT, 40, WORLD));
    TRACED(20, MPI_Recv_c(in, ROOM, INT, PREVIOUS, 40, WORLD, IGNORE));
    SENDS(NEXT, 24, MPI_Isend_c(out, 6, INT, NEXT, 40, WORLD, &request));
    TRACED(0, MPI_Wait(&request, IGNORE));
    AWAITED(24, MPI_Irecv_c(in, ROOM, INT, PREVIOUS, 40, WORLD, &request));
    SENDS(NEXT, 8, MPI_Sendrecv_c(out, 2, INT, NEXT, 41, in, ROOM, INT, PREVIOUS, 41, WORLD, IGNORE));
    TRACED(20, MPI_Bcast_c(in, 5, INT, 1, WORLD));
    TRACED(28, MPI_Allreduce_c(out, in, 7, INT, MPI_SUM, WORLD));
    TRACED(40, MPI_Alltoallv_c(out, counts, places, INT, in, mine, places, INT, WORLD));
    TRACED(40, MPI_Reduce_scatter_c(out, in, counts, INT, MPI_SUM, WORLD));
#endif
}

void version_4(void)
{
    persistent_collectives();
    large_counts();
}
