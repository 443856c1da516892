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
    /* Open MPI stops passing on the ranks' output when it ends a job. */
    bool drops_last_output;
    pid_t console; /* its mpirun, if that runs on this host; or 0 */
};

/* False if this process is no rank. */
bool origin_find(struct origin *origin);

/* Whether a daemon of this host belongs to a launch that was over before this one. */
bool origin_succeeds(const struct origin *origin, struct daemon other);

/* Where the launcher would have passed this process's stderr on to, if it may drop that. Otherwise -1. */
int origin_open_console(const struct origin *origin);

#endif
