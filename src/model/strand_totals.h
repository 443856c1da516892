/* Checks and finishes one thread's totals, and adds them to the profile in the run's time. */
#ifndef LOCKSTEP_MODEL_STRAND_TOTALS_H
#define LOCKSTEP_MODEL_STRAND_TOTALS_H

#include "model/trace_reading.h"

/* For a thread of the profile's newest image. It takes the strand over. */
void strand_add(struct trace_reading *trace, const struct strand *strand, struct thread_totals *totals);

#endif
