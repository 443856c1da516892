/* Loops whose turns wait for each other. */
#include "parts.h"

static volatile unsigned long long high = HIGH;

#define ORDERED(type, start, ...)                              \
    do {                                                       \
        type first = (start), next = first;                    \
        PRAGMA(omp parallel for ordered schedule(__VA_ARGS__)) \
        for (type i = first; i < first + 20; i++) {            \
            PRAGMA(omp ordered)                                \
            CHECK(i == next++);                                \
        }                                                      \
        CHECK(next == first + 20);                             \
    } while (0)

/* Short, because a waiting thread spins. */
#define DOACROSS(type, start, ...)                                \
    do {                                                          \
        type first = (start), next = first;                       \
        PRAGMA(omp parallel for ordered(1) schedule(__VA_ARGS__)) \
        for (type i = first; i < first + 6; i++) {                \
            PRAGMA(omp ordered depend(sink : i - 1))              \
            CHECK(i == next++);                                   \
            PRAGMA(omp ordered depend(source))                    \
        }                                                         \
        CHECK(next == first + 6);                                 \
    } while (0)

#define IN_EVERY_SCHEDULE(loop, type, start) \
    do {                                     \
        loop(type, start, static, 1);        \
        loop(type, start, dynamic);          \
        loop(type, start, guided);           \
        loop(type, start, runtime);          \
    } while (0)

/* GOMP_doacross_wait takes one argument for each dimension, and eight do not fit the registers. */
static void wait_in_eight_dimensions(void)
{
    atomic_int done[3] = {0};
#pragma omp parallel for ordered(8) schedule(static, 1)
    for (int a = 0; a < 3; a++)
        for (int b = 0; b < 2; b++)
            for (int c = 0; c < 2; c++)
                for (int d = 0; d < 2; d++)
                    for (int e = 0; e < 2; e++)
                        for (int f = 0; f < 2; f++)
                            for (int g = 0; g < 2; g++)
                                for (int h = 0; h < 2; h++) {
#pragma omp ordered depend(sink : a - 1, b, c, d, e, f, g, h)
                                    int before = done[a]++;
                                    CHECK(a == 0 || done[a - 1] > before);
#pragma omp ordered depend(source)
                                }
    CHECK(done[2] == 128);
}

void ordered_loops(void)
{
    omp_set_schedule(omp_sched_dynamic, 2);
    IN_EVERY_SCHEDULE(ORDERED, long, 0);
    IN_EVERY_SCHEDULE(ORDERED, unsigned long long, high);
    IN_EVERY_SCHEDULE(DOACROSS, long, 0);
#ifndef LIBOMP_FOR_LIBGOMP /* It never finishes such a loop, and fails an assertion at the next. */
    IN_EVERY_SCHEDULE(DOACROSS, unsigned long long, high);
#endif
    wait_in_eight_dimensions();
}
