#ifndef LOCKSTEP_TESTS_OMP_PARTS_H
#define LOCKSTEP_TESTS_OMP_PARTS_H

#include <omp.h>
#include <sched.h>
#include <stdatomic.h>

#include "work.h"

#define TEAM 3
#define TURNS 100
#define SUM_OF_TURNS (TURNS * (TURNS - 1) / 2)
#define PRAGMA(...) _Pragma(#__VA_ARGS__)

/* Makes GCC call the runtime's entry points for unsigned long long, since the bounds fit no long. */
#define HIGH (1ull << 63)

void regions(void), forks(void), exit_in_primary(void), exit_in_worker(void);
void loops(void), ordered_loops(void), sharing(void), exclusion(void), cancellation(void), reductions(void);
void tasks(void), task_order(void), devices(void), old_interface(void);

extern atomic_int visits[TURNS];
/* Checks that each of the first `count` visits was made once, and no other, and clears them. */
#define CHECK_VISITS(count)                  \
    for (int turn = 0; turn < TURNS; turn++) \
    CHECK(atomic_exchange(&visits[turn], 0) == (turn < (count)))

#endif
