/* Hangs on locks in the way that its argument names. A comment marks each line that the tests look for. */
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "work.h"

static pthread_mutex_t first = PTHREAD_MUTEX_INITIALIZER, second = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t shared = PTHREAD_RWLOCK_INITIALIZER;
static pthread_cond_t never = PTHREAD_COND_INITIALIZER;
static pthread_barrier_t both;
static volatile sig_atomic_t is_held_up;
static const char *how;

static int is(const char *name)
{
    return strcmp(how, name) == 0;
}

static pthread_t start(void *(*routine)(void *))
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, routine, NULL) == 0);
    return thread;
}

static NOINLINE void *want_first(void *unused)
{
    pthread_mutex_lock(&second);
    pthread_barrier_wait(&both);
    pthread_mutex_lock(&first); /* wants the first */
    return unused;
}

static NOINLINE void *barge_in(void *unused)
{
    CHECK(is("barged") ? pthread_mutex_lock(&first) == 0 : pthread_mutex_trylock(&first) == 0);
    is_held_up = 0;
    pthread_mutex_lock(&second); /* has barged in */
    return unused;
}

static void hold_up(int number)
{
    for (is_held_up = number; is_held_up;)
        usleep(1000);
}

/* The waiter is kept in a signal handler, so that a third thread finds the lock free. */
static void pass_lock_on(void)
{
    pthread_mutex_lock(&first);
    pthread_t waiter = start(want_first);
    pthread_barrier_wait(&both);
    while (__atomic_load_n(&first.__data.__lock, __ATOMIC_RELAXED) < 2)
        usleep(1000);
    signal(SIGUSR1, hold_up);
    pthread_kill(waiter, SIGUSR1);
    while (!is_held_up)
        usleep(1000);
    pthread_mutex_unlock(&first);
    start(barge_in);
}

static void *read_shared(void *unused)
{
    pthread_rwlock_rdlock(&shared);
    return want_first(unused);
}

static void *keep_first(void *unused)
{
    pthread_mutex_lock(&first);
    return unused;
}

static void *release_first(void *unused)
{
    pthread_mutex_unlock(&first);
    return unused;
}

static void *wait_without_first(void *unused)
{
    pthread_mutex_lock(&first);
    pthread_barrier_wait(&both);
    pthread_cond_wait(&never, &first);
    return unused;
}

static void leave(int number)
{
    _exit(number);
}

static NOINLINE void lock_twice(void)
{
    pthread_mutex_lock(&first);
    pthread_mutex_lock(&first); /* locks it again */
    NO_TAIL_CALL();
}

int main(int count, char **arguments)
{
    how = count > 1 ? arguments[1] : "";
    pthread_barrier_init(&both, NULL, 2);
    signal(SIGTERM, leave);
    printf("%d\n", getpid());
    fflush(stdout);
    if (is("barged") || is("tried")) {
        pass_lock_on();
    } else if (is("reader") || is("deadline")) {
        pthread_mutex_lock(&first);
        start(read_shared);
        pthread_barrier_wait(&both);
        if (is("deadline"))
            pthread_mutex_timedlock(&second, &(struct timespec){time(NULL) + 600}); /* will give up */
        pthread_rwlock_wrlock(&shared);                                             /* wants to write */
    } else {
        if (is("abandoned") || is("handed_over"))
            pthread_join(start(keep_first), NULL);
        if (is("handed_over"))
            pthread_join(start(release_first), NULL);
        if (is("condition")) {
            start(wait_without_first);
            pthread_barrier_wait(&both);
        }
        if (is("abandoned"))
            pthread_mutex_lock(&first); /* comes too late */
        lock_twice();
    }
    pause();
    return 0;
}
