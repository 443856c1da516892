/* Which threads of its own process a thread was waiting for when the record ended. */
#ifndef LOCKSTEP_ANALYSIS_BLOCKERS_H
#define LOCKSTEP_ANALYSIS_BLOCKERS_H

#include "model/trace.h"

/* The wait that it was in; NULL for none, and for an idle OpenMP worker. */
static inline const struct open_span *final_wait(const struct strand *strand)
{
    const struct strand_ending *ending = &strand->ending;
    const struct open_span *top = ending->spans.count ? &ending->spans.items[ending->spans.count - 1] : NULL;
    return top && strand->lasts_to_end && !ending->is_idle && call_kind(top->call) != WAIT_NONE &&
                   top->call != CALL_IDLE
               ? top
               : NULL;
}

/* The strands of one image lie in a row. */
struct strand_range {
    uint32_t first;
    uint32_t end;
};

/* The holders of its lock, the thread that it joins, or the members that its barrier lacks; none if that is
   not certain. The caller frees them. */
index_array find_blockers(const struct trace *trace, struct strand_range process, uint32_t strand);

#endif
