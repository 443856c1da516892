/* Throws exceptions from an error handler, through the MPI call that failed. */
#define OMPI_SKIP_MPICXX
#define MPICH_SKIP_MPICXX
#include <mpi.h>

#include <cstdio>
#include <stdexcept>

static void throw_error(MPI_Comm *, int *, ...)
{
    throw std::runtime_error("MPI failed");
}

int main()
{
    MPI_Errhandler handler;
    int rank, caught = 0;
    MPI_Init(nullptr, nullptr);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_create_errhandler(throw_error, &handler);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
    for (int i = 0; i < 100; i++) {
        try {
            MPI_Send(&i, 1, MPI_INT, 99, 0, MPI_COMM_WORLD);
        } catch (const std::runtime_error &) {
            caught++;
        }
    }
    MPI_Barrier(MPI_COMM_WORLD); /* follows the exceptions */
    if (rank == 0)
        std::printf("caught %d\n", caught);
    MPI_Finalize();
    return 0;
}
