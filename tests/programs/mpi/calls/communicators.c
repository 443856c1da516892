/* Communicators whose ranks differ from the world's. */
#include "parts.h"

/* Exchanges a message with a peer, given both of its ranks, and frees the communicator meanwhile. */
static NOINLINE void greet(MPI_Comm comm, int peer, long in_world)
{
    TRACED(4 * (50 + in_world), MPI_Irecv(in, ROOM, INT, MPI_ANY_SOURCE, 0, comm, &request));
    SENDS(in_world, 4 * (50 + ME), MPI_Send(out, 50 + ME, INT, peer, 0, comm));
    TRACED(0, MPI_Comm_free(&comm));
    TRACED(0, MPI_Wait(&request, IGNORE));
}

static NOINLINE void constructors(void)
{
    MPI_Comm reversed, comm;
    MPI_Group world, group;
    int peer = RANKS - 1 - PARTNER;
    TRACED(0, MPI_Comm_split(WORLD, 0, RANKS - ME, &reversed));
    /* MPICH 4.0 crashes in MPI_Comm_create_group if the group is taken from `reversed`. */
    MPI_Comm_group(WORLD, &world);
    MPI_Group_incl(world, RANKS, (int[]){3, 2, 1, 0}, &group);
    TRACED(0, MPI_Comm_dup(reversed, &comm));
    greet(comm, peer, PARTNER);
    TRACED(0, MPI_Comm_dup_with_info(WORLD, MPI_INFO_NULL, &comm));
    greet(comm, PARTNER, PARTNER);
    AWAITED(0, MPI_Comm_idup(reversed, &comm, &request));
    greet(comm, peer, PARTNER);
    TRACED(0, MPI_Comm_create(WORLD, group, &comm));
    greet(comm, peer, PARTNER);
    TRACED(0, MPI_Comm_create_group(WORLD, group, 7, &comm));
    greet(comm, peer, PARTNER);
    TRACED(0, MPI_Comm_split_type(WORLD, MPI_COMM_TYPE_SHARED, RANKS - ME, MPI_INFO_NULL, &comm));
    greet(comm, peer, PARTNER);
    TRACED(0, MPI_Comm_split(WORLD, ME % 3 ? MPI_UNDEFINED : 0, 0, &comm));
    if (comm != MPI_COMM_NULL)
        greet(comm, ME == 0, 3 - ME);
    MPI_Group_free(&group);
    MPI_Group_free(&world);
    greet(reversed, peer, PARTNER);
}

/* One side is world ranks 2 and 0, the other 3 and 1. World rank 0 is the root. */
static NOINLINE void between_groups(void)
{
    MPI_Comm side, both, comm;
    int root = ME == 0 ? MPI_ROOT : ME == 2 ? MPI_PROC_NULL : 1, place = ME < 2;
    TRACED(0, MPI_Comm_split(WORLD, ME % 2, RANKS - ME, &side));
    TRACED(0, MPI_Intercomm_create(side, 0, WORLD, ME % 2 ? 2 : 3, 8, &both));
    TRACED(0, MPI_Barrier(both));
    TRACED(ME == 2 ? 0 : 20, MPI_Bcast(in, 5, INT, root, both));
    TRACED(ME == 2 ? 0 : 24, MPI_Reduce(out, in, 6, INT, MPI_SUM, root, both));
    TRACED(ME == 2 ? 0 : ME == 0 ? 24 : 12, MPI_Gather(out, 3, INT, in, 3, INT, root, both));
    TRACED(ME == 2 ? 0 : ME == 0 ? 24 : 12, MPI_Scatter(out, 3, INT, in, 3, INT, root, both));
    TRACED(28, MPI_Allreduce(out, in, 7, INT, MPI_SUM, both));
    TRACED(24, MPI_Alltoall(out, 3, INT, in, 3, INT, both));
    TRACED(0, MPI_Comm_dup(both, &comm));
    greet(comm, !place, 3 - ME);
    TRACED(0, MPI_Intercomm_merge(both, ME % 2, &comm));
    greet(comm, ME % 2 ? place : 2 + place, PARTNER);
    greet(both, place, PARTNER);
    greet(side, !place, ME ^ 2);
}

void communicators(void)
{
    constructors();
    between_groups();
}
