/* For whom a thread's last MPI call was still waiting when the record ended. It needs no events. */
#ifndef LOCKSTEP_ANALYSIS_AWAITED_H
#define LOCKSTEP_ANALYSIS_AWAITED_H

#include "model/trace.h"
#include "util/map.h"

struct unmet {
    const struct channel
        *channel; /* of the first thing that it lacks, a receive before a send; NULL if unknown */
    int32_t tag;  /* of that, if it is a message */
    index_array
        ranks; /* rising: the peers of all that it lacks of that kind, or who is missing from its meeting */
};

/* Who belongs to which communicator. All zeros is one that has not been asked yet. */
struct memberships {
    struct map first_by_key;
    ARRAY(struct {
        const struct channel *channel;
        uint32_t rank;
        uint32_t next;
    }) members;
};

/* The caller frees the ranks. */
struct unmet find_unmet(const struct trace *trace, struct memberships *memberships, uint32_t strand);
/* Whether the other end of this thing has yet to begin. Adds the ranks that it lacks, unless any would do. */
bool item_is_unmet(const struct trace *trace, struct memberships *memberships,
                   const struct traced_image *image, const struct awaited *item, index_array *ranks);
/* Adds the recorded members of the channel's communicator. Returns whether those are all. */
bool list_communicator(const struct trace *trace, struct memberships *memberships,
                       const struct traced_image *image, const struct channel *channel, index_array *ranks);
void memberships_free(struct memberships *memberships);

void sort_without_repeats(index_array *ranks);

#endif
