/* Turns the arrivals that each process has noted into the arrivals at each meeting, in the order of time. The
   analysts take the meetings in turns. */
#ifndef LOCKSTEP_MODEL_MEETING_LISTS_H
#define LOCKSTEP_MODEL_MEETING_LISTS_H

#include "model/far_ends.h"

struct meeting_name {
    uint64_t key;
    int64_t number;
};

/* Gives all analysts' shelves of meetings, which each must release. */
const struct spill *gather_meetings(const struct trace *trace, const struct division *division,
                                    const struct spill *shelves, struct analyst *analyst);

/* For one communicator. All zeros is a new one. */
struct meeting_reader {
    const struct spill *shelf;
    struct list_reader arrivals, sources, latest;
};

/* Adds the latest member and the source that had come by the call's end. */
void meeting_reader_add_arrivals(struct meeting_reader *reader, const struct spill *shelves,
                                 unsigned analyst_count, struct meeting_name meeting, struct mpi_call *call);

#endif
