/* Prints the cost of the operation that its argument names. */
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "timing.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static int sink;

static void lock_mutex(int count)
{
    for (int i = 0; i < count; i++) {
        pthread_mutex_lock(&mutex);
        pthread_mutex_unlock(&mutex);
    }
}

static void write_byte(int count)
{
    for (int i = 0; i < count; i++)
        if (write(sink, "x", 1) != 1)
            abort();
}

static void *idle(void *unused)
{
    pause();
    return unused;
}

int main(int count, char **arguments)
{
    pthread_t thread;
    const char *operation = count > 1 ? arguments[1] : "";
    /* glibc locks without atomic instructions until there is a second thread. */
    if (strcmp(operation, "threaded-mutex") == 0 && pthread_create(&thread, NULL, idle, NULL) != 0)
        return 1;
    if (strstr(operation, "mutex"))
        print_cost(lock_mutex, 10000);
    else if (strcmp(operation, "write") == 0 && (sink = open("/dev/null", O_WRONLY)) >= 0)
        print_cost(write_byte, 1000);
    else
        return 1;
    return 0;
}
