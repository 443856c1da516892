/* Loops of every schedule. GCC calls another entry point for nearly each. */
#include "parts.h"

static volatile unsigned long long high = HIGH;

/* Combined with its region, which takes constant bounds; alone; downwards without a barrier; and wide. */
#define LOOPS(...)                                                 \
    do {                                                           \
        unsigned long long first = high;                           \
        PRAGMA(omp parallel for schedule(__VA_ARGS__))             \
        for (long i = 0; i < TURNS; i++)                           \
            visits[i]++;                                           \
        CHECK_VISITS(TURNS);                                       \
        PRAGMA(omp parallel)                                       \
        {                                                          \
            PRAGMA(omp for schedule(__VA_ARGS__))                  \
            for (long i = 0; i < TURNS; i += 2)                    \
                visits[i]++;                                       \
            CHECK(visits[0] == 1 && visits[TURNS - 2] == 1);       \
            PRAGMA(omp for schedule(__VA_ARGS__) nowait)           \
            for (long i = TURNS - 1; i > 0; i -= 2)                \
                visits[i]++;                                       \
        }                                                          \
        CHECK_VISITS(TURNS);                                       \
        PRAGMA(omp parallel for schedule(__VA_ARGS__))             \
        for (unsigned long long i = first; i < first + TURNS; i++) \
            visits[i - first]++;                                   \
        CHECK_VISITS(TURNS);                                       \
    } while (0)

/* The chunk size and the step are the last arguments, which a hook must pass on the stack. */
static void chunks_stay_whole(void)
{
    int owner[TURNS] = {0};
#pragma omp parallel for schedule(dynamic, 10)
    for (long i = 0; i < 3L * TURNS; i += 3) {
        owner[i / 3] = omp_get_thread_num();
        sched_yield();
    }
    for (int i = 0; i < TURNS; i++)
        CHECK(owner[i] == owner[i - i % 10]);
}

void loops(void)
{
    LOOPS(static);
    LOOPS(static, 7);
    LOOPS(auto);
    LOOPS(dynamic);
    LOOPS(monotonic : dynamic, 3);
    LOOPS(guided);
    LOOPS(monotonic : guided, 3);
    for (omp_sched_t kind = omp_sched_static; kind <= omp_sched_auto; kind++) {
        omp_set_schedule(kind, 4);
        LOOPS(runtime);
        LOOPS(monotonic : runtime);
        LOOPS(nonmonotonic : runtime);
    }
    chunks_stay_whole();
}
