/* Whether a process had yet to finish when its record ended, and whether that was its own doing. */
#ifndef LOCKSTEP_ANALYSIS_UNTIMELY_H
#define LOCKSTEP_ANALYSIS_UNTIMELY_H

#include "analysis/blockers.h"
#include "model/profile.h"

enum process_outcome {
    OUTCOME_FINISHED,
    OUTCOME_UNFINISHED, /* it still runs, or was ended from outside */
    OUTCOME_CRASHED,    /* its last act says where, as for the next */
    OUTCOME_GAVE_UP,    /* an exit without MPI_Finalize, or for an error of Fortran's */
};

/* The strand whose last act this was, or NO_INDEX. */
uint32_t strand_of_last_act(const struct trace *trace, struct strand_range process);

enum process_outcome outcome_of(const struct profile *profile, struct strand_range process);

static inline bool lacks_finalize(const struct traced_image *image)
{
    return (image->rank.flags & (RANK_IS_TRACED | RANK_FINALIZED)) == RANK_IS_TRACED;
}

#endif
