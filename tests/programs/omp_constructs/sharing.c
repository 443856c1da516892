/* Sections, single and barriers, run to their end or cancelled. */
#include "parts.h"

static void sections(void)
{
#pragma omp parallel sections
    {
        visits[0]++;
#pragma omp section
        visits[1]++;
    }
#pragma omp parallel
    {
#pragma omp sections
        {
            visits[2]++;
#pragma omp section
            visits[3]++;
        }
        CHECK(visits[2] == 1 && visits[3] == 1);
#pragma omp sections nowait
        {
            visits[4]++;
#pragma omp section
            visits[5]++;
        }
    }
    CHECK_VISITS(6);
}

void sharing(void)
{
    atomic_int arrived = 0;
    sections();
#pragma omp parallel
    for (int round = 0; round < 10; round++) {
        int copied = -1;
#pragma omp single
        visits[round]++;
        CHECK(visits[round] == 1);
#pragma omp single nowait
        visits[10 + round]++;
#pragma omp single copyprivate(copied)
        copied = round;
        CHECK(copied == round);
        arrived++;
#pragma omp barrier
        CHECK(arrived == TEAM * (round + 1));
    }
    CHECK_VISITS(20);
}

/* In each of these, a thread that misses the cancellation either counts itself or never ends. */
static atomic_int missed;

static void cancel_region(void)
{
#pragma omp parallel
    {
        if (omp_get_thread_num() == 0) {
#pragma omp cancel parallel
        }
#pragma omp barrier
        missed++;
    }
}

static void cancel_work(void)
{
#pragma omp parallel
#pragma omp for schedule(dynamic)
    for (int i = 0; i < TEAM; i++)
        for (;; sched_yield()) {
#pragma omp cancel for if (i == 0)
#pragma omp cancellation point for
        }
#pragma omp parallel
    {
#pragma omp sections
        {
            {
#pragma omp cancel sections
                missed++;
            }
#pragma omp section
            for (;; sched_yield()) {
#pragma omp cancellation point sections
            }
        }
        visits[omp_get_thread_num()]++;
    }
    CHECK_VISITS(TEAM);
}

/* A region that could be cancelled has barriers of another kind, whose result says whether to go on. */
static void cancel_nothing(void)
{
#pragma omp parallel
    {
#pragma omp for schedule(dynamic)
        for (int i = TEAM + 1; i < TURNS; i++)
            visits[i]++;
#pragma omp sections
        {
            visits[TEAM]++;
        }
#pragma omp cancel parallel if (missed < 0)
#pragma omp barrier
        visits[omp_get_thread_num()]++;
    }
    CHECK_VISITS(TURNS);
}

static void cancel_tasks(void)
{
#pragma omp parallel
#pragma omp single
#pragma omp taskgroup
    {
#pragma omp task
        {
#pragma omp cancel taskgroup
            missed++;
        }
#pragma omp taskwait
#pragma omp task
        missed++;
    }
}

void cancellation(void)
{
    CHECK(omp_get_cancellation());
    cancel_nothing();
    cancel_region();
    cancel_work();
    cancel_tasks();
    CHECK(missed == 0);
}
