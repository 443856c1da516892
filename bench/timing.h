/* Times an operation from inside the program, which leaves out a tool's start and finish. */
#ifndef LOCKSTEP_BENCH_TIMING_H
#define LOCKSTEP_BENCH_TIMING_H

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define WARM_UP_NS 50000000
#define WINDOW_NS 4000000 /* holds some samples, and the start of a block of events */
#define WINDOWS 75

static inline long now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

/* `repeat` does the operation `batch` times, which must be enough to dwarf a reading of the clock. */
static inline double mean_ns(void (*repeat)(int), int batch, long duration_ns)
{
    long start = now_ns(), elapsed, done = 0;
    do {
        repeat(batch);
        done += batch;
    } while ((elapsed = now_ns() - start) < duration_ns);
    return (double)elapsed / (double)done;
}

static inline int compare_costs(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* The median of the windows leaves out those in which the program was stopped, or lost a core. */
static inline void print_cost(void (*repeat)(int), int batch)
{
    double costs[WINDOWS];
    mean_ns(repeat, batch, WARM_UP_NS);
    for (int i = 0; i < WINDOWS; i++)
        costs[i] = mean_ns(repeat, batch, WINDOW_NS);
    qsort(costs, WINDOWS, sizeof *costs, compare_costs);
    printf("ns: %.3f\n", costs[WINDOWS / 2]);
}

#endif
