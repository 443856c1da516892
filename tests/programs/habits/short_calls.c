/* Calls syscall with few arguments, while another thread changes the variable that lies where a further
   argument would. */
#include <pthread.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "work.h"

static atomic_bool done;
static pthread_t thread;
static long increments;

static void *count(void *counter)
{
    for (; !done; increments++)
        ++*(atomic_long *)counter;
    return NULL;
}

static NOINLINE long call_beside_counter(void)
{
    atomic_long counters[2] = {0};
    CHECK(pthread_create(&thread, NULL, count, counters) == 0);
    for (int i = 0; i < 300000; i++)
        syscall(SYS_getppid);
    done = 1;
    CHECK(pthread_join(thread, NULL) == 0);
    return counters[0];
}

int main(void)
{
    long counted = call_beside_counter();
    printf("lost %ld\n", increments - counted);
    hot_work(300000);
    return 0;
}
