/* Two ranks use more threads, communicators, tags and requests than a fixed table would hold. */
#include <pthread.h>

#include "truth.h"

#define THREADS 4
#define BATCH 100
#define TAGS 110000
#define REQUESTS 5000

static int rank, other;

/* In batches, since ranks that share a core take a whole time slice to answer. */
static void exchange(MPI_Comm comm, int peer, int count, int first_tag, int tag_step)
{
    MPI_Request *requests = calloc(2L * count, sizeof(MPI_Request));
    int *values = calloc(2L * count, sizeof *values);
    for (int i = 0; i < count; i++)
        MPI_Irecv(&values[i], 1, MPI_INT, peer, first_tag + i * tag_step, comm, &requests[i]);
    for (int i = 0; i < count; i++) {
        values[count + i] = i;
        MPI_Isend(&values[count + i], 1, MPI_INT, peer, first_tag + i * tag_step, comm, &requests[count + i]);
    }
    MPI_Waitall(2 * count, requests, MPI_STATUSES_IGNORE);
    for (int i = 0; i < count; i++)
        CHECK(values[i] == i);
    free(requests);
    free(values);
}

static void *chatter(void *tag)
{
    for (int i = 0; i < 10; i++)
        exchange(WORLD, other, BATCH, (int)(long)tag, 0);
    return NULL;
}

static void *complete(void *request)
{
    MPI_Wait(request, MPI_STATUS_IGNORE);
    return NULL;
}

static void threads(void)
{
    pthread_t ids[THREADS];
    MPI_Request request;
    int value;
    for (long i = 0; i < THREADS; i++)
        pthread_create(&ids[i], NULL, chatter, (void *)i);
    for (int i = 0; i < THREADS; i++)
        pthread_join(ids[i], NULL);
    MPI_Irecv(&value, 1, MPI_INT, other, 0, WORLD, &request);
    pthread_create(&ids[0], NULL, complete, &request);
    MPI_Send(&rank, 1, MPI_INT, other, 0, WORLD);
    pthread_join(ids[0], NULL);
    CHECK(value == other);
    note_messages(other, 4, THREADS * 10 * BATCH + 1);
}

/* More in all than MPICH can have at once, so none may be kept alive. */
static void communicators(void)
{
    MPI_Comm comms[BATCH];
    for (int round = 0; round < 50; round++) {
        for (int i = 0; i < BATCH; i++)
            MPI_Comm_dup(MPI_COMM_SELF, &comms[i]);
        for (int i = 0; i < BATCH; i++) {
            exchange(comms[i], 0, 1, 0, 0);
            MPI_Comm_free(&comms[i]);
        }
    }
    note_messages(rank, 4, 50L * BATCH);
}

static void tags(void)
{
    for (int tag = 0; tag < TAGS; tag += BATCH)
        exchange(WORLD, rank, BATCH, tag, 1);
    note_messages(rank, 4, TAGS);
    exchange(WORLD, other, REQUESTS, TAGS, 1);
    note_messages(other, 4, REQUESTS);
}

int main(void)
{
    int provided;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &provided);
    CHECK(provided == MPI_THREAD_MULTIPLE);
    rank = world_rank();
    other = 1 - rank;
    threads();
    communicators();
    tags();
    MPI_Finalize();
    if (rank == 0)
        puts("done");
    return 0;
}
