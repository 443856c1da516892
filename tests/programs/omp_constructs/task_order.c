/* The ways to wait for a task. */
#include "parts.h"

struct chain {
    int value;
    atomic_int readers;
};

static void dawdle(void)
{
    nanosleep(&(struct timespec){0, 200000}, NULL);
}

/* Before version 20, libomp may write to the frame of a wait for dependences after that has returned, and
   then crashes with or without Lockstep. That is far rarer when each wait has a stretch of the stack that
   later code leaves alone: the earlier, the deeper. */
static NOINLINE void run_at_depth(int stretches, void (*wait)(struct chain *), struct chain *chain)
{
    volatile char above[stretches * 128 * 1024];
    above[0] = 0;
    wait(chain);
    (void)above[0];
}

static NOINLINE void await_writers(struct chain *chain)
{
#pragma omp taskwait depend(in : chain->value)
    CHECK(chain->value == 10);
}

static NOINLINE void await_readers(struct chain *chain)
{
#pragma omp task depend(out : chain->value) if (0)
    CHECK(chain->readers == 20);
}

static void dependences(void)
{
    struct chain chain = {0};
    for (int i = 0; i < 10; i++) {
#pragma omp task depend(inout : chain.value) shared(chain)
        {
            dawdle();
            CHECK(chain.value++ == i && chain.readers == 2 * i);
        }
        for (int reader = 0; reader < 2; reader++) {
#pragma omp task depend(in : chain.value) shared(chain)
            chain.readers += chain.value == i + 1;
        }
    }
    run_at_depth(2, await_writers, &chain);
    run_at_depth(1, await_readers, &chain);
#pragma omp taskwait
}

static void wait_within_a_wait(void)
{
    int outer = 0;
#pragma omp task depend(out : outer) shared(outer)
    {
        int inner = 0;
#pragma omp task depend(out : inner) shared(inner)
        inner = 1;
#pragma omp task depend(in : inner) shared(inner, outer) if (0)
        outer = inner;
    }
#pragma omp task depend(in : outer) shared(outer) if (0)
    CHECK(outer == 1);
}

/* The others stay away from the tasks, so that one thread does both waits. */
static void nested_waits(void)
{
    atomic_int done = 0;
#pragma omp parallel
    {
        if (omp_get_thread_num() == 0) {
            wait_within_a_wait();
            done = 1;
        }
        while (!done)
            dawdle();
    }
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
    while (stage < 2) { /* The runtime need not wake another thread for the tasks. */
#pragma omp taskyield
        dawdle();
    }
    dawdle();
    stage++;
    omp_fulfill_event(other);
#pragma omp taskwait
    CHECK(stage == 4);
}
#endif

void task_order(void)
{
    nested_waits();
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
