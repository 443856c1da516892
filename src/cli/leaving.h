/* The end of one rank's `run`: it signs off, and if it is the last, finishes the experiment for all. */
#ifndef LOCKSTEP_CLI_LEAVING_H
#define LOCKSTEP_CLI_LEAVING_H

#include "cli/recording.h"
#include "launch/keeper.h"

struct leaving {
    struct run *run;
    struct keeper keeper;
    int console; /* the launcher's stderr, or -1 */
};

/* From here on the rank leaves properly even if `run` is killed. Returns where the outcome must go. */
struct outcome *leaving_prepare(struct leaving *leaving, struct run *run);
void leave_job(struct leaving *leaving);

#endif
