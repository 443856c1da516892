/* Matches the calls of one process at a time, so that analysts can share the processes. In a first pass each
   notes the ends of its messages and its arrivals at meetings on a shelf. In a second it finds the others'
   there. */
#ifndef LOCKSTEP_MODEL_FAR_ENDS_H
#define LOCKSTEP_MODEL_FAR_ENDS_H

#include "model/division.h"
#include "model/matching.h"
#include "sharing/shelf.h"

/* A send, the posting of a receive, or an arrival. */
struct noted_end {
    int64_t number;
    int64_t time_ns;
    uint32_t strand;
    uint32_t
        detail; /* of a receive, the microseconds until it ended; of an arrival, whether it is the source's */
};

/* An image owns lists by its channels' keys. Other owners have one of these added. */
enum {
    OWNER_OF_GAPS = 1,
    OWNER_OF_ACTIVITIES,
    OWNER_OF_SUMS,
    OWNER_OF_MEETINGS,
    OWNER_OF_SOURCES,
    OWNER_OF_LATEST
};
#define LIST_OF(kind, key) ((struct list_name){(uint64_t)(kind) << 32, key})

struct far_ends *far_ends_start(const struct trace *trace, const struct division *division,
                                struct shelf_writer *shelf);
/* Before and after each image's steps, in both passes. */
void far_ends_begin_image(struct far_ends *ends, uint32_t image);
void far_ends_finish_image(struct far_ends *ends);
/* Between the passes, with all analysts' shelves. */
void far_ends_turn(struct far_ends *ends, const struct spill *shelves, struct analyst *analyst);
/* Returns the number of receives whose sender has all its events, and no such send. */
uint64_t far_ends_finish(struct far_ends *ends, struct analyst *analyst);

/* For the matcher. In the first pass nothing is found. */

/* The other end of a send, a receive or a probe, which was seen at `seen_ns`. */
struct arrival far_ends_match(struct far_ends *ends, const struct fact *fact, struct arrival own,
                              int64_t seen_ns);
void far_ends_withdraw(struct far_ends *ends, const struct fact *send);
void far_ends_join(struct far_ends *ends, const struct fact *fact, struct arrival own);
/* Adds the latest member and the source that had come by the call's end. */
void far_ends_leave(struct far_ends *ends, const struct fact *fact, struct mpi_call *call);
/* The number of the image's threads without events has gone from 0 or to 0. */
void far_ends_note_blindness(struct far_ends *ends, bool is_blind, int64_t now_ns);

#endif
