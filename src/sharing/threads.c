#include "sharing/threads.h"

#include <pthread.h>
#include <sched.h>

/* What a first thread usually has. Under `ulimit -s unlimited` the others would get 2 MB, which is too little
   for the demangler. */
#define STACK_BYTES ((size_t)8 << 20)

struct hall {
    pthread_mutex_t door; /* held until the number of analysts is known */
    pthread_barrier_t barrier;
    struct spill *table; /* of the present exchange */
    unsigned count;
    work_function *work;
    void *context;
};

struct seat {
    pthread_t thread;
    struct analyst analyst;
};

unsigned count_own_cores(void)
{
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? (unsigned)CPU_COUNT(&cores) : 1;
}

static const struct spill *exchange(struct analyst *analyst, struct spill *own, size_t size)
{
    (void)size;
    struct hall *hall = analyst->medium;
    if (analyst->index == 0)
        hall->table = allocate(analyst->count, sizeof *hall->table);
    pthread_barrier_wait(&hall->barrier);
    struct spill *table = hall->table;
    table[analyst->index] = *own;
    *own = (struct spill){0};
    pthread_barrier_wait(&hall->barrier);
    return table;
}

static void release(struct analyst *analyst, const struct spill *all)
{
    pthread_barrier_wait(&((struct hall *)analyst->medium)->barrier);
    if (analyst->index > 0)
        return;
    for (unsigned i = 0; i < analyst->count; i++)
        spill_free((struct spill *)&all[i]);
    free((void *)all);
}

static void *work_in_hall(void *argument)
{
    struct analyst *analyst = argument;
    struct hall *hall = analyst->medium;
    pthread_mutex_lock(&hall->door);
    analyst->count = hall->count;
    pthread_mutex_unlock(&hall->door);
    hall->work(analyst, hall->context);
    return NULL;
}

void share_among_threads(unsigned count, work_function *work, void *context)
{
    struct hall hall = {PTHREAD_MUTEX_INITIALIZER, .count = 1, work, context};
    AUTO_FREE struct seat *seats = allocate(count, sizeof *seats);
    for (unsigned i = 0; i == 0 || i < count; i++)
        seats[i].analyst = (struct analyst){i, 1, exchange, release, &hall};
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    pthread_mutex_lock(&hall.door);
    while (hall.count < count && pthread_create(&seats[hall.count].thread, &attributes, work_in_hall,
                                                &seats[hall.count].analyst) == 0)
        hall.count++;
    pthread_attr_destroy(&attributes);
    pthread_barrier_init(&hall.barrier, NULL, hall.count);
    pthread_mutex_unlock(&hall.door);
    work_in_hall(&seats->analyst);
    for (unsigned i = 1; i < hall.count; i++)
        pthread_join(seats[i].thread, NULL);
    pthread_barrier_destroy(&hall.barrier);
}
