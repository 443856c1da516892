/* How long 0, 1, 2... threads were working: alive, and in no recorded wait. */
#ifndef LOCKSTEP_ANALYSIS_CONCURRENCY_H
#define LOCKSTEP_ANALYSIS_CONCURRENCY_H

#include "model/profile.h"

typedef ARRAY(int64_t) time_array;

/* By the number of threads. Time in which a chosen thread's state is unknown is left out. The caller frees
   the items. Returns false if events were damaged. */
bool measure_concurrency(const struct profile *profile, time_array *levels);

#endif
