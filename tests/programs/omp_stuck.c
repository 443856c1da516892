/* Two threads deadlock in the way that the argument names. A comment marks each line that the tests look for.
 */
#include <omp.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

#include "work.h"

static pthread_mutex_t mutexes[2] = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER};
static omp_lock_t locks[2];
static pthread_barrier_t holding;
static const char *how;

static NOINLINE void meet(int thread)
{
    pthread_barrier_wait(&holding);
    if (thread == 0) {
        printf("%d\n", getpid());
        fflush(stdout);
    }
}

static NOINLINE void *second_thread(void *unused)
{
    pthread_mutex_lock(&mutexes[1]);
    meet(1);
    pthread_mutex_lock(&mutexes[0]); /* wants the first mutex */
    return unused;
}

static NOINLINE void with_pthreads(void)
{
    pthread_t second;
    pthread_mutex_lock(&mutexes[0]);
    pthread_create(&second, NULL, second_thread, NULL);
    meet(0);
    if (strcmp(how, "join") == 0)
        pthread_join(second, NULL); /* joins */
    else
        pthread_mutex_lock(&mutexes[1]); /* wants the second mutex */
    NO_TAIL_CALL();
}

static NOINLINE void with_openmp(void)
{
    omp_init_lock(&locks[0]);
    omp_init_lock(&locks[1]);
#pragma omp parallel num_threads(2)
    {
        int thread = omp_get_thread_num();
        omp_set_lock(&locks[thread]);
        meet(thread);
        if (thread == 1 || strcmp(how, "omp_lock") == 0)
            omp_set_lock(&locks[1 - thread]); /* wants the other lock */
#pragma omp barrier                           /* waits for the team */
        NO_TAIL_CALL();
    }
}

int main(int count, char **arguments)
{
    how = count > 1 ? arguments[1] : "";
    pthread_barrier_init(&holding, NULL, 2);
    if (strncmp(how, "omp_", 4) == 0)
        with_openmp();
    else
        with_pthreads();
    return 0;
}
