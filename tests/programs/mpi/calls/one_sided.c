/* One-sided calls under each kind of synchronization. None is a message. */
#include "parts.h"

static MPI_Win window;

static NOINLINE void active_target(void)
{
    MPI_Group world, partner;
    int rank = PARTNER;
    TRACED(0, MPI_Win_fence(0, window));
    TRACED(20, MPI_Put(out, 5, INT, NEXT, 0, 5, INT, window));
    TRACED(24, MPI_Get(in, 6, INT, NEXT, 10, 6, INT, window));
    TRACED(28, MPI_Accumulate(out, 7, INT, NEXT, 20, 7, INT, MPI_SUM, window));
    TRACED(0, MPI_Win_fence(MPI_MODE_NOSUCCEED, window));
    MPI_Comm_group(WORLD, &world);
    MPI_Group_incl(world, 1, &rank, &partner);
    TRACED(0, MPI_Win_post(partner, 0, window));
    TRACED(0, MPI_Win_start(partner, 0, window));
    TRACED(8, MPI_Put(out, 2, INT, rank, 0, 2, INT, window));
    TRACED(0, MPI_Win_complete(window));
    TRACED(0, MPI_Win_wait(window));
    MPI_Group_free(&partner);
    MPI_Group_free(&world);
}

static NOINLINE void passive_target(void)
{
    TRACED(0, MPI_Win_lock(MPI_LOCK_SHARED, NEXT, 0, window));
    TRACED(12, MPI_Get_accumulate(out, 3, INT, in, 3, INT, NEXT, 0, 3, INT, MPI_SUM, window));
    TRACED(4, MPI_Fetch_and_op(out, in + 10, INT, NEXT, 10, MPI_SUM, window));
    TRACED(0, MPI_Win_flush(NEXT, window));
    TRACED(0, MPI_Win_unlock(NEXT, window));
    TRACED(0, MPI_Win_lock_all(0, window));
    AWAITED(20, MPI_Rput(out, 5, INT, NEXT, 20, 5, INT, window, &request));
    AWAITED(24, MPI_Rget(in, 6, INT, NEXT, 30, 6, INT, window, &request));
    AWAITED(28, MPI_Raccumulate(out, 7, INT, NEXT, 40, 7, INT, MPI_SUM, window, &request));
    TRACED(0, MPI_Win_flush_all(window));
    TRACED(0, MPI_Win_unlock_all(window));
}

void one_sided(void)
{
    int *base;
    TRACED(0, MPI_Win_allocate(sizeof in, sizeof *in, MPI_INFO_NULL, WORLD, &base, &window));
    active_target();
    TRACED(0, MPI_Barrier(WORLD));
    passive_target();
    TRACED(0, MPI_Win_free(&window));
}
