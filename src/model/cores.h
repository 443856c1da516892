/* Which cores the threads were allowed to run on. */
#ifndef LOCKSTEP_MODEL_CORES_H
#define LOCKSTEP_MODEL_CORES_H

#include "model/profile.h"

/* Over all hosts; 0 if that is unknown. */
unsigned count_cores(const struct profile *profile);

void warn_of_pinning(struct profile *profile);

#endif
