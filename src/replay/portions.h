/* Sums up the samples of each stretch by their stacks. */
#ifndef LOCKSTEP_REPLAY_PORTIONS_H
#define LOCKSTEP_REPLAY_PORTIONS_H

#include "replay/course.h"

#define WEIGHTS_IN_BATCH 64

struct portion_sums {
    struct course *course;
    struct map portion_by_node;
    /* With many threads each sum misses the cache, so a batch fetches them side by side. */
    struct unsummed_weight {
        uint32_t stretch;
        uint32_t node;
        int64_t weight_ns;
    } batch[WEIGHTS_IN_BATCH];
    size_t count;
};

/* Brings the course's portions, whose shares are still weights, and its stretches' samples up to date. */
void portions_sum_up(struct portion_sums *sums);
/* Turns the weights into shares, and tells each stretch its portions. */
void portions_finish(struct portion_sums *sums);

static inline void portions_add(struct portion_sums *sums, uint32_t stretch, uint32_t node, int64_t weight_ns)
{
    sums->batch[sums->count++] = (struct unsummed_weight){stretch, node, weight_ns};
    if (sums->count == WEIGHTS_IN_BATCH)
        portions_sum_up(sums);
}

/* A stretch of one call path needs no entry in the map. It gets its portion when it is new. */
static inline void portions_open_sole(struct course *course, uint32_t stretch, uint32_t node)
{
    course->stretches.items[stretch].first_portion =
        ARRAY_PUSH(course->portions, (struct portion){stretch, node});
}

static inline void portions_add_to_sole(struct course *course, uint32_t stretch, int64_t weight_ns)
{
    struct stretch *work = &course->stretches.items[stretch];
    course->portions.items[work->first_portion].share += (double)weight_ns;
    work->sampled_ns += weight_ns;
}

#endif
