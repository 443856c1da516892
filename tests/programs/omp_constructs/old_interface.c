/* The calls that GCC made before 4.9: the program itself runs the primary thread's share, between two. */
#include <stdbool.h>

#include "parts.h"

typedef void body(void *);
void GOMP_parallel_start(body *, void *, unsigned threads), GOMP_parallel_end(void);
void GOMP_parallel_loop_dynamic_start(body *, void *, unsigned threads, long from, long to, long step,
                                      long chunk);
bool GOMP_loop_dynamic_next(long *from, long *to);
void GOMP_parallel_sections_start(body *, void *, unsigned threads, unsigned count);
unsigned GOMP_sections_next(void);
void GOMP_barrier(void), GOMP_loop_end_nowait(void), GOMP_sections_end_nowait(void);

static void inner(void *first)
{
    visits[*(int *)first + omp_get_thread_num()]++;
    GOMP_barrier();
    CHECK(visits[*(int *)first] == 1 && visits[*(int *)first + 1] == 1);
}

/* Returns while the team runs, so nothing of the region may live in the frames of this call. */
static NOINLINE void start(body *function, void *data, unsigned threads)
{
    GOMP_parallel_start(function, data, threads);
    NO_TAIL_CALL();
}

static NOINLINE void overwrite_stack(void)
{
    volatile char junk[4096];
    for (size_t i = 0; i < sizeof junk; i++)
        junk[i] = -1;
}

static void outer(void *data)
{
    int first = 2 * omp_get_thread_num();
    CHECK(data == visits);
    start(inner, &first, 2);
    overwrite_stack();
    inner(&first);
    GOMP_parallel_end();
}

static void loop(void *data)
{
    CHECK(data == visits);
    for (long from, to; GOMP_loop_dynamic_next(&from, &to);) {
        CHECK(from % 10 == 0);
        for (; from < to; from += 2)
            visits[from / 2]++;
    }
    GOMP_loop_end_nowait();
}

static void sections(void *data)
{
    CHECK(data == visits);
    for (unsigned section; (section = GOMP_sections_next());)
        visits[section - 1]++;
    GOMP_sections_end_nowait();
}

void old_interface(void)
{
    omp_set_max_active_levels(2);
    for (int round = 0; round < 3; round++) {
        start(outer, visits, TEAM);
        overwrite_stack();
        outer(visits);
        GOMP_parallel_end();
        CHECK_VISITS(2 * TEAM);

        GOMP_parallel_loop_dynamic_start(loop, visits, TEAM, 0, 2L * TURNS, 2, 5);
        loop(visits);
        GOMP_parallel_end();
        CHECK_VISITS(TURNS);

        GOMP_parallel_sections_start(sections, visits, TEAM, 5);
        sections(visits);
        GOMP_parallel_end();
        CHECK_VISITS(5);
    }
}
