/* The ways to wait for a task. */
#include "parts.h"

static void dawdle(void)
{
    nanosleep(&(struct timespec){0, 200000}, NULL);
}

static void dependences(void)
{
    int value = 0;
    atomic_int readers = 0;
    for (int i = 0; i < 10; i++) {
#pragma omp task depend(inout : value) shared(value, readers)
        {
            dawdle();
            CHECK(value++ == i && readers == 2 * i);
        }
        for (int reader = 0; reader < 2; reader++) {
#pragma omp task depend(in : value) shared(value, readers)
            readers += value == i + 1;
        }
    }
#pragma omp taskwait depend(in : value)
    CHECK(value == 10);
#pragma omp task depend(out : value) shared(readers) if (0)
    CHECK(readers == 20);
#pragma omp taskwait
}

static void group_waits_for_grandchildren(void)
{
#pragma omp taskgroup
    for (int i = 0; i < 10; i++) {
#pragma omp task
#pragma omp task
        {
            dawdle();
            visits[i]++;
        }
    }
    CHECK_VISITS(10);
}

#ifndef LIBOMP_FOR_LIBGOMP /* Its GOMP_task ignores the event. */
/* libgomp writes the event into the start of the task's data, where the body finds its own copy. */
static void detach(void)
{
    omp_event_handle_t own = 0, other = 0;
    atomic_int stage = 0;
#pragma omp task detach(own) depend(out : stage) shared(stage)
    {
        stage = 1;
        omp_fulfill_event(own);
    }
#pragma omp task detach(other) depend(inout : stage) shared(stage)
    CHECK(stage++ == 1);
#pragma omp task depend(in : stage) shared(stage)
    CHECK(stage++ == 3);
    while (stage < 2)
        dawdle();
    dawdle();
    stage++;
    omp_fulfill_event(other);
#pragma omp taskwait
    CHECK(stage == 4);
}
#endif

void task_order(void)
{
#pragma omp parallel
    {
#pragma omp single
        {
            dependences();
            group_waits_for_grandchildren();
#ifndef LIBOMP_FOR_LIBGOMP
            detach();
#endif
        }
#pragma omp task
        visits[0]++;
#pragma omp barrier
        CHECK(visits[0] == TEAM);
    }
}
