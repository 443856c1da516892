/* Samples say where time went, but only roughly how much. The thread's exact CPU clock says how much. */
#ifndef LOCKSTEP_MODEL_CALIBRATION_H
#define LOCKSTEP_MODEL_CALIBRATION_H

#include <stdbool.h>

#include "format/records.h"

/* What to multiply the recorded weights by. */
struct calibration {
    double scale[SOURCE_COUNT];
    bool missed_by_ticks; /* much of its time rests on ticks, and it ran mostly between them */
};

struct calibration calibrate(const struct thread_record *thread, uint64_t tick_ns, uint32_t rate_hz);

#endif
