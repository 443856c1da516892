/* Works for half of each tick of the kernel, and sleeps across the tick itself. */
#include "work.h"

#define ROUNDS 75

static NOINLINE void work_until(long usec)
{
    while (wall_usec() < usec)
        for (volatile unsigned spin = 0; spin < 1000; spin = spin + 1)
            continue;
}

int main(void)
{
    struct timespec tick;
    CHECK(clock_getres(CLOCK_MONOTONIC_COARSE, &tick) == 0);
    long tick_usec = tick.tv_nsec / 1000;
    for (int round = 0; round < ROUNDS; round++) {
        long start = (wall_usec() / tick_usec + 1) * tick_usec + tick_usec / 8;
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME,
                        &(struct timespec){start / 1000000, start % 1000000 * 1000}, NULL);
        work_until(start + tick_usec / 2);
    }
    return 0;
}
