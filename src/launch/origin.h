/* The launcher that started this process as a rank. */
#ifndef LOCKSTEP_LAUNCH_ORIGIN_H
#define LOCKSTEP_LAUNCH_ORIGIN_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "job/identity.h"
#include "job/launchers.h"

struct origin {
    struct job_identity job;
    struct daemon daemon; /* all zeros if it is not in sight */
    bool kills_in_stages; /* as Open MPI does: SIGTERM, and SIGKILL when the first rank has gone */
    pid_t front;          /* mpirun, if it is an ancestor; or 0 */
};

/* False if this process is no rank. */
bool origin_find(struct origin *origin);

/* Whether a daemon of this host belongs to a launch that was over before this one. */
bool origin_succeeds(const struct origin *origin, struct daemon other);

/* A launcher stops passing the ranks' output on when it ends a job. This is where stderr would have gone,
   or -1. */
int origin_open_console(const struct origin *origin);

#endif
