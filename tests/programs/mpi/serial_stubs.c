/* A stand-in for MPI in serial builds, with handles of its own. It tells what it was given. */
#include <stdio.h>

#include "serial_stubs.h"
#include "work.h"

#ifndef NAME
#define NAME "stubs"
#endif

int MPI_Init(int *count, char ***arguments)
{
    hot_work(40000);
    return puts(NAME " starts") < 0;
}

int MPI_Comm_rank(int comm, int *rank)
{
    *rank = 0;
    return printf(NAME " ranks %d\n", comm) < 0;
}

int MPI_Barrier(int comm)
{
    return printf(NAME " waits %d\n", comm) < 0;
}

int MPI_Recv(void *buffer, int count, int type, int sender, int tag, int comm, void *status)
{
    printf(NAME " receives %d %d %d %d %d %d\n", count, type, sender, tag, comm, status != NULL);
    return 17;
}

int MPI_Finalize(void)
{
    return puts(NAME " ends") < 0;
}
