/* Topologies, and the collectives over them. */
#include "parts.h"

static const int threes[RANKS] = {3, 3, 3, 3}, places[RANKS] = {0, 40, 80, 120};
static const MPI_Aint offsets[RANKS] = {0, 40, 80, 120};
static const MPI_Datatype ints[RANKS] = {INT, INT, INT, INT};

static NOINLINE void exchange(MPI_Comm comm, long destinations)
{
    MPI_Request *r = &request;
    long all = 12 * destinations;
    TRACED(12, MPI_Neighbor_allgather(out, 3, INT, in, 3, INT, comm));
    TRACED(12, MPI_Neighbor_allgatherv(out, 3, INT, in, threes, places, INT, comm));
    TRACED(all, MPI_Neighbor_alltoall(out, 3, INT, in, 3, INT, comm));
    TRACED(all, MPI_Neighbor_alltoallv(out, threes, places, INT, in, threes, places, INT, comm));
    TRACED(all, MPI_Neighbor_alltoallw(out, threes, offsets, ints, in, threes, offsets, ints, comm));
    AWAITED(12, MPI_Ineighbor_allgather(out, 3, INT, in, 3, INT, comm, r));
    AWAITED(12, MPI_Ineighbor_allgatherv(out, 3, INT, in, threes, places, INT, comm, r));
    AWAITED(all, MPI_Ineighbor_alltoall(out, 3, INT, in, 3, INT, comm, r));
    AWAITED(all, MPI_Ineighbor_alltoallv(out, threes, places, INT, in, threes, places, INT, comm, r));
    AWAITED(all, MPI_Ineighbor_alltoallw(out, threes, offsets, ints, in, threes, offsets, ints, comm, r));
    TRACED(0, MPI_Comm_free(&comm));
}

void neighbours(void)
{
    static const int size = RANKS, yes = 1, ends[RANKS] = {3, 4, 5, 6}, star[] = {1, 2, 3, 0, 0, 0};
    int from = PREVIOUS, to = NEXT, me = world_rank();
    MPI_Info none = MPI_INFO_NULL;
    MPI_Comm comm, part;
    TRACED(0, MPI_Cart_create(WORLD, 1, &size, &yes, 0, &comm));
    TRACED(0, MPI_Cart_sub(comm, &yes, &part));
    TRACED(0, MPI_Comm_free(&part));
    exchange(comm, 2);
    TRACED(0, MPI_Graph_create(WORLD, RANKS, ends, star, 0, &comm));
    exchange(comm, ME == 0 ? 3 : 1);
    TRACED(0, MPI_Dist_graph_create_adjacent(WORLD, 1, &from, &yes, 1, &to, &yes, none, 0, &comm));
    exchange(comm, 1);
    TRACED(0, MPI_Dist_graph_create(WORLD, 1, &me, &yes, &to, &yes, none, 0, &comm));
    TRACED(0, MPI_Comm_free(&comm));
}
