/* Uses all of lockstep.h, as C or as C++. */
#include <lockstep.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

#include "planted.h"

WORK(recorded_work)
WORK(paused_work)

static void recur(int depth)
{
    lockstep_region_begin("recursive");
    if (depth > 0)
        recur(depth - 1);
    else
        usleep(2 * UNIT);
    lockstep_region_end("recursive");
}

static void *sleep_through_pause(void *unused)
{
    usleep(6 * UNIT);
    return unused;
}

static void with_pause(void)
{
    pthread_t sleeper;
    pthread_create(&sleeper, NULL, sleep_through_pause, NULL);
    lockstep_region_begin("round the pause");
    recorded_work(2 * UNIT);
    lockstep_pause();
    lockstep_mark("unseen");
    paused_work(2 * UNIT);
    usleep(UNIT);
    lockstep_resume();
    recorded_work(2 * UNIT);
    lockstep_region_end("round the pause");
    pthread_join(sleeper, NULL);
}

int main(int count, char **arguments)
{
    char name[32];
    if (count > 1 && strcmp(arguments[1], "pause") == 0) {
        with_pause();
        return 0;
    }
    for (int step = 0; step < 4; step++) {
        strcpy(name, "step");
        lockstep_region_begin(name);
        strcpy(name, "overwritten");
        lockstep_counter("residual", 1.0 / (1 << step));
        recorded_work(UNIT / 2);
        lockstep_region_end("step");
    }
    lockstep_mark("<b>=half\033[31m");
    recur(2);
    lockstep_region_end("never begun");
    lockstep_region_begin("never ended");
    puts("done");
    return 0;
}
