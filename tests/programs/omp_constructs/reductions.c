/* For a task reduction, libgomp reads the start of the data that it otherwise only hands to the body. */
#include "parts.h"

static void of_threads(void)
{
    int sum = 0, largest = 0, halves[2] = {0};
    long double wide = 0;
#pragma omp parallel for reduction(+ : sum, wide, halves) reduction(max : largest) schedule(dynamic)
    for (int i = 0; i < TURNS; i++) {
        sum += i;
        wide += i;
        halves[i % 2]++;
        largest = i > largest ? i : largest;
    }
    CHECK(sum == SUM_OF_TURNS && wide == sum && largest == TURNS - 1 && halves[1] == TURNS / 2);
}

static void of_a_region(void)
{
    int sum = 0;
#pragma omp parallel reduction(task, + : sum)
    {
        sum += 100;
#pragma omp task in_reduction(+ : sum)
        sum++;
    }
    CHECK(sum == 101 * TEAM);
}

static void of_shared_work(void)
{
    int sum = 0;
#pragma omp parallel
    {
#pragma omp for reduction(task, + : sum) schedule(dynamic)
        for (int i = 0; i < TURNS; i++) {
#pragma omp task in_reduction(+ : sum)
            sum += i;
        }
#pragma omp sections reduction(task, + : sum)
        {
#pragma omp task in_reduction(+ : sum)
            sum++;
        }
    }
    CHECK(sum == SUM_OF_TURNS + 1);
}

static void of_groups(void)
{
    int grouped = 0, looped = 0;
#pragma omp parallel
#pragma omp single
    {
#pragma omp taskgroup task_reduction(+ : grouped)
        {
            for (int i = 0; i < TURNS; i++) {
#pragma omp task in_reduction(+ : grouped)
                grouped += i;
            }
#pragma omp taskloop in_reduction(+ : grouped) nogroup
            for (int i = 0; i < TURNS; i++)
                grouped += i;
        }
#pragma omp taskloop reduction(+ : looped) grainsize(7)
        for (int i = 0; i < TURNS; i++)
            looped += i;
    }
    CHECK(grouped == 2 * SUM_OF_TURNS && looped == SUM_OF_TURNS);
}

void reductions(void)
{
    of_threads();
    of_a_region();
    of_shared_work();
    of_groups();
}
