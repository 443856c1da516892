/* Starts a second world, and talks to it. */
#include "truth.h"

int main(int count, char **arguments)
{
    MPI_Comm link, merged;
    int value = 42;
    MPI_Init(&count, &arguments);
    MPI_Comm_get_parent(&link);
    int child = link != MPI_COMM_NULL;
    if (child)
        MPI_Send(&value, 1, MPI_INT, 0, 0, link);
    else {
        MPI_Comm_spawn(arguments[0], MPI_ARGV_NULL, 1, MPI_INFO_NULL, 0, WORLD, &link, MPI_ERRCODES_IGNORE);
        MPI_Recv(&value, 1, MPI_INT, MPI_ANY_SOURCE, 0, link, MPI_STATUS_IGNORE);
    }
    MPI_Intercomm_merge(link, child, &merged);
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, merged);
    MPI_Comm_free(&merged);
    MPI_Comm_disconnect(&link);
    if (!child)
        printf("sum %d\n", value);
    MPI_Finalize();
    return 0;
}
