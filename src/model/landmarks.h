/* A first comparison of clocks, which needs no events: the ranks of a job leave MPI_Init, and MPI_Finalize,
   at about the same time. It overrules dates that are far off, so that few messages seem to be in flight. */
#ifndef LOCKSTEP_MODEL_LANDMARKS_H
#define LOCKSTEP_MODEL_LANDMARKS_H

#include "model/trace.h"

struct rough_clock {
    int64_t shift_ns;
    uint32_t group; /* the first of the domains that jobs tie it to, which is not shifted */
};

/* `domains` is by image, and the allocated result by domain. */
struct rough_clock *compare_landmarks(const struct trace *trace, const uint32_t *domains,
                                      size_t domain_count);

#endif
