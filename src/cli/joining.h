/* How the `run`s of one job's ranks come to share an experiment, with no channel but the file system. */
#ifndef LOCKSTEP_CLI_JOINING_H
#define LOCKSTEP_CLI_JOINING_H

#include "cli/recording.h"

enum joining { NOT_ENROLLED, ENROLLED_BUT_UNFIT, READY };

/* Enrols this rank in its job's experiment, and makes that if no other rank has. */
enum joining join_job(struct run *run, struct error *error);

#endif
