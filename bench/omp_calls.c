/* Prints the cost of the OpenMP operation that its argument names. */
#include <omp.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>

#include "timing.h"

static omp_lock_t lock;

/* The compiler removes a construct whose body is really empty. */
static inline void nothing(void)
{
    __asm__ volatile("");
}

static void run_regions(int count)
{
    for (int i = 0; i < count; i++) {
#pragma omp parallel num_threads(2)
        nothing();
    }
}

static void set_lock(int count)
{
    for (int i = 0; i < count; i++) {
        omp_set_lock(&lock);
        omp_unset_lock(&lock);
    }
}

static void enter_critical(int count)
{
    for (int i = 0; i < count; i++) {
#pragma omp critical
        nothing();
    }
}

/* Waits often, because a runtime with a long queue stops deferring tasks. */
static void run_tasks(int count)
{
    for (int i = 1; i <= count; i++) {
#pragma omp task
        nothing();
        if (i % 50 == 0) {
#pragma omp taskwait
        }
    }
}

/* The other member sleeps outside the runtime. If it took tasks, the contention would drown a tool's cost. */
static void print_cost_in_team(void (*repeat)(int), int batch)
{
    static atomic_bool done;
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num() == 0) {
        print_cost(repeat, batch);
        done = true;
    } else {
        while (!done)
            nanosleep(&(struct timespec){0, 10000000}, NULL);
    }
}

int main(int count, char **arguments)
{
    const char *operation = count > 1 ? arguments[1] : "";
    omp_init_lock(&lock);
    if (strcmp(operation, "region") == 0)
        print_cost(run_regions, 100);
    else if (strcmp(operation, "lock") == 0)
        print_cost_in_team(set_lock, 10000);
    else if (strcmp(operation, "critical") == 0)
        print_cost_in_team(enter_critical, 10000);
    else if (strcmp(operation, "task") == 0)
        print_cost_in_team(run_tasks, 1000);
    else
        return 1;
    return 0;
}
