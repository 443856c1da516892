/* Interrupts blocking calls with a signal, whose handler returns or jumps out. The timer repeats, in case a
   signal comes before the call. */
#include <poll.h>
#include <semaphore.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/select.h>
#include <sys/time.h>
#include <threads.h>
#include <unistd.h>

#include "calls.h"

static int ends[2];
static char byte;
static sem_t empty;
static sigjmp_buf escape;
static volatile sig_atomic_t may_jump, signals;

static void on_alarm(int number)
{
    (void)number;
    if (may_jump) {
        may_jump = 0;
        siglongjmp(escape, 1);
    }
}

static void feed_at_the_third(int number)
{
    (void)number;
    if (++signals == 3 && write(ends[1], "x", 1) != 1)
        abort();
}

static void set_alarm(void (*handler)(int), int flags, long usec)
{
    CHECK(sigaction(SIGALRM, &(struct sigaction){.sa_handler = handler, .sa_flags = flags}, NULL) == 0);
    CHECK(setitimer(ITIMER_REAL, &(struct itimerval){{0, usec}, {0, usec}}, NULL) == 0);
}

static int is_most_of_100(long seconds)
{
    return seconds > 50 && seconds < 100;
}

static void sleeps_tell_what_is_left(void)
{
    const struct timespec request = {99, 500000000};
    struct timespec left = {0, 0};
    FAILS(nanosleep(&request, &left), EINTR);
    CHECK(is_most_of_100(left.tv_sec));
    left.tv_sec = 0;
    RETURNS(clock_nanosleep(CLOCK_MONOTONIC, 0, &request, &left), EINTR);
    CHECK(is_most_of_100(left.tv_sec));
    left.tv_sec = 0;
    RETURNS(clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, NEVER(CLOCK_MONOTONIC), &left), EINTR);
    CHECK(left.tv_sec == 0);
    CHECK(thrd_sleep(&request, &left) == -1 && is_most_of_100(left.tv_sec));
    CHECK(is_most_of_100(sleep(99)));
    struct timeval timeout = {100, 0};
    FAILS(select(0, NULL, NULL, NULL, &timeout), EINTR);
    CHECK(is_most_of_100(timeout.tv_sec));
    left = request;
    FAILS(ppoll(NULL, 0, &left, NULL), EINTR);
    CHECK(left.tv_sec == request.tv_sec && left.tv_nsec == request.tv_nsec);
}

static void others_fail(void)
{
    pid_t child = fork();
    if (child == 0)
        _exit(close(ends[1]) == 0 && read(ends[0], &byte, 1) == 1 ? 3 : 4);
    FAILS(waitpid(child, NULL, 0), EINTR);
    FAILS(read(ends[0], &byte, 1), EINTR);
    FAILS(poll(NULL, 0, -1), EINTR);
    FAILS(usleep(100000000), EINTR);
    FAILS(pause(), EINTR);
    FAILS(sem_wait(&empty), EINTR);
    set_alarm(on_alarm, SA_RESTART, 1000);
    CHECK(write(ends[1], "x", 1) == 1 && exit_code_of(child) == 3);
}

static long block(int way)
{
    return way == 0 ? read(ends[0], &byte, 1) : way == 1 ? (long)sleep(100) : sem_wait(&empty);
}

/* Leaves from another depth each time, and overwrites the frames that it left before. */
static NOINLINE void jump_out(int round)
{
    volatile char padding[1 + round % 7 * 200];
    for (size_t i = 0; i < sizeof padding; i++)
        padding[i] = -1;
    if (sigsetjmp(escape, 1) == 0) {
        may_jump = 1;
        block(round % 3);
    }
    CHECK(!may_jump);
}

int main(void)
{
    CHECK(pipe(ends) == 0 && sem_init(&empty, 0, 0) == 0);
    set_alarm(on_alarm, 0, 1000);
    sleeps_tell_what_is_left();
    others_fail();
    set_alarm(feed_at_the_third, SA_RESTART, 1000);
    RETURNS(read(ends[0], &byte, 1), 1);
    set_alarm(on_alarm, 0, 200);
    for (int round = 0; round < 300; round++)
        jump_out(round);
    set_alarm(SIG_IGN, 0, 0);
    hot_work(300000); /* Is still computing, and no part of an abandoned wait. */
    return 0;
}
