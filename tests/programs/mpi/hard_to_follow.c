/* Ways through MPI that the record could misplace or lose, on two ranks. */
#include <mpi.h>
#include <pthread.h>
#include <unistd.h>

#include "lockstep.h"
#include "work.h"

#define NAPS 300

static void (*volatile hook)(void);
static int rank, value;

static NOINLINE void taken(void)
{
    MPI_Barrier(MPI_COMM_WORLD);
}

static NOINLINE void never_taken(void)
{
    MPI_Barrier(MPI_COMM_SELF);
}

static NOINLINE void jump_through_pointer(void)
{
    void (*target)(void) = hook;
    if (target)
        target();
    else
        never_taken();
}

/* Some of these polls are the last in their block of events, and some come just before a pause. */
static NOINLINE void poll_and_nap(void)
{
    for (int i = 0; i < NAPS; i++) {
        for (int poll = 0; poll < 3; poll++)
            MPI_Iprobe(0, 1, MPI_COMM_SELF, &value, MPI_STATUS_IGNORE);
        if (i % 10 == 0)
            lockstep_pause();
        usleep(50);
        lockstep_resume();
        lockstep_mark("between");
    }
}

static void *pause_for_a_while(void *unused)
{
    usleep(50000);
    lockstep_pause();
    usleep(600000);
    lockstep_resume();
    return unused;
}

static NOINLINE void wait_through_a_pause(void)
{
    pthread_t pauser;
    MPI_Barrier(MPI_COMM_WORLD);
    CHECK(pthread_create(&pauser, NULL, pause_for_a_while, NULL) == 0);
    if (rank == 0) {
        usleep(850000);
        MPI_Send(&value, 1, MPI_INT, 1, 0, MPI_COMM_WORLD);
    } else
        MPI_Recv(&value, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE); /* mostly paused */
    pthread_join(pauser, NULL);
}

int main(void)
{
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &value);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    hook = taken;
    jump_through_pointer();
    poll_and_nap();
    wait_through_a_pause();
    return MPI_Finalize();
}
