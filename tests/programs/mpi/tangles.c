/* Ways to put the numbers of messages and collective calls out of step. In each, rank 1 waits 0.2 s for rank
 * 0. */
#include <mpi.h>
#include <pthread.h>
#include <setjmp.h>
#include <unistd.h>

#include "work.h"

#define WORLD MPI_COMM_WORLD
#define IGNORE MPI_STATUS_IGNORE

static int rank, values[4];
static jmp_buf after_error;

/* The sleep is a tail call. */
static NOINLINE void dawdle(void)
{
    usleep(200000);
}

static void send_twice(int tag)
{
    MPI_Send(values, 1, MPI_INT, 1, tag, WORLD);
    dawdle();
    MPI_Send(values, 1, MPI_INT, 1, tag, WORLD);
}

static void wildcard_ends_last(void)
{
    MPI_Request first;
    MPI_Irecv(values, 1, MPI_INT, MPI_ANY_SOURCE, 1, WORLD, &first);
    MPI_Recv(values + 1, 1, MPI_INT, 0, 1, WORLD, IGNORE); /* behind a wildcard */
    MPI_Wait(&first, IGNORE);
}

static void cancelled_ends_last(void)
{
    MPI_Request first;
    MPI_Irecv(values, 1, MPI_INT, 0, 2, WORLD, &first);
    MPI_Cancel(&first);
    MPI_Barrier(WORLD);
    MPI_Recv(values + 1, 1, MPI_INT, 0, 2, WORLD, IGNORE);
    MPI_Recv(values + 1, 1, MPI_INT, 0, 2, WORLD, IGNORE); /* behind a cancelled one */
    MPI_Wait(&first, IGNORE);
}

static void poll_twice_and_sleep(void)
{
    for (int found = 0, other; !found; usleep(60000)) {
        MPI_Iprobe(0, 3, WORLD, &found, IGNORE); /* between long sleeps */
        if (found)
            break;
        MPI_Iprobe(0, 99, WORLD, &other, IGNORE);
    }
    MPI_Recv(values, 1, MPI_INT, 0, 3, WORLD, IGNORE);
}

static void jump_out(MPI_Comm *comm, int *code, ...)
{
    longjmp(after_error, 1);
}

static void fail_in_a_broadcast(void)
{
    MPI_Errhandler handler;
    MPI_Comm_create_errhandler(jump_out, &handler);
    MPI_Comm_set_errhandler(WORLD, handler);
    if (setjmp(after_error) == 0)
        MPI_Bcast(values, 1, MPI_INT, 77, WORLD);
    MPI_Errhandler_free(&handler);
}

static void make_communicator_of_group(void)
{
    MPI_Group all;
    MPI_Comm made;
    MPI_Comm_group(WORLD, &all);
    MPI_Comm_create_group(WORLD, all, 0, &made); /* of a group */
    MPI_Comm_free(&made);
    MPI_Group_free(&all);
}

static void *replace_type(void *type)
{
    usleep(100000);
    MPI_Type_free(type);
    MPI_Type_contiguous(1000, MPI_INT, type);
    return NULL;
}

static void send_while_the_type_is_freed(void)
{
    static MPI_Datatype type;
    pthread_t thread;
    MPI_Type_contiguous(4, MPI_INT, &type);
    MPI_Type_commit(&type);
    MPI_Datatype own = type;
    pthread_create(&thread, NULL, replace_type, &type);
    MPI_Ssend(values, 1, own, 0, 4, WORLD); /* whose type is freed */
    pthread_join(thread, NULL);
    MPI_Type_free(&type);
}

static void be_late(int has_threads)
{
    if (has_threads) {
        dawdle();
        MPI_Recv(values, 4, MPI_INT, 1, 4, WORLD, IGNORE);
        return;
    }
    send_twice(1);
    MPI_Barrier(WORLD);
    send_twice(2);
    dawdle();
    MPI_Send(values, 1, MPI_INT, 1, 3, WORLD);
    MPI_Barrier(WORLD);
    fail_in_a_broadcast();
    dawdle();
}

int main(int count, char **arguments)
{
    int has_threads = count > 1, level;
    MPI_Init_thread(&count, &arguments, has_threads ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &level);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Barrier(WORLD);
    if (rank == 0) {
        be_late(has_threads);
    } else if (has_threads) {
        send_while_the_type_is_freed();
    } else {
        wildcard_ends_last();
        cancelled_ends_last();
        poll_twice_and_sleep();
        MPI_Barrier(WORLD);
    }
    MPI_Barrier(WORLD); /* after a jump */
    if (rank == 0)
        dawdle();
    make_communicator_of_group();
    return MPI_Finalize();
}
