/* Blocking and non-blocking collectives. Arguments that MPI ignores are null, and must not be looked at. */
#include "parts.h"

#define ROOT 2
#define NO_TYPE MPI_DATATYPE_NULL

static const int counts[RANKS] = {1, 2, 3, 4}, places[RANKS] = {0, 40, 80, 120};
static const MPI_Datatype types[RANKS] = {MPI_CHAR, MPI_SHORT, INT, MPI_DOUBLE};
static int mine, each_mine[RANKS];
static MPI_Datatype my_types[RANKS];
static long own; /* the bytes of `mine` ints */

static NOINLINE void blocking(void)
{
    TRACED(0, MPI_Barrier(WORLD));
    TRACED(20, MPI_Bcast(in, 5, INT, ROOT, WORLD));
    TRACED(24, MPI_Reduce(out, in, 6, INT, MPI_SUM, ROOT, WORLD));
    TRACED(28, MPI_Allreduce(out, in, 7, INT, MPI_SUM, WORLD));
    TRACED(32, MPI_Scan(out, in, 8, INT, MPI_SUM, WORLD));
    TRACED(36, MPI_Exscan(out, in, 9, INT, MPI_SUM, WORLD));
    TRACED(12, MPI_Gather(out, 3, INT, in, 3, INT, ROOT, WORLD));
    TRACED(own, MPI_Gatherv(out, mine, INT, in, counts, places, INT, ROOT, WORLD));
    TRACED(12, MPI_Allgather(out, 3, INT, in, 3, INT, WORLD));
    TRACED(own, MPI_Allgatherv(out, mine, INT, in, counts, places, INT, WORLD));
    TRACED(ME == ROOT ? 48 : 12, MPI_Scatter(out, 3, INT, in, 3, INT, ROOT, WORLD));
    TRACED(ME == ROOT ? 40 : own, MPI_Scatterv(out, counts, places, INT, in, mine, INT, ROOT, WORLD));
    TRACED(48, MPI_Alltoall(out, 3, INT, in, 3, INT, WORLD));
    TRACED(40, MPI_Alltoallv(out, counts, places, INT, in, each_mine, places, INT, WORLD));
    TRACED(49, MPI_Alltoallw(out, counts, places, types, in, each_mine, places, my_types, WORLD));
    TRACED(40, MPI_Reduce_scatter(out, in, counts, INT, MPI_SUM, WORLD));
    TRACED(80, MPI_Reduce_scatter_block(out, in, 5, INT, MPI_SUM, WORLD));
}

static NOINLINE void non_blocking(void)
{
    MPI_Request *r = &request;
    AWAITED(0, MPI_Ibarrier(WORLD, r));
    AWAITED(20, MPI_Ibcast(in, 5, INT, ROOT, WORLD, r));
    AWAITED(24, MPI_Ireduce(out, in, 6, INT, MPI_SUM, ROOT, WORLD, r));
    AWAITED(28, MPI_Iallreduce(out, in, 7, INT, MPI_SUM, WORLD, r));
    AWAITED(32, MPI_Iscan(out, in, 8, INT, MPI_SUM, WORLD, r));
    AWAITED(36, MPI_Iexscan(out, in, 9, INT, MPI_SUM, WORLD, r));
    AWAITED(12, MPI_Igather(out, 3, INT, in, 3, INT, ROOT, WORLD, r));
    AWAITED(own, MPI_Igatherv(out, mine, INT, in, counts, places, INT, ROOT, WORLD, r));
    AWAITED(12, MPI_Iallgather(out, 3, INT, in, 3, INT, WORLD, r));
    AWAITED(own, MPI_Iallgatherv(out, mine, INT, in, counts, places, INT, WORLD, r));
    AWAITED(ME == ROOT ? 48 : 12, MPI_Iscatter(out, 3, INT, in, 3, INT, ROOT, WORLD, r));
    AWAITED(ME == ROOT ? 40 : own, MPI_Iscatterv(out, counts, places, INT, in, mine, INT, ROOT, WORLD, r));
    AWAITED(48, MPI_Ialltoall(out, 3, INT, in, 3, INT, WORLD, r));
    AWAITED(40, MPI_Ialltoallv(out, counts, places, INT, in, each_mine, places, INT, WORLD, r));
    AWAITED(49, MPI_Ialltoallw(out, counts, places, types, in, each_mine, places, my_types, WORLD, r));
    AWAITED(40, MPI_Ireduce_scatter(out, in, counts, INT, MPI_SUM, WORLD, r));
    AWAITED(80, MPI_Ireduce_scatter_block(out, in, 5, INT, MPI_SUM, WORLD, r));
}

static NOINLINE void in_place(void)
{
    static const int twos[RANKS] = {2, 2, 2, 2};
    static const MPI_Datatype ints[RANKS] = {INT, INT, INT, INT};
    TRACED(28, MPI_Allreduce(MPI_IN_PLACE, in, 7, INT, MPI_SUM, WORLD));
    TRACED(12, MPI_Allgather(MPI_IN_PLACE, 0, NO_TYPE, in, 3, INT, WORLD));
    TRACED(own, MPI_Allgatherv(MPI_IN_PLACE, 0, NO_TYPE, in, counts, places, INT, WORLD));
    TRACED(48, MPI_Alltoall(MPI_IN_PLACE, 0, NO_TYPE, in, 3, INT, WORLD));
    TRACED(32, MPI_Alltoallv(MPI_IN_PLACE, NULL, NULL, NO_TYPE, in, twos, places, INT, WORLD));
    TRACED(32, MPI_Alltoallw(MPI_IN_PLACE, NULL, NULL, NULL, in, twos, places, ints, WORLD));
    if (ME == ROOT) {
        TRACED(24, MPI_Reduce(MPI_IN_PLACE, in, 6, INT, MPI_SUM, ROOT, WORLD));
        TRACED(12, MPI_Gather(MPI_IN_PLACE, 0, NO_TYPE, in, 3, INT, ROOT, WORLD));
        TRACED(own, MPI_Gatherv(MPI_IN_PLACE, 0, NO_TYPE, in, counts, places, INT, ROOT, WORLD));
        TRACED(48, MPI_Scatter(out, 3, INT, MPI_IN_PLACE, 0, NO_TYPE, ROOT, WORLD));
        TRACED(40, MPI_Scatterv(out, counts, places, INT, MPI_IN_PLACE, 0, NO_TYPE, ROOT, WORLD));
    } else {
        TRACED(24, MPI_Reduce(out, NULL, 6, INT, MPI_SUM, ROOT, WORLD));
        TRACED(12, MPI_Gather(out, 3, INT, NULL, 0, NO_TYPE, ROOT, WORLD));
        TRACED(own, MPI_Gatherv(out, mine, INT, NULL, NULL, NULL, NO_TYPE, ROOT, WORLD));
        TRACED(12, MPI_Scatter(NULL, 0, NO_TYPE, in, 3, INT, ROOT, WORLD));
        TRACED(own, MPI_Scatterv(NULL, NULL, NULL, NO_TYPE, in, mine, INT, ROOT, WORLD));
    }
}

void collectives(void)
{
    mine = counts[ME];
    own = 4L * mine;
    for (int i = 0; i < RANKS; i++) {
        each_mine[i] = mine;
        my_types[i] = types[ME];
    }
    blocking();
    non_blocking();
    in_place();
}
