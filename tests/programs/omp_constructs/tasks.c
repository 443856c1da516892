/* Tasks and their data, which the runtime copies, aligns, and for a taskloop also writes to. */
#include <stdint.h>

#include "parts.h"

#define DEPTH 1000

#ifdef __clang__ /* It refuses to copy an array of variable length to a task, and misaligns wide data. */
#define LENGTH 37
#define ALIGNMENT 8
#else
#define LENGTH array_length
#define ALIGNMENT 256
#endif

static int deferred;
static volatile int array_length = 37;
static volatile unsigned long long high = HIGH;

static NOINLINE int is_aligned(const void *address)
{
    const void *volatile unknown = address;
    return (uintptr_t)unknown % ALIGNMENT == 0;
}

static void copy_array(void)
{
    int length = array_length, array[LENGTH];
    CHECK(length > 0);
    for (int turn = 0; turn < TURNS; turn++) {
        for (int i = 0; i < length; i++)
            array[i] = turn;
#pragma omp task firstprivate(array) if (deferred)
        visits[array[0]] += array[length - 1]-- == turn;
        CHECK(array[length - 1] == turn);
    }
#pragma omp taskwait
    CHECK_VISITS(TURNS);
}

static void copy_aligned(void)
{
    struct {
        _Alignas(ALIGNMENT) int turn;
    } aligned;
    for (aligned.turn = 0; aligned.turn < TURNS; aligned.turn++) {
#pragma omp task firstprivate(aligned) if (deferred)
        visits[aligned.turn] += is_aligned(&aligned);
    }
#pragma omp taskwait
    CHECK_VISITS(TURNS);
}

static void clauses(void)
{
#pragma omp task if (0)
    visits[0]++;
    CHECK(visits[0] == 1);
#pragma omp task final(1)
    {
#pragma omp task
        visits[1] += omp_in_final();
        CHECK(visits[1] == 1);
    }
#pragma omp task untied
    {
#pragma omp taskyield
        visits[2]++;
    }
#pragma omp task mergeable
    visits[3]++;
    for (int i = 4; i < TURNS; i++) {
#pragma omp task priority(i % 5)
        visits[i]++;
    }
#pragma omp taskwait
    CHECK_VISITS(TURNS);
}

static void taskloops(void)
{
    unsigned long long first = high;
    int last = 0, ones[2] = {1, 1};
#pragma omp taskloop grainsize(7) lastprivate(last) if (deferred)
    for (int i = 0; i < TURNS; i++)
        visits[last = i]++;
    CHECK(last == TURNS - 1);
    CHECK_VISITS(TURNS);
#pragma omp taskloop num_tasks(5) nogroup firstprivate(ones) if (deferred)
    for (long i = 0; i < TURNS; i++)
        visits[i] += ones[i % 2];
#pragma omp taskwait
    CHECK_VISITS(TURNS);
#ifndef LIBOMP_FOR_LIBGOMP /* Its GOMP_taskloop fails an assertion on a negative step. */
#pragma omp taskloop if (deferred)
    for (long i = TURNS - 1; i >= 0; i--)
        visits[i]++;
    CHECK_VISITS(TURNS);
#endif
#pragma omp taskloop if (deferred)
    for (unsigned long long i = first; i < first + TURNS; i++)
        visits[i - first]++;
    CHECK_VISITS(TURNS);
}

static int descend(int depth)
{
    int deepest = depth;
    if (depth < DEPTH) {
#pragma omp task shared(deepest)
        deepest = descend(depth + 1);
#pragma omp taskwait
    }
    return deepest;
}

static void make_tasks(void)
{
    for (deferred = 0; deferred < 2; deferred++) {
        taskloops();
#ifdef LIBOMP_FOR_LIBGOMP /* Its GOMP_task skips the copy function of an undeferred task. */
        if (!deferred)
            continue;
#endif
        copy_array();
        copy_aligned();
    }
    clauses();
    CHECK(descend(0) == DEPTH);
}

void tasks(void)
{
#pragma omp parallel
#pragma omp single
    make_tasks();
    make_tasks(); /* Without a team, each runs at once. */
}
