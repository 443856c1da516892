/* First-in first-out queues by key, which unlike a map forget a key when its queue is empty. All zeros is an
   empty set. */
#ifndef LOCKSTEP_UTIL_QUEUES_H
#define LOCKSTEP_UTIL_QUEUES_H

#include "util/memory.h"

/* The first member of what is queued. */
struct queued {
    uint64_t key[2];
    struct queued *behind;
    struct queued *last;  /* of its queue, if it is the first, like the next */
    struct queued *other; /* the next queue in its bucket */
};

struct queues {
    struct queued **buckets;
    size_t size;
    size_t count;
};

/* NULL if that queue is empty. */
void *queues_first(const struct queues *queues, uint64_t a, uint64_t b);
/* Reads no item, and may give one of another queue. */
const void *queues_likely_first(const struct queues *queues, uint64_t a, uint64_t b);
void queues_append(struct queues *queues, struct queued *item, uint64_t a, uint64_t b);
void queues_remove(struct queues *queues, struct queued *item);

/* Hands each item over, and leaves the set empty. */
void queues_drain(struct queues *queues, void (*take)(void *item, void *context), void *context);

#endif
