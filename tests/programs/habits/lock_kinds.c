/* Relies on the exact results of read-write locks, spin locks, barriers, semaphores, joins and futexes. */
#include <linux/futex.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "calls.h"

static pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
static pthread_spinlock_t spin_lock;
static pthread_barrier_t barrier;
static sem_t semaphore;

static void *find_written(void *unused)
{
    RETURNS(pthread_rwlock_tryrdlock(&rwlock), EBUSY);
    RETURNS(pthread_rwlock_timedrdlock(&rwlock, SOON(CLOCK_REALTIME)), ETIMEDOUT);
    RETURNS(pthread_rwlock_timedwrlock(&rwlock, LONG_AGO), ETIMEDOUT);
    RETURNS(pthread_rwlock_clockrdlock(&rwlock, CLOCK_MONOTONIC, LONG_AGO), ETIMEDOUT);
    RETURNS(pthread_rwlock_clockwrlock(&rwlock, CLOCK_MONOTONIC, SOON(CLOCK_MONOTONIC)), ETIMEDOUT);
    return unused;
}

/* Unlike a mutex, these refuse a bad deadline even when they are free. */
static void read_write_locks(void)
{
    RETURNS(pthread_rwlock_timedrdlock(&rwlock, BAD_TIME), EINVAL);
    RETURNS(pthread_rwlock_timedwrlock(&rwlock, BAD_TIME), EINVAL);
    RETURNS(pthread_rwlock_clockrdlock(&rwlock, CLOCK_PROCESS_CPUTIME_ID, LONG_AGO), EINVAL);
    RETURNS(pthread_rwlock_clockwrlock(&rwlock, CLOCK_PROCESS_CPUTIME_ID, LONG_AGO), EINVAL);
    RETURNS(pthread_rwlock_rdlock(&rwlock), 0);
    RETURNS(pthread_rwlock_timedrdlock(&rwlock, LONG_AGO), 0);
    for (int i = 0; i < 2; i++) {
        RETURNS(pthread_rwlock_trywrlock(&rwlock), EBUSY);
        RETURNS(pthread_rwlock_unlock(&rwlock), 0);
    }
    RETURNS(pthread_rwlock_wrlock(&rwlock), 0);
    RETURNS(pthread_rwlock_wrlock(&rwlock), EDEADLK);
    RETURNS(pthread_rwlock_rdlock(&rwlock), EDEADLK);
    join_thread(start_thread(find_written, NULL));
    RETURNS(pthread_rwlock_unlock(&rwlock), 0);
}

static void semaphores(void)
{
    CHECK(sem_init(&semaphore, 0, 2) == 0);
    FAILS(sem_timedwait(&semaphore, BAD_TIME), EINVAL);
    FAILS(sem_clockwait(&semaphore, CLOCK_PROCESS_CPUTIME_ID, LONG_AGO), EINVAL);
    RETURNS(sem_wait(&semaphore), 0);
    RETURNS(sem_timedwait(&semaphore, LONG_AGO), 0);
    FAILS(sem_trywait(&semaphore), EAGAIN);
    FAILS(sem_timedwait(&semaphore, LONG_AGO), ETIMEDOUT);
    FAILS(sem_clockwait(&semaphore, CLOCK_MONOTONIC, SOON(CLOCK_MONOTONIC)), ETIMEDOUT);
}

static void *await_post(void *result)
{
    RETURNS(sem_wait(&semaphore), 0); /* A failed try must not leave its EAGAIN behind. */
    return result;
}

static void joins(void)
{
    void *result = NULL;
    pthread_t thread = start_thread(await_post, &result);
    RETURNS(pthread_join(pthread_self(), NULL), EDEADLK);
    RETURNS(pthread_tryjoin_np(thread, &result), EBUSY);
    RETURNS(pthread_timedjoin_np(thread, &result, SOON(CLOCK_REALTIME)), ETIMEDOUT);
    RETURNS(pthread_clockjoin_np(thread, &result, CLOCK_PROCESS_CPUTIME_ID, LONG_AGO), EINVAL);
    CHECK(result == NULL && sem_post(&semaphore) == 0);
    RETURNS(pthread_clockjoin_np(thread, &result, CLOCK_MONOTONIC, NEVER(CLOCK_MONOTONIC)), 0);
    CHECK(result == &result);
}

static atomic_int serial_threads;
static int spun, written;

static void *contend(void *unused)
{
    for (int i = 0; i < 5; i++) {
        errno = EDOM;
        int result = pthread_barrier_wait(&barrier);
        CHECK(errno == EDOM && (result == 0 || result == PTHREAD_BARRIER_SERIAL_THREAD));
        serial_threads += result != 0;
        RETURNS(pthread_spin_lock(&spin_lock), 0);
        RETURNS(pthread_spin_trylock(&spin_lock), EBUSY);
        spun++;
        hot_work(100);
        RETURNS(pthread_spin_unlock(&spin_lock), 0);
        RETURNS(pthread_rwlock_wrlock(&rwlock), 0);
        int before = written;
        dawdle();
        written = before + 1;
        RETURNS(pthread_rwlock_unlock(&rwlock), 0);
    }
    return unused;
}

static void futexes(void)
{
    int word = 1, other = 0;
    FAILS(syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, 0, NULL), EAGAIN);
    FAILS(syscall(SYS_futex, &word, FUTEX_WAIT, 1, &(struct timespec){0, 1000000}), ETIMEDOUT);
    FAILS(syscall(SYS_futex, &word, FUTEX_WAIT, 1, 8L), EFAULT);
    FAILS(syscall(SYS_futex, NULL, FUTEX_WAIT, 1, NULL), EFAULT);
    RETURNS(syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, 1), 0);
    /* In these the sixth argument decides. */
    FAILS(syscall(SYS_futex, &word, FUTEX_WAIT_BITSET, 1, LONG_AGO, NULL, 0), EINVAL);
    FAILS(syscall(SYS_futex, &word, FUTEX_WAIT_BITSET, 1, LONG_AGO, NULL, 1), ETIMEDOUT);
    RETURNS(syscall(SYS_futex, &word, FUTEX_WAKE_OP, 1, 1L, &other, FUTEX_OP(FUTEX_OP_SET, 9, 0, 0)), 0);
    CHECK(other == 9);
    RETURNS(syscall(SYS_getpid), getpid());
    FAILS(syscall(SYS_close, -1), EBADF);
}

int main(void)
{
    read_write_locks();
    semaphores();
    joins();
    futexes();
    CHECK(pthread_spin_init(&spin_lock, 0) == 0 && pthread_barrier_init(&barrier, NULL, 2) == 0);
    pthread_t rival = start_thread(contend, NULL);
    contend(NULL);
    join_thread(rival);
    CHECK(serial_threads == 5 && spun == 10 && written == 10);
    hot_work(300000);
    return 0;
}
