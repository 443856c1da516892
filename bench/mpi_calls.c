/* Prints the cost of the MPI operation that its argument names, and how many calls all ranks made. */
#include <mpi.h>
#include <string.h>

#include "timing.h"

enum { GO_ON, STOP };

static double out, in;
static MPI_Request never;
static long calls;

static void send_to_self(int count)
{
    for (int i = 0; i < count; i++)
        MPI_Sendrecv(&out, 1, MPI_DOUBLE, 0, 0, &in, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    calls += count;
}

/* A round trip counts as rank 0's two calls. */
static void ping(int count)
{
    for (int i = 0; i < count; i += 2) {
        MPI_Send(&out, 1, MPI_DOUBLE, 1, GO_ON, MPI_COMM_WORLD);
        MPI_Recv(&in, 1, MPI_DOUBLE, 1, GO_ON, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    calls += 2L * count;
}

static void pong(void)
{
    for (;;) {
        MPI_Status status;
        MPI_Recv(&in, 1, MPI_DOUBLE, 0, MPI_ANY_TAG, MPI_COMM_WORLD, &status);
        if (status.MPI_TAG == STOP)
            return;
        MPI_Send(&out, 1, MPI_DOUBLE, 0, GO_ON, MPI_COMM_WORLD);
    }
}

static void test_in_vain(int count)
{
    for (int i = 0, done; i < count; i++)
        MPI_Test(&never, &done, MPI_STATUS_IGNORE);
    calls += count;
}

static void exchange_with_self(int count)
{
    for (int i = 0; i < count; i++) {
        MPI_Request both[2];
        MPI_Irecv(&in, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, &both[0]);
        MPI_Isend(&out, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, &both[1]);
        MPI_Waitall(2, both, MPI_STATUSES_IGNORE);
    }
    calls += 3L * count;
}

int main(int count, char **arguments)
{
    const char *operation = count > 1 ? arguments[1] : "";
    int rank;
    MPI_Init(&count, &arguments);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 1)
        pong();
    else if (strcmp(operation, "sendrecv") == 0)
        print_cost(send_to_self, 1000);
    else if (strcmp(operation, "exchange") == 0)
        print_cost(exchange_with_self, 1000);
    else if (strcmp(operation, "ping-pong") == 0) {
        print_cost(ping, 200);
        MPI_Send(&out, 1, MPI_DOUBLE, 1, STOP, MPI_COMM_WORLD);
    } else if (strcmp(operation, "test") == 0) {
        MPI_Irecv(&in, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, &never);
        print_cost(test_in_vain, 1000);
        MPI_Send(&out, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD);
        MPI_Wait(&never, MPI_STATUS_IGNORE);
    }
    if (rank == 0)
        printf("calls: %ld\n", calls);
    MPI_Finalize();
    return 0;
}
