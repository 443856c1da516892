/* Cancels threads in calls that are cancellation points, and in calls that are not. */
#include <fcntl.h>
#include <poll.h>
#include <semaphore.h>
#include <unistd.h>

#include "calls.h"

static pthread_mutex_t mutex = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
static sem_t available, empty;
static pthread_t parked;
static int ends[2], cleanups, got_through;

enum call {
    SEM_WAIT,
    COND_WAIT,
    COND_TIMEDWAIT,
    JOIN,
    READ,
    FGETC,
    SLEEP,
    POLL,
    /* These would not block, so only a request that is already pending stops them. */
    SEM_WAIT_AVAILABLE,
    WRITE,
    OPEN,
    CALLS
};

static FILE *stream;
static int cancels_itself;

/* A cancelled wait on a condition takes the mutex back first. */
static void clean_up(void *unused)
{
    (void)unused;
    cleanups += pthread_mutex_unlock(&mutex) == 0;
}

static int make(enum call call)
{
    char byte = 0;
    switch (call) {
    case SEM_WAIT:
        return sem_wait(&empty);
    case COND_WAIT:
        return pthread_cond_wait(&condition, &mutex);
    case COND_TIMEDWAIT:
        return pthread_cond_timedwait(&condition, &mutex, NEVER(CLOCK_REALTIME));
    case JOIN:
        return pthread_join(parked, NULL);
    case READ:
        return (int)read(ends[0], &byte, 1);
    case FGETC:
        return fgetc(stream);
    case SLEEP:
        return (int)sleep(600);
    case POLL:
        return poll(NULL, 0, -1);
    case SEM_WAIT_AVAILABLE:
        return sem_wait(&available);
    case WRITE:
        return (int)write(ends[1], &byte, 1);
    default:
        return open("/dev/null", O_RDONLY);
    }
}

static void *victim(void *call)
{
    CHECK(pthread_mutex_lock(&mutex) == 0);
    pthread_cleanup_push(clean_up, NULL);
    if (cancels_itself)
        pthread_cancel(pthread_self());
    make(*(enum call *)call);
    pthread_cleanup_pop(0);
    return NULL;
}

static void *lock_with_a_request_pending(void *unused)
{
    pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
    pthread_cancel(pthread_self());
    got_through = pthread_mutex_lock(&mutex) == 0 && pthread_mutex_unlock(&mutex) == 0 &&
                  pthread_rwlock_wrlock(&rwlock) == 0 && pthread_rwlock_unlock(&rwlock) == 0 &&
                  pthread_cond_signal(&condition) == 0 && sem_trywait(&available) == 0;
    pthread_testcancel();
    return unused;
}

static void *park(void *result)
{
    return sem_wait(&empty) == 0 ? result : NULL;
}

int main(void)
{
    CHECK(sem_init(&available, 0, 1) == 0 && sem_init(&empty, 0, 0) == 0 && pipe(ends) == 0);
    CHECK((stream = fdopen(ends[0], "r")));
    parked = start_thread(park, &parked);
    for (cancels_itself = 0; cancels_itself < 2; cancels_itself++)
        for (enum call call = 0; call < (cancels_itself ? CALLS : SEM_WAIT_AVAILABLE); call++) {
            pthread_t thread = start_thread(victim, &call);
            if (!cancels_itself) {
                dawdle();
                pthread_cancel(thread);
            }
            CHECK(join_thread(thread) == PTHREAD_CANCELED);
        }
    CHECK(cleanups == SEM_WAIT_AVAILABLE + CALLS);
    CHECK(poll(&(struct pollfd){.fd = ends[0], .events = POLLIN}, 1, 0) == 0 && ftrylockfile(stream) == 0);

    CHECK(pthread_mutex_lock(&mutex) == 0);
    pthread_t thread = start_thread(lock_with_a_request_pending, NULL);
    dawdle();
    CHECK(pthread_mutex_unlock(&mutex) == 0 && join_thread(thread) == PTHREAD_CANCELED && got_through);
    CHECK(sem_post(&empty) == 0 && join_thread(parked) == &parked);
    hot_work(300000);
    return 0;
}
