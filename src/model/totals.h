/* Brings a thread's totals, as the runtime left them, to the end of the thread or to a part of the run. */
#ifndef LOCKSTEP_MODEL_TOTALS_H
#define LOCKSTEP_MODEL_TOTALS_H

#include "model/trace.h"

/* `records` are by the thread's own ids, like its sites, which have their calls already. The last is for the
   serial stretch at the end. */
void totals_finish(const struct strand *strand, uint64_t serial_since, struct site_record *records);
void totals_replay(const struct trace *trace, const struct strand *strand, struct site_record *records);

#endif
