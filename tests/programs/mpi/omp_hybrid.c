/* Three ranks of two threads plant uneven CPU time, an imbalance, and a wait of a second thread. */
#include <lockstep.h>
#include <omp.h>

#include "truth.h"

WORK(before_sending)
WORK(heavy_work)

static NOINLINE void uneven_ranks(void)
{
    static const long units[] = {2, 3, 1};
    lockstep_region_begin("uneven");
    hot_work(units[world_rank()] * UNIT);
    lockstep_region_end("uneven");
}

static NOINLINE void uneven_threads(void)
{
#pragma omp parallel num_threads(2) /* uneven region */
    if (omp_get_thread_num() == 1 && world_rank() == 2)
        heavy_work(2 * UNIT);
    NO_TAIL_CALL();
}

static NOINLINE void second_thread(void)
{
    int value = 0;
    if (world_rank() == 2) {
        before_sending(DELAY);
        ARRIVES(MPI_Send(&value, 1, MPI_INT, 1, 0, WORLD));
    }
    if (world_rank() == 1)
        WAITS(MPI_Recv(&value, 1, MPI_INT, 2, 0, WORLD, MPI_STATUS_IGNORE));
}

int main(void)
{
    int provided;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &provided);
    CHECK(provided == MPI_THREAD_MULTIPLE);
    uneven_ranks();
    MPI_Barrier(WORLD);
    uneven_threads();
    MPI_Barrier(WORLD);
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num() == 1)
        second_thread();
    MPI_Finalize();
    return 0;
}
