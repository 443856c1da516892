/* The state of reading one experiment. Times count from the start of its run. */
#ifndef LOCKSTEP_MODEL_READING_H
#define LOCKSTEP_MODEL_READING_H

#include "model/blind_spots.h"
#include "model/caveats.h"
#include "model/filter.h"

struct launch {
    const char *host;
    const char *path;
    int64_t time_ns;
    uint32_t pid;
    uint32_t obstacle;
};

struct reading {
    struct profile *profile;
    const struct filter *filter;
    const char *experiment;
    const struct manifest *manifest;
    int64_t shift_ns;      /* the length of the experiments before it */
    knot_array correction; /* of the image that is being read */
    struct caveats caveats;
    struct blind_spots blind_spots;
    ARRAY(struct launch) launches;
    uint64_t damaged_records;
    int64_t last_activity_ns;
};

/* The part of the run that was both recorded and chosen. */
static inline struct interval reading_window(const struct reading *reading)
{
    const struct manifest *manifest = reading->manifest;
    int64_t close_ns = manifest->duration_ns ? manifest->start_after_ns + manifest->duration_ns : INT64_MAX;
    return (struct interval){later(reading->filter->since_ns, manifest->start_after_ns),
                             earlier(reading->filter->until_ns, close_ns)};
}

#endif
