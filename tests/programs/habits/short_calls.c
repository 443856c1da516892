/* Calls syscall with few arguments, while another thread changes the variable that lies where a further
   argument would. */
#include <pthread.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "work.h"

#define ROUNDS 3000000

static atomic_bool done;

static void *count(void *counter)
{
    for (int i = 0; i < ROUNDS; i++)
        ++*(atomic_long *)counter;
    done = 1;
    return NULL;
}

static pthread_t thread;

static NOINLINE long call_beside_counter(void)
{
    atomic_long counters[2] = {0};
    CHECK(pthread_create(&thread, NULL, count, counters) == 0);
    while (!done)
        syscall(SYS_getppid);
    return counters[0];
}

int main(void)
{
    printf("counted %ld\n", call_beside_counter());
    CHECK(pthread_join(thread, NULL) == 0);
    hot_work(300000);
    return 0;
}
