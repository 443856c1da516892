/* Each construct calls a function that is named after it. */
#include "work.h"

#define WORKER(name)                                                   \
    static NOINLINE void name(void)                                    \
    {                                                                  \
        SPIN(20000 + __LINE__); /* or the compiler would merge them */ \
    }

WORKER(in_loop)
WORKER(in_outer)
WORKER(in_nested)
WORKER(in_task)
WORKER(in_taskloop)
WORKER(in_folded)
WORKER(in_main)

static volatile int sink;

static inline __attribute__((always_inline)) void touch(void)
{
    sink = 1;
}

static NOINLINE int loop(int count)
{
    int sum = 0;
#pragma omp parallel for reduction(+ : sum)
    for (int i = 0; i < count; i++) {
        in_loop();
        sum += i;
    }
    return sum;
}

static NOINLINE void nest(void)
{
#pragma omp parallel
    {
        touch();
        in_outer();
#pragma omp parallel
        {
            in_nested();
            touch();
        }
    }
}

NOINLINE void spawn(int count)
{
#pragma omp parallel
#pragma omp single
    {
#pragma omp task firstprivate(count)
        {
            touch();
            in_task();
            sink = count;
        }
        int last = 0;
#pragma omp taskloop lastprivate(last)
        for (int i = 0; i < count; i++) {
            in_taskloop();
            last = i;
        }
        sink = last;
    }
}

static inline __attribute__((always_inline)) void folded(void)
{
#pragma omp parallel
    {
        in_folded();
        NO_TAIL_CALL();
    }
}

int main(int argc, char **argv)
{
    (void)argv;
    sink = loop(argc + 1);
    nest();
    spawn(argc + 1);
    folded();
#pragma omp parallel
    {
        in_main();
        SPIN(20000); /* the line of the body */
    }
    return 0;
}
