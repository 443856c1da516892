/* Makes every kind of traced call on four ranks. */
#include "calls/parts.h"

int main(int count, char **arguments)
{
    int size;
    TRACED(0, MPI_Init(&count, &arguments));
    MPI_Comm_size(WORLD, &size);
    CHECK(size == RANKS && MPI_Wtime() >= 0);
    point_to_point();
    requests();
    collectives();
    neighbours();
    communicators();
    one_sided();
    files();
    version_4();
    TRACED(0, MPI_Finalize());
    return 0;
}
