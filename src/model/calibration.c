#include "model/calibration.h"

#include <math.h>

#include "format/units.h"

/* Below this, a thread's few samples stand for the many short threads that got none. */
#define FEWEST_TICKS 8.0
#define STANDARD_ERRORS 3.0
#define MANY_SAMPLES 25.0 /* if so many outweigh their thread, a hypervisor took the rest */
/* Shares of a thread's CPU time. Perf's clock runs on while a hypervisor has the CPU, and the thread's does
 * not. */
#define MOST_STOLEN 0.08
#define MOST_MISSED 0.03
#define MOST_AFTER_LAST_TICK 0.3 /* of a thread that ticks seldom hit */

/* Ticks can fall into step with a loop, so they must roughly agree with the time that perf did not see. A
   gap too wide for chance has another cause, and stays a gap. */
static double kernel_time(double ticked, double unseen, double cpu, double tick)
{
    double by_chance = ticked * (1 + STANDARD_ERRORS / sqrt(ticked / tick));
    double least = fmin(unseen - MOST_MISSED * cpu, by_chance);
    return fmax(fmin(fmax(ticked, least), unseen + MOST_STOLEN * cpu), 0);
}

struct calibration calibrate(const struct thread_record *thread, uint64_t tick_ns, uint32_t rate_hz)
{
    double cpu = (double)thread->cpu_end_ns - (double)thread->cpu_begin_ns;
    double ticked = (double)thread->tick_end_ns - (double)thread->tick_begin_ns;
    double tick = (double)tick_ns;
    struct calibration calibration = {{1, 1, 1}};
    if (tick <= 0 || cpu < FEWEST_TICKS * tick)
        return calibration;
    double user = (double)thread->weight_ns[SOURCE_PERF];
    double timer = (double)thread->weight_ns[SOURCE_TIMER];
    double kernel = (double)thread->weight_ns[SOURCE_KERNEL];
    calibration.missed_by_ticks =
        ticked < (1 - MOST_AFTER_LAST_TICK) * cpu && user < (1 - MOST_AFTER_LAST_TICK / 2) * cpu;
    if (kernel >= FEWEST_TICKS * tick) {
        calibration.scale[SOURCE_KERNEL] = kernel_time(kernel, cpu - user - timer, cpu, tick) / kernel;
        kernel *= calibration.scale[SOURCE_KERNEL];
    }
    /* With few samples, as at a low rate, one that outweighs its thread makes up for threads without any. */
    double fit = user + timer + kernel > 0 ? cpu / (user + timer + kernel) : 1;
    double largest_fit =
        calibration.missed_by_ticks && timer > user ? 1 / (1 - MOST_AFTER_LAST_TICK) : 1 + 2 * MOST_MISSED;
    double smallest_fit = user * rate_hz >= MANY_SAMPLES * NS_PER_S ? 0 : 1 / (1 + 4 * MOST_STOLEN);
    for (int source = 0; source < SOURCE_COUNT && fit >= smallest_fit && fit <= largest_fit; source++)
        calibration.scale[source] *= fit;
    return calibration;
}
