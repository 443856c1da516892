/* Every way to complete a request, and persistent ones. */
#include "parts.h"

#define IGNORE_ALL MPI_STATUSES_IGNORE

static MPI_Request several[4];

/* Two receives of different sizes and a send, with a null request among them. */
static NOINLINE void post(void)
{
    TRACED(12, MPI_Irecv(in, 100, INT, MPI_ANY_SOURCE, 30, WORLD, &several[0]));
    several[1] = MPI_REQUEST_NULL;
    TRACED(28, MPI_Irecv(in + 100, 100, INT, PREVIOUS, MPI_ANY_TAG, WORLD, &several[2]));
    SENDS(NEXT, 12, MPI_Isend(out, 3, INT, NEXT, 30, WORLD, &several[3]));
    SENDS(NEXT, 28, MPI_Send(out, 7, INT, NEXT, 31, WORLD));
}

static NOINLINE void completions(void)
{
    MPI_Status statuses[4];
    int done, index, indices[4];
    post();
    TRACED(0, MPI_Waitall(4, several, statuses));
    CHECK(statuses[0].MPI_SOURCE == PREVIOUS && statuses[2].MPI_TAG == 31);
    post();
    POLL(index == MPI_UNDEFINED, MPI_Waitany(4, several, &index, IGNORE));
    post();
    POLL(done == MPI_UNDEFINED, MPI_Waitsome(4, several, &done, indices, IGNORE_ALL));
    post();
    for (int i = 3; i >= 0; i--)
        POLL(done, MPI_Test(&several[i], &done, IGNORE));
    post();
    POLL(done, MPI_Testall(4, several, &done, IGNORE_ALL));
    post();
    POLL(done && index == MPI_UNDEFINED, MPI_Testany(4, several, &index, &done, IGNORE));
    post();
    POLL(done == MPI_UNDEFINED, MPI_Testsome(4, several, &done, indices, statuses));
}

static NOINLINE void abandoned(void)
{
    MPI_Status status;
    int cancelled;
    for (int ignored = 0; ignored < 2; ignored++) {
        TRACED(0, MPI_Irecv(in, 5, INT, PREVIOUS, 99, WORLD, &request));
        TRACED(0, MPI_Cancel(&request));
        TRACED(0, MPI_Wait(&request, ignored ? IGNORE : &status));
    }
    MPI_Test_cancelled(&status, &cancelled);
    CHECK(cancelled);
    SENDS(NEXT, 24, MPI_Isend(out, 6, INT, NEXT, 32, WORLD, &request));
    TRACED(0, MPI_Request_free(&request));
    TRACED(24, MPI_Recv(in, ROOM, INT, PREVIOUS, 32, WORLD, IGNORE));
}

static NOINLINE void persistent(void)
{
    int mine = world_rank() + 1;
    long sent = 4L * mine, received = 4L * (PREVIOUS + 1);
    TRACED(0, MPI_Recv_init(in, ROOM, INT, MPI_ANY_SOURCE, 33, WORLD, &several[0]));
    TRACED(0, MPI_Send_init(out, mine, INT, NEXT, 33, WORLD, &several[1]));
    TRACED(0, MPI_Ssend_init(out, mine, INT, NEXT, 33, WORLD, &several[2]));
    TRACED(0, MPI_Bsend_init(out, mine, INT, NEXT, 33, WORLD, &several[3]));
    for (int sender = 1; sender < 4; sender++) {
        TRACED(received, MPI_Start(&several[0]));
        SENDS(NEXT, sent, MPI_Start(&several[sender]));
        /* The inactive ones must not be counted again. */
        TRACED(0, MPI_Waitall(4, several, IGNORE_ALL));
    }
    SENDS(NEXT, sent, MPI_Startall(2, several));
    TRACED(0, MPI_Waitall(2, several, IGNORE_ALL));
    TRACED(received, MPI_Startall(1, several));
    SENDS(NEXT, sent, MPI_Startall(1, several + 1));
    TRACED(0, MPI_Waitall(2, several, IGNORE_ALL));
    TRACED(0, MPI_Wait(&several[0], IGNORE));
    for (int i = 0; i < 4; i++)
        TRACED(0, MPI_Request_free(&several[i]));
}

void requests(void)
{
    TRACED(0, MPI_Barrier(WORLD));
    completions();
    TRACED(0, MPI_Barrier(WORLD));
    abandoned();
    persistent();
}
