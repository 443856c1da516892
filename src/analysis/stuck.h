/* Where each thread was when the record of an unfinished process ended, and for whom it was waiting. It needs
   no events. */
#ifndef LOCKSTEP_ANALYSIS_STUCK_H
#define LOCKSTEP_ANALYSIS_STUCK_H

#include "analysis/awaited.h"
#include "analysis/unreceived.h"
#include "analysis/untimely.h"
#include "analysis/user_code.h"

enum stuck_kind { STUCK_CRASHED, STUCK_ABORTS, STUCK_EXITED, STUCK_WAITS };

struct stuck_thread {
    uint32_t strand;
    enum stuck_kind kind;
    enum call call; /* unless it crashed or exited */
    struct user_place place;
    bool is_shown;
    bool is_unfollowed; /* it crashed, and `strand` only tells its process */
    bool polls;
    bool exited_inside;   /* the MPI library ended the process from this call */
    int64_t since_ns;     /* or the time of the crash */
    int64_t wait_ns;      /* until the record ends; -1 if unknown */
    uint32_t cycle;       /* the number of its deadlock from 1, or 0 */
    index_array blockers; /* strands of its own process */

    /* Of an MPI call. */
    struct unmet unmet;
    int32_t peer;                               /* or NO_RANK */
    int32_t tag;                                /* negative for none */
    const struct unreceived_message *near_miss; /* or NULL */
};

struct stuck_process {
    struct strand_range strands;
    enum process_outcome outcome;
};

struct stuck {
    ARRAY(struct stuck_thread) threads; /* crashes first, by time; then deadlocks; then by rank and thread */
    struct stuck_process *processes;    /* by image */
    uint32_t *thread_by_strand;         /* NO_INDEX for one that is not stuck */
    struct memberships memberships;
    struct unreceived unreceived;
};

/* The filter decides only which are shown. */
struct stuck find_stuck(const struct profile *profile);
void stuck_free(struct stuck *stuck);

/* NULL if it is not stuck. */
static inline const struct stuck_thread *stuck_thread_of(const struct stuck *stuck, uint32_t strand)
{
    uint32_t index = stuck->thread_by_strand[strand];
    return index < stuck->threads.count ? &stuck->threads.items[index] : NULL;
}

static inline bool stuck_in_meeting(const struct stuck_thread *thread)
{
    return thread->unmet.channel && thread->unmet.channel->record.kind == CHANNEL_MEETINGS;
}

#endif
