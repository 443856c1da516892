/* Critical sections, atomics and locks. */
#include "parts.h"

#define ROUNDS 12 /* Few, because each turn at one of libomp's fair locks can take a time slice. */

/* Loses counts unless the caller excludes the others, and gives them time to contend. */
static void count_slowly(volatile int *counter)
{
    int before = *counter;
    if (before % 8 == 0)
        nanosleep(&(struct timespec){0, 100000}, NULL);
    *counter = before + 1;
}

static void criticals(void)
{
    int unnamed = 0, outer = 0, inner = 0;
    long double wide = 0;
#pragma omp parallel
    for (int i = 0; i < ROUNDS; i++) {
#pragma omp critical
        count_slowly(&unnamed);
#pragma omp critical(outer)
        {
            count_slowly(&outer);
#pragma omp critical(inner)
            count_slowly(&inner);
        }
#pragma omp critical(inner)
        count_slowly(&inner);
#pragma omp atomic
        wide += 0.5L;
    }
    CHECK(unnamed == TEAM * ROUNDS && outer == TEAM * ROUNDS && inner == 2 * TEAM * ROUNDS);
    CHECK(wide == 0.5L * TEAM * ROUNDS);
}

static omp_lock_t lock;
static omp_nest_lock_t nest_lock;

static void contend(void)
{
    int plain = 0, nested = 0;
#pragma omp parallel
    for (int i = 0; i < ROUNDS; i++) {
        if (i % 2 || !omp_test_lock(&lock))
            omp_set_lock(&lock);
        count_slowly(&plain);
        omp_unset_lock(&lock);

        omp_set_nest_lock(&nest_lock);
        omp_set_nest_lock(&nest_lock);
        CHECK(omp_test_nest_lock(&nest_lock) == 3);
        for (int depth = 3; depth > 0; depth--) {
            count_slowly(&nested);
            omp_unset_nest_lock(&nest_lock);
        }
    }
    CHECK(plain == TEAM * ROUNDS && nested == 3 * TEAM * ROUNDS);
}

static void test_while_held(void)
{
#pragma omp parallel
    {
#pragma omp master
        omp_set_lock(&lock), omp_set_nest_lock(&nest_lock);
#pragma omp barrier
        CHECK(omp_get_thread_num() == 0 || (!omp_test_lock(&lock) && !omp_test_nest_lock(&nest_lock)));
#pragma omp barrier
#pragma omp master
        omp_unset_lock(&lock), omp_unset_nest_lock(&nest_lock);
    }
}

void exclusion(void)
{
    omp_init_lock(&lock);
    omp_init_nest_lock(&nest_lock);
    test_while_held();
    contend();
    omp_destroy_lock(&lock);
    omp_destroy_nest_lock(&nest_lock);
    criticals();
}
