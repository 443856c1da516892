/* Relies on the exact results of each kind of mutex, where trying a lock and taking it differ. */
#include <semaphore.h>
#include <sys/mman.h>
#include <unistd.h>

#include "calls.h"

static pthread_mutex_t *create(int type, int robustness, int protocol)
{
    pthread_mutexattr_t attributes;
    pthread_mutex_t *mutex = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    CHECK(mutex != MAP_FAILED && pthread_mutexattr_init(&attributes) == 0);
    pthread_mutexattr_settype(&attributes, type);
    pthread_mutexattr_setrobust(&attributes, robustness);
    pthread_mutexattr_setprotocol(&attributes, protocol);
    pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    RETURNS(pthread_mutex_init(mutex, &attributes), 0);
    return mutex;
}

static void error_checking(int protocol)
{
    pthread_mutex_t *mutex = create(PTHREAD_MUTEX_ERRORCHECK, PTHREAD_MUTEX_STALLED, protocol);
    RETURNS(pthread_mutex_unlock(mutex), EPERM);
    RETURNS(pthread_mutex_lock(mutex), 0);
    RETURNS(pthread_mutex_lock(mutex), EDEADLK);
    RETURNS(pthread_mutex_timedlock(mutex, NEVER(CLOCK_REALTIME)), EDEADLK);
    RETURNS(pthread_mutex_unlock(mutex), 0);
    RETURNS(pthread_mutex_unlock(mutex), EPERM);
}

static void recursive(void)
{
    pthread_mutex_t *mutex = create(PTHREAD_MUTEX_RECURSIVE, PTHREAD_MUTEX_STALLED, PTHREAD_PRIO_NONE);
    RETURNS(pthread_mutex_lock(mutex), 0);
    RETURNS(pthread_mutex_lock(mutex), 0);
    RETURNS(pthread_mutex_trylock(mutex), 0);
    RETURNS(pthread_mutex_timedlock(mutex, LONG_AGO), 0);
    for (int i = 0; i < 4; i++)
        RETURNS(pthread_mutex_unlock(mutex), 0);
    RETURNS(pthread_mutex_unlock(mutex), EPERM);
}

/* A free mutex is taken whatever the deadline, but not whatever the clock. */
static void deadlines(void)
{
    pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    RETURNS(pthread_mutex_clocklock(&mutex, CLOCK_PROCESS_CPUTIME_ID, LONG_AGO), EINVAL);
    RETURNS(pthread_mutex_timedlock(&mutex, BAD_TIME), 0);
    RETURNS(pthread_mutex_trylock(&mutex), EBUSY);
    RETURNS(pthread_mutex_timedlock(&mutex, BAD_TIME), EINVAL);
    RETURNS(pthread_mutex_timedlock(&mutex, LONG_AGO), ETIMEDOUT);
    RETURNS(pthread_mutex_timedlock(&mutex, SOON(CLOCK_REALTIME)), ETIMEDOUT);
    RETURNS(pthread_mutex_clocklock(&mutex, CLOCK_MONOTONIC, BAD_TIME), EINVAL);
    long start = wall_usec();
    RETURNS(pthread_mutex_clocklock(&mutex, CLOCK_MONOTONIC, SOON(CLOCK_MONOTONIC)), ETIMEDOUT);
    CHECK(wall_usec() - start >= 2000);
    RETURNS(pthread_mutex_unlock(&mutex), 0);
    RETURNS(pthread_mutex_clocklock(&mutex, CLOCK_MONOTONIC, LONG_AGO), 0);
    RETURNS(pthread_mutex_unlock(&mutex), 0);
}

static sem_t taken;

static void *die_holding(void *mutex)
{
    RETURNS(pthread_mutex_lock(mutex), 0);
    sem_post(&taken);
    dawdle();
    return NULL;
}

/* EOWNERDEAD is an error that comes with the lock. */
static void robust(void)
{
    pthread_mutex_t *mutex = create(PTHREAD_MUTEX_NORMAL, PTHREAD_MUTEX_ROBUST, PTHREAD_PRIO_NONE);
    join_thread(start_thread(die_holding, mutex));
    RETURNS(pthread_mutex_lock(mutex), EOWNERDEAD);
    CHECK(pthread_mutex_consistent(mutex) == 0 && pthread_mutex_unlock(mutex) == 0);

    CHECK(sem_init(&taken, 0, 0) == 0);
    pthread_t owner = start_thread(die_holding, mutex);
    RETURNS(sem_wait(&taken), 0);
    RETURNS(pthread_mutex_lock(mutex), EOWNERDEAD);
    CHECK(pthread_mutex_consistent(mutex) == 0 && pthread_mutex_unlock(mutex) == 0);
    join_thread(owner);

    join_thread(start_thread(die_holding, mutex));
    RETURNS(pthread_mutex_timedlock(mutex, NEVER(CLOCK_REALTIME)), EOWNERDEAD);
    RETURNS(pthread_mutex_unlock(mutex), 0);
    /* Twice, because glibc's trylock leaves an unrecoverable mutex locked, and its lock does not. */
    RETURNS(pthread_mutex_lock(mutex), ENOTRECOVERABLE);
    RETURNS(pthread_mutex_timedlock(mutex, SOON(CLOCK_REALTIME)), ENOTRECOVERABLE);
}

static void across_fork(void)
{
    pthread_mutex_t *mutex = create(PTHREAD_MUTEX_ERRORCHECK, PTHREAD_MUTEX_ROBUST, PTHREAD_PRIO_NONE);
    volatile int *count = (int *)(mutex + 1);
    pid_t child = fork();
    for (int i = 0; i < 1000; i++) {
        RETURNS(pthread_mutex_lock(mutex), 0);
        int before = *count;
        if (before % 400 == 0)
            dawdle();
        *count = before + 1;
        RETURNS(pthread_mutex_unlock(mutex), 0);
    }
    if (child == 0)
        _exit(0);
    CHECK(exit_code_of(child) == 0 && *count == 2000);
    if ((child = fork()) == 0)
        _exit(pthread_mutex_lock(mutex));
    CHECK(exit_code_of(child) == 0);
    RETURNS(pthread_mutex_lock(mutex), EOWNERDEAD);
}

int main(void)
{
    /* glibc takes other paths once there has been a second thread. */
    for (int round = 0; round < 2; round++) {
        error_checking(PTHREAD_PRIO_NONE);
        error_checking(PTHREAD_PRIO_INHERIT);
        recursive();
        deadlines();
        across_fork();
        robust();
    }
    hot_work(300000);
    return 0;
}
