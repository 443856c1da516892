/* Turns stuck threads into a wait-for graph. A wait that may yet end by itself gets no edges. */
#ifndef LOCKSTEP_ANALYSIS_DEADLOCKS_H
#define LOCKSTEP_ANALYSIS_DEADLOCKS_H

#include "analysis/stuck.h"

/* Sets each thread's cycle. */
void mark_deadlocks(const struct trace *trace, struct stuck *stuck);

#endif
