/* Places the processes of an experiment in its run. Those that share a monotonic clock form a domain, which
   is a host or a time namespace, and are placed together. */
#ifndef LOCKSTEP_MODEL_DOMAINS_H
#define LOCKSTEP_MODEL_DOMAINS_H

#include "model/profile.h"

/* Keeps a damaged time from overflowing a sum. */
#define TIME_MASK (((uint64_t)1 << 61) - 1)

/* Enough of a process file to put it in order. */
struct image_head {
    const char *path;
    struct process_record process;
    int64_t length_ns; /* negative if it has not ended */
    bool is_rank;

    /* Set by place_images. */
    uint32_t domain;
    int64_t start_ns;
    int64_t date_ahead_ns; /* of the date where the experiment is being read */
    knot_array correction; /* which the profile's trace owns */
};

typedef ARRAY(struct image_head) head_array;

/* It also puts the manifest's times of ranks on the run's clock, and adds to the profile's totals. */
void place_images(head_array *heads, struct manifest *manifest, struct profile *profile);
/* Once all threads are read. */
void count_hosts(struct profile *profile);

#endif
