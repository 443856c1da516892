/* Reads the ranks of an experiment once in advance, whatever the filter, to compare their clocks. */
#ifndef LOCKSTEP_MODEL_SURVEY_H
#define LOCKSTEP_MODEL_SURVEY_H

#include "clocks/network.h"
#include "model/domains.h"

struct surveyed_clock {
    knot_array correction; /* of the times that follow from the heads' starts */
    uint32_t group;        /* the first of the domains that jobs tie it to, which stays where it is */
};

struct survey {
    struct surveyed_clock *clocks; /* by domain */
    size_t count;
    bool ranks_span_clocks;
    int64_t error_ns; /* between any two ranks of a job, or UNKNOWN_ERROR */
    uint64_t backward_messages;
};

/* Reads nothing if all ranks are in one domain. */
struct survey survey_clocks(const head_array *heads, size_t domain_count, const struct manifest *manifest);
void survey_free(struct survey *survey);

#endif
