/* Every mode of sending, and every way to receive. */
#include "parts.h"

#define LARGE (1 << 20)

static NOINLINE void modes(void)
{
    static char attached[10000];
    static int places[8][ROOM];
    MPI_Request posted[8];
    MPI_Buffer_attach(attached, sizeof attached);
    for (int tag = 0; tag < 8; tag++)
        TRACED(4L * (tag + 1), MPI_Irecv(places[tag], ROOM, INT, PREVIOUS, tag, WORLD, &posted[tag]));
    TRACED(0, MPI_Barrier(WORLD));
    SENDS(NEXT, 4, MPI_Send(out, 1, INT, NEXT, 0, WORLD));
    SENDS(NEXT, 8, MPI_Ssend(out, 2, INT, NEXT, 1, WORLD));
    SENDS(NEXT, 12, MPI_Bsend(out, 3, INT, NEXT, 2, WORLD));
    SENDS(NEXT, 16, MPI_Rsend(out, 4, INT, NEXT, 3, WORLD));
    AWAITED(20, MPI_Isend(out, 5, INT, NEXT, 4, WORLD, &request));
    AWAITED(24, MPI_Issend(out, 6, INT, NEXT, 5, WORLD, &request));
    AWAITED(28, MPI_Ibsend(out, 7, INT, NEXT, 6, WORLD, &request));
    AWAITED(32, MPI_Irsend(out, 8, INT, NEXT, 7, WORLD, &request));
    for (long bytes = 20; bytes <= 32; bytes += 4)
        note_messages(NEXT, bytes, 1);
    TRACED(0, MPI_Waitall(8, posted, MPI_STATUSES_IGNORE));
}

/* At the edges of the histogram's bins, and beyond what is sent eagerly. */
static NOINLINE void sizes(void)
{
    static char large[LARGE];
    static const int lengths[] = {0, 1, 2, 3, 4, 7, 8, 1023, 1024, LARGE - 1, LARGE};
    for (unsigned i = 0; i < sizeof lengths / sizeof *lengths; i++) {
        if (ME == 3)
            SENDS(1, lengths[i], MPI_Send(large, lengths[i], MPI_BYTE, 1, 0, WORLD));
        if (ME == 1)
            TRACED(lengths[i], MPI_Recv(large, LARGE, MPI_BYTE, 3, 0, WORLD, IGNORE));
    }
}

static NOINLINE void wildcards(void)
{
    MPI_Status status;
    int count;
    TRACED(0, MPI_Barrier(WORLD));
    for (int sender = 1; sender < RANKS; sender++) {
        long bytes = 40L * sender;
        for (int tag = 0; tag < 3 && ME == sender; tag++)
            SENDS(0, bytes, MPI_Send(out, 10 * sender, INT, 0, 20 + tag, WORLD));
        if (ME == 0) {
            TRACED(bytes, MPI_Recv(in, ROOM, INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, IGNORE));
            AWAITED(bytes, MPI_Irecv(in, ROOM, INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &request));
            TRACED(bytes, MPI_Recv(in, ROOM, INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &status));
            MPI_Get_count(&status, INT, &count);
            CHECK(status.MPI_SOURCE == sender && status.MPI_TAG == 22 && count == 10 * sender);
        }
        TRACED(0, MPI_Barrier(WORLD));
    }
}

static NOINLINE void exchanges(void)
{
    int mine = world_rank() + 1;
    SENDS(NEXT, 4L * mine, MPI_Sendrecv(out, mine, INT, NEXT, 1, in, ROOM, INT, PREVIOUS, 1, WORLD, IGNORE));
    SENDS(NEXT, 36, MPI_Sendrecv_replace(in, 9, INT, NEXT, 2, MPI_ANY_SOURCE, 2, WORLD, IGNORE));
    SENDS(ME, 44, MPI_Sendrecv(out, 11, INT, 0, 3, in, ROOM, INT, 0, 3, MPI_COMM_SELF, IGNORE));
}

static NOINLINE void nobody(void)
{
    const int none = MPI_PROC_NULL;
    MPI_Message message;
    TRACED(0, MPI_Send(out, 5, INT, none, 0, WORLD));
    TRACED(0, MPI_Recv(in, 5, INT, none, 0, WORLD, IGNORE));
    AWAITED(0, MPI_Isend(out, 5, INT, none, 0, WORLD, &request));
    AWAITED(0, MPI_Irecv(in, 5, INT, none, 0, WORLD, &request));
    TRACED(0, MPI_Sendrecv(out, 5, INT, none, 0, in, 5, INT, none, 0, WORLD, IGNORE));
    TRACED(0, MPI_Mprobe(none, 0, WORLD, &message, IGNORE));
    TRACED(0, MPI_Mrecv(in, 5, INT, &message, IGNORE));
}

/* Each type is freed while in use, and the next is likely to get its handle. */
static NOINLINE void derived_types(void)
{
    for (int blocks = 2; blocks < 6; blocks++) {
        MPI_Datatype strided;
        MPI_Type_vector(blocks, 3, 10, INT, &strided);
        MPI_Type_commit(&strided);
        TRACED(24L * blocks, MPI_Irecv(in, 5, strided, PREVIOUS, 4, WORLD, &request));
        SENDS(NEXT, 24L * blocks, MPI_Send(out, 2, strided, NEXT, 4, WORLD));
        MPI_Type_free(&strided);
        TRACED(0, MPI_Wait(&request, IGNORE));
    }
}

static NOINLINE void probes(void)
{
    MPI_Message first, second;
    int found;
    for (int count = 1; count <= 4; count++)
        SENDS(NEXT, 4L * count, MPI_Send(out, count, INT, NEXT, 5, WORLD));
    TRACED(0, MPI_Probe(MPI_ANY_SOURCE, 5, WORLD, IGNORE));
    TRACED(4, MPI_Recv(in, ROOM, INT, PREVIOUS, 5, WORLD, IGNORE));
    POLL(found, MPI_Iprobe(PREVIOUS, 5, WORLD, &found, IGNORE));
    TRACED(8, MPI_Recv(in, ROOM, INT, PREVIOUS, 5, WORLD, IGNORE));
    TRACED(0, MPI_Mprobe(MPI_ANY_SOURCE, 5, WORLD, &first, IGNORE));
    POLL(found, MPI_Improbe(MPI_ANY_SOURCE, 5, WORLD, &found, &second, IGNORE));
    AWAITED(16, MPI_Imrecv(in, ROOM, INT, &second, &request));
    TRACED(12, MPI_Mrecv(in, ROOM, INT, &first, IGNORE));
}

void point_to_point(void)
{
    modes();
    sizes();
    wildcards();
    exchanges();
    nobody();
    derived_types();
    probes();
}
