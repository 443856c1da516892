/* Passes a token once round any number of ranks. The exit code is the argument. */
#include "truth.h"

int main(int count, char **arguments)
{
    int size, token = 0;
    TRACED(0, MPI_Init(NULL, NULL));
    MPI_Comm_size(WORLD, &size);
    int rank = world_rank(), next = (rank + 1) % size;
    if (rank > 0)
        TRACED(4, MPI_Recv(&token, 1, MPI_INT, rank - 1, 0, WORLD, MPI_STATUS_IGNORE));
    token++;
    SENDS(next, 4, MPI_Send(&token, 1, MPI_INT, next, 0, WORLD));
    if (rank == 0) {
        TRACED(4, MPI_Recv(&token, 1, MPI_INT, size - 1, 0, WORLD, MPI_STATUS_IGNORE));
        printf("token %d\n", token);
        fflush(stdout);
    }
    TRACED(0, MPI_Finalize());
    return count > 1 && rank == 0 ? atoi(arguments[1]) : 0;
}
