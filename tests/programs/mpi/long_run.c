/* Two ranks plant a wait before and after a long stretch, of which the record may lack parts. Every message
   has the same tag, so the last is matched only if all before it were counted. */
#include <string.h>
#include <unistd.h>

#include "truth.h"

#define ROUNDS 100

WORK(first_work)
WORK(last_work_of_all)

static int rank, value;

static NOINLINE void first(void)
{
    if (rank == 1) {
        first_work(DELAY);
        ARRIVES(SENDS(0, 4, MPI_Send(&value, 1, MPI_INT, 0, 0, WORLD)));
    } else
        WAITS(TRACED(4, MPI_Recv(&value, 1, MPI_INT, 1, 0, WORLD, MPI_STATUS_IGNORE)));
}

static NOINLINE void last(void)
{
    if (rank == 1) {
        last_work_of_all(DELAY);
        ARRIVES(SENDS(0, 4, MPI_Send(&value, 1, MPI_INT, 0, 0, WORLD)));
    } else
        WAITS(TRACED(4, MPI_Recv(&value, 1, MPI_INT, 1, 0, WORLD, MPI_STATUS_IGNORE)));
}

static NOINLINE void last_barrier(void)
{
    if (rank == 0) {
        last_work_of_all(DELAY);
        ARRIVES(TRACED(0, MPI_Barrier(WORLD)));
    } else
        WAITS(TRACED(0, MPI_Barrier(WORLD)));
}

static NOINLINE void pass_one(void)
{
    if (rank == 1)
        SENDS(0, 4, MPI_Send(&value, 1, MPI_INT, 0, 0, WORLD));
    else
        TRACED(4, MPI_Recv(&value, 1, MPI_INT, 1, 0, WORLD, MPI_STATUS_IGNORE));
}

/* Fills the record without needing the other rank to have a core. */
static NOINLINE void talk_to_self(int times)
{
    char out[8] = "", in[8];
    for (int i = 0; i < times; i++)
        MPI_Sendrecv(out, 8, MPI_BYTE, rank, 1, in, 8, MPI_BYTE, rank, 1, WORLD, MPI_STATUS_IGNORE);
    note_calls(__FILE__, __LINE__ - 1, __func__, "MPI_Sendrecv()", times, 8L * times);
    note_messages(rank, 8, times);
}

int main(int count, char **arguments)
{
    const char *mode = count > 1 ? arguments[1] : "";
    TRACED(0, MPI_Init(NULL, NULL));
    rank = world_rank();
    TRACED(0, MPI_Barrier(WORLD));
    first();
    for (int round = 0; round < ROUNDS; round++) {
        /* The ranks miss different numbers of messages and barriers. */
        if (strcmp(mode, "pause") == 0 && round == 10 + 20 * rank)
            MPI_Pcontrol(0);
        if (strcmp(mode, "pause") == 0 && round == 50 + 30 * rank)
            MPI_Pcontrol(1);
        if (strcmp(mode, "slow") == 0)
            usleep(UNIT / 10);
        talk_to_self(strcmp(mode, "dense") == 0 ? 1500 + 1000 * rank : 1);
        pass_one();
        if (round % 10 == 5)
            TRACED(0, MPI_Barrier(WORLD));
    }
    TRACED(0, MPI_Barrier(WORLD));
    last();
    TRACED(0, MPI_Barrier(WORLD));
    last_barrier();
    TRACED(0, MPI_Finalize());
    return 0;
}
