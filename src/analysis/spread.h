/* How each function's CPU time is spread over the ranks. */
#ifndef LOCKSTEP_ANALYSIS_SPREAD_H
#define LOCKSTEP_ANALYSIS_SPREAD_H

#include "model/profile.h"

/* A rank without the function counts with no time. Of equal ranks, the lowest is named. */
struct extremes {
    int64_t sum_ns;
    int64_t least_ns;
    int64_t most_ns;
    int32_t least_rank;
    int32_t most_rank;
};

struct spread {
    uint32_t function;
    bool is_outside_mpi; /* at least once; an MPI call itself is too */
    struct extremes total;
    struct extremes self;
};

typedef ARRAY(struct spread) spread_array;

/* One for each function that some rank was sampled in. The caller frees the items. */
spread_array find_spreads(const struct profile *profile);

#endif
