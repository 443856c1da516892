/* Calls that repeat often enough for the runtime's short ways, and then do what those do not expect. One
 * rank. */
#include <signal.h>
#include <sys/time.h>
#include <unistd.h>

#include "truth.h"

#define POLLS 200000
#define SPINNING_ROUNDS 20
#define WORKING_ROUNDS 4000
#define WORK_USEC 25
#define EXCHANGES 1000
#define TURNS 20000
#define REQUESTS 6

static int value, received, done, sink;

/* It makes a traced call, at any point of a poll. */
static void interrupt(int signal)
{
    CHECK(write(sink, &signal, 1) == 1);
}

static NOINLINE void poll_amid_signals(void)
{
    sink = open("/dev/null", O_WRONLY);
    signal(SIGALRM, interrupt);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);
    POLL(polls == POLLS, MPI_Iprobe(0, 0, WORLD, &done, MPI_STATUS_IGNORE));
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
}

static int query(void *state, MPI_Status *status)
{
    return MPI_Status_set_cancelled(status, 0);
}

static int release(void *state)
{
    return MPI_SUCCESS;
}

static int cancel(void *state, int is_complete)
{
    return MPI_SUCCESS;
}

/* Returns the time that it worked, just before its last poll. No traced call tells of the completion. */
static NOINLINE long poll_until_done(int failures, long work_usec)
{
    MPI_Request request;
    long worked_usec = 0;
    MPI_Grequest_start(query, release, cancel, NULL, &request);
    for (done = 0; !done;) {
        if (failures-- == 0) {
            for (long start = wall_usec(); worked_usec < work_usec;)
                worked_usec = wall_usec() - start;
            MPI_Grequest_complete(request);
        }
        MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    }
    return worked_usec;
}

static NOINLINE void spin_then_work(void)
{
    long worked_usec = 0, start = wall_usec();
    for (volatile int round = 0; round < SPINNING_ROUNDS + WORKING_ROUNDS; round++)
        worked_usec +=
            poll_until_done(round < SPINNING_ROUNDS ? 2000 : 4, round < SPINNING_ROUNDS ? 0 : WORK_USEC);
    printf("%ld %ld\n", worked_usec, wall_usec() - start - worked_usec);
}

/* Two sites take turns. The receives have their messages all along, but are in no list until their turn. */
static NOINLINE void poll_in_turns(void)
{
    MPI_Request never, receives[REQUESTS], lone, many[REQUESTS];
    int index, values[REQUESTS];
    MPI_Grequest_start(query, release, cancel, NULL, &never);
    for (int i = 0; i < REQUESTS; i++) {
        MPI_Irecv(&values[i], 1, MPI_INT, 0, 2, WORLD, &receives[i]);
        MPI_Send(&value, 1, MPI_INT, 0, 2, WORLD);
        note_messages(0, sizeof value, 1);
        many[i] = i == 0 ? never : MPI_REQUEST_NULL;
    }
    for (int turn = 1, next = 0; turn <= REQUESTS * TURNS; turn++) {
        lone = never;
        if (turn % TURNS == 0) {
            *(next % 2 ? &lone : &many[next + 1]) = receives[next];
            next++;
        }
        MPI_Testany(1, &lone, &index, &done, MPI_STATUS_IGNORE);
        MPI_Testany(REQUESTS, many, &index, &done, MPI_STATUS_IGNORE);
    }
    MPI_Grequest_complete(never);
    MPI_Wait(&never, MPI_STATUS_IGNORE);
}

/* Sizes and tags change, and every seventh call is refused. */
static NOINLINE void exchange_with_errors(void)
{
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    for (int i = 0; i < EXCHANGES; i++) {
        int count = i % 7 == 6 ? -1 : i / 50 % 2, tag = i / 100 % 2;
        if (MPI_Sendrecv(&value, count, MPI_INT, 0, tag, &received, 1, MPI_INT, 0, tag, WORLD,
                         MPI_STATUS_IGNORE) == MPI_SUCCESS)
            note_messages(0, count * (long)sizeof value, 1);
    }
}

int main(void)
{
    MPI_Init(NULL, NULL);
    world_rank();
    poll_amid_signals();
    spin_then_work();
    poll_in_turns();
    exchange_with_errors();
    return MPI_Finalize();
}
