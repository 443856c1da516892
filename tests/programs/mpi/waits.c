/* Plants each kind of wait on three ranks. Arguments name the cases to run; the default is all. */
#include <string.h>
#include <unistd.h>

#include "truth.h"

#define LARGE (1 << 22)
#define IGNORE MPI_STATUS_IGNORE

WORK(before_sending)
WORK(before_receiving)
WORK(before_joining)
WORK(other_work)

static int rank, value, result, done;
static MPI_Request request;
/* In `rotated`, world ranks 0, 1, 2 are 1, 2, 0. `across` has world rank 0 on one side, and 2, 1 on the
 * other. */
static MPI_Comm rotated, across;

/* Macros, so that the case's own name is noted. */
#define SEND_LATE(sender, receiver, comm)                         \
    if (rank == (sender)) {                                       \
        before_sending(DELAY);                                    \
        ARRIVES(MPI_Send(&value, 1, MPI_INT, receiver, 0, comm)); \
    }
#define JOIN_LATE(late, call)  \
    if (rank == (late)) {      \
        before_joining(DELAY); \
        ARRIVES(call);         \
    } else                     \
        WAITS(call)

static NOINLINE void receive(void)
{
    SEND_LATE(1, 0, WORLD)
    if (rank == 0)
        WAITS(MPI_Recv(&value, 1, MPI_INT, 1, 0, WORLD, IGNORE));
}

static NOINLINE void wildcard(void)
{
    SEND_LATE(2, 0, WORLD)
    if (rank == 0)
        WAITS(MPI_Recv(&value, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, IGNORE));
}

static NOINLINE void probe(void)
{
    SEND_LATE(2, 1, WORLD)
    if (rank == 1) {
        WAITS(MPI_Probe(MPI_ANY_SOURCE, 0, WORLD, IGNORE));
        MPI_Recv(&value, 1, MPI_INT, 2, 0, WORLD, IGNORE);
    }
}

/* The later of two senders is to blame. */
static NOINLINE void wait_for_all(void)
{
    MPI_Request both[2];
    SEND_LATE(1, 0, WORLD)
    if (rank == 2)
        MPI_Send(&value, 1, MPI_INT, 0, 0, WORLD);
    if (rank == 0) {
        MPI_Irecv(&value, 1, MPI_INT, 1, 0, WORLD, &both[0]);
        MPI_Irecv(&result, 1, MPI_INT, 2, 0, WORLD, &both[1]);
        WAITS(MPI_Waitall(2, both, MPI_STATUSES_IGNORE));
    }
}

/* The message that is received first was sent second. */
static NOINLINE void overtaken(void)
{
    if (rank == 1)
        MPI_Send(&value, 1, MPI_INT, 0, 0, WORLD);
    SEND_LATE(1, 1, rotated)
    if (rank == 0) {
        WAITS(MPI_Recv(&value, 1, MPI_INT, 2, 0, rotated, IGNORE));
        MPI_Recv(&value, 1, MPI_INT, 1, 0, WORLD, IGNORE);
    }
}

static NOINLINE void intercommunicator(void)
{
    SEND_LATE(2, 0, across)
    if (rank == 0) {
        MPI_Irecv(&value, 1, MPI_INT, MPI_ANY_SOURCE, 0, across, &request);
        WAITS(MPI_Wait(&request, IGNORE));
    }
}

/* Only the second use of the request waits. */
static NOINLINE void persistent(void)
{
    if (rank == 0)
        MPI_Send(&value, 1, MPI_INT, 2, 0, WORLD);
    SEND_LATE(0, 2, WORLD)
    if (rank == 2) {
        MPI_Recv_init(&value, 1, MPI_INT, 0, 0, WORLD, &request);
        MPI_Start(&request);
        MPI_Wait(&request, IGNORE);
        MPI_Start(&request);
        WAITS(MPI_Wait(&request, IGNORE));
        MPI_Request_free(&request);
    }
}

static NOINLINE void tight_polls(void)
{
    SEND_LATE(1, 0, WORLD)
    if (rank == 0) {
        MPI_Irecv(&value, 1, MPI_INT, 1, 0, WORLD, &request);
        WAITS(POLL(done, MPI_Test(&request, &done, IGNORE)));
    }
}

static NOINLINE void sleepy_polls(void)
{
    SEND_LATE(1, 0, WORLD)
    if (rank == 0) {
        WAITS(POLL(done || usleep(1000), MPI_Iprobe(1, 0, WORLD, &done, IGNORE)));
        MPI_Recv(&value, 1, MPI_INT, 1, 0, WORLD, IGNORE);
    }
}

static NOINLINE void working_polls(void)
{
    SEND_LATE(1, 0, WORLD)
    if (rank == 0) {
        MPI_Irecv(&value, 1, MPI_INT, 1, 0, WORLD, &request);
        WAITS(POLL((other_work(200), done), MPI_Test(&request, &done, IGNORE)));
    }
}

static NOINLINE void synchronous_send(void)
{
    if (rank == 1)
        WAITS(MPI_Ssend(&value, 1, MPI_INT, 0, 0, WORLD));
    if (rank == 0) {
        before_receiving(DELAY);
        ARRIVES(MPI_Recv(&value, 1, MPI_INT, 1, 0, WORLD, IGNORE));
    }
}

static NOINLINE void large_send(void)
{
    static char large[LARGE];
    if (rank == 0)
        WAITS(MPI_Send(large, LARGE, MPI_BYTE, 0, 0, rotated));
    if (rank == 2) {
        before_receiving(DELAY);
        ARRIVES(MPI_Irecv(large, LARGE, MPI_BYTE, 1, 0, rotated, &request));
        MPI_Wait(&request, IGNORE);
    }
}

static NOINLINE void awaited_send(void)
{
    if (rank == 2) {
        MPI_Issend(&value, 1, MPI_INT, 1, 0, WORLD, &request);
        WAITS(MPI_Wait(&request, IGNORE));
    }
    if (rank == 1) {
        before_receiving(DELAY);
        ARRIVES(MPI_Recv(&value, 1, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, IGNORE));
    }
}

static NOINLINE void eager_send(void)
{
    if (rank == 1)
        WAITS(MPI_Send(&value, 1, MPI_INT, 0, 0, WORLD));
    if (rank == 0) {
        before_receiving(DELAY);
        ARRIVES(MPI_Recv(&value, 1, MPI_INT, 1, 0, WORLD, IGNORE));
    }
}

static NOINLINE void barrier(void)
{
    JOIN_LATE(1, MPI_Barrier(WORLD));
}

static NOINLINE void reordered_allreduce(void)
{
    JOIN_LATE(2, MPI_Allreduce(&value, &result, 1, MPI_INT, MPI_SUM, rotated));
}

static NOINLINE void late_root(void)
{
    JOIN_LATE(1, MPI_Bcast(&value, 1, MPI_INT, 2, rotated));
}

static NOINLINE void early_root(void)
{
    JOIN_LATE(2, MPI_Reduce(&value, &result, 1, MPI_INT, MPI_SUM, 0, WORLD));
}

static NOINLINE void barrier_across(void)
{
    JOIN_LATE(1, MPI_Barrier(across));
}

static NOINLINE void awaited_allreduce(void)
{
    if (rank == 0) {
        before_joining(DELAY);
        ARRIVES(MPI_Iallreduce(&value, &result, 1, MPI_INT, MPI_SUM, WORLD, &request));
        MPI_Wait(&request, IGNORE);
    } else {
        MPI_Iallreduce(&value, &result, 1, MPI_INT, MPI_SUM, WORLD, &request);
        WAITS(MPI_Wait(&request, IGNORE));
    }
}

#define RUN(name)                              \
    if (count == 1 || named(arguments, #name)) \
    MPI_Barrier(WORLD), name()

static int named(char **arguments, const char *name)
{
    while (*++arguments)
        if (strcmp(*arguments, name) == 0)
            return 1;
    return 0;
}

int main(int count, char **arguments)
{
    MPI_Comm side;
    MPI_Init(NULL, NULL);
    rank = world_rank();
    MPI_Comm_split(WORLD, 0, (rank + 1) % 3, &rotated);
    MPI_Comm_split(WORLD, rank > 0, -rank, &side);
    MPI_Intercomm_create(side, 0, WORLD, rank ? 0 : 2, 1, &across);
    RUN(receive);
    RUN(wildcard);
    RUN(probe);
    RUN(wait_for_all);
    RUN(overtaken);
    RUN(intercommunicator);
    RUN(persistent);
    RUN(tight_polls);
    RUN(sleepy_polls);
    RUN(working_polls);
    RUN(synchronous_send);
    RUN(large_send);
    RUN(awaited_send);
    RUN(eager_send);
    RUN(barrier);
    RUN(reordered_allreduce);
    RUN(late_root);
    RUN(early_root);
    RUN(barrier_across);
    RUN(awaited_allreduce);
    MPI_Finalize();
    return 0;
}
