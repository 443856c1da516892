/* Plants each kind of wait between threads. A comment marks each line that the tests look for. */
#include <pthread.h>
#include <semaphore.h>
#include <string.h>
#include <unistd.h>

#include "planted.h"

WORK(held_work)
WORK(other_work)

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t shared = PTHREAD_RWLOCK_INITIALIZER;
static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
static pthread_spinlock_t spin_lock;
static pthread_barrier_t barrier;
static sem_t semaphore;
static pthread_once_t once = PTHREAD_ONCE_INIT;
static volatile int started, done;
static const char *part;

static int is(const char *name)
{
    return strcmp(part, name) == 0;
}

static NOINLINE void nap_with_lock(void)
{
    usleep(3 * UNIT);
    NO_TAIL_CALL();
}

static void initialize(void)
{
    started = 1;
    held_work(3 * UNIT);
}

static void *holder(void *unused)
{
    if (is("mutex") || is("convoy") || is("asleep") || is("deadlock"))
        pthread_mutex_lock(&mutex);
    if (is("rwlock"))
        pthread_rwlock_wrlock(&shared);
    if (is("spin"))
        pthread_spin_lock(&spin_lock);
    if (is("once"))
        pthread_once(&once, initialize);
    started = 1;
    if (is("kept")) {
        usleep(UNIT / 10);
        pthread_mutex_lock(&mutex);
        done = 1;
        pthread_cond_signal(&condition);
    }
    if (is("asleep"))
        nap_with_lock();
    else if (!is("once"))
        held_work(3 * UNIT);
    while (is("deadlock"))
        other_work(UNIT / 100), held_work(UNIT);
    if (is("condition"))
        pthread_mutex_lock(&mutex);
    done = 1;
    pthread_cond_signal(&condition);
    if (is("mutex") || is("convoy") || is("asleep") || is("condition") || is("kept"))
        pthread_mutex_unlock(&mutex);
    if (is("rwlock"))
        pthread_rwlock_unlock(&shared);
    if (is("spin"))
        pthread_spin_unlock(&spin_lock);
    sem_post(&semaphore);
    if (is("barrier"))
        pthread_barrier_wait(&barrier);
    if (!is("join"))
        other_work(UNIT);
    return unused;
}

static NOINLINE void *victim(void *unused)
{
    if (is("mutex") || is("convoy") || is("asleep") || is("deadlock")) {
        pthread_mutex_lock(&mutex); /* waits for mutex */
        pthread_mutex_unlock(&mutex);
    }
    if (is("rwlock"))
        pthread_rwlock_rdlock(&shared); /* waits for rwlock */
    if (is("spin"))
        pthread_spin_lock(&spin_lock); /* waits for spin */
    if (is("semaphore"))
        sem_wait(&semaphore); /* waits for semaphore */
    if (is("barrier"))
        pthread_barrier_wait(&barrier); /* waits for barrier */
    if (is("once"))
        pthread_once(&once, initialize); /* waits for once */
    if (is("condition") || is("kept")) {
        pthread_mutex_lock(&mutex);
        while (!done)
            pthread_cond_wait(&condition, &mutex); /* waits for condition */
        pthread_mutex_unlock(&mutex);
    }
    NO_TAIL_CALL();
    return unused;
}

/* Each wait is far shorter than a sampling period. */
static void *take_turns(void *unused)
{
    for (int i = 0; i < 1500; i++) {
        pthread_mutex_lock(&mutex); /* waits for turns */
        held_work(200);
        pthread_mutex_unlock(&mutex);
        other_work(100);
    }
    return unused;
}

int main(int count, char **arguments)
{
    pthread_t first, second = 0;
    part = count > 1 ? arguments[1] : "";
    pthread_spin_init(&spin_lock, 0);
    pthread_barrier_init(&barrier, NULL, 2);
    sem_init(&semaphore, 0, 0);
    for (int i = 0; i < 1000000 && is("free"); i++) {
        pthread_mutex_lock(&mutex);
        pthread_mutex_unlock(&mutex);
    }
    if (is("free"))
        return 0;
    printf("%d\n", getpid());
    fflush(stdout);
    pthread_create(&first, NULL, is("turns") ? take_turns : holder, NULL);
    if (is("turns"))
        take_turns(NULL);
    while (!started && !is("turns"))
        continue;
    if (is("convoy"))
        pthread_create(&second, NULL, victim, NULL);
    victim(NULL);
    pthread_join(first, NULL); /* waits for join */
    if (is("convoy"))
        pthread_join(second, NULL);
    return 0;
}
