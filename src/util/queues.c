#include "util/queues.h"

#include "format/hash.h"

#define FIRST_SIZE 256
/* Passing another queue in a bucket often misses the cache. */
#define BUCKETS_FOR_EACH 4

static inline struct queued **bucket_of(const struct queues *queues, uint64_t a, uint64_t b)
{
    return &queues->buckets[hash_mix(a, b) & (queues->size - 1)];
}

/* Of the queue's first item, or the null at the end of its bucket. */
static inline struct queued **link_of(const struct queues *queues, uint64_t a, uint64_t b)
{
    struct queued **link = bucket_of(queues, a, b);
    while (*link && ((*link)->key[0] != a || (*link)->key[1] != b))
        link = &(*link)->other;
    return link;
}

void *queues_first(const struct queues *queues, uint64_t a, uint64_t b)
{
    return queues->size ? *link_of(queues, a, b) : NULL;
}

const void *queues_likely_first(const struct queues *queues, uint64_t a, uint64_t b)
{
    return queues->size ? *bucket_of(queues, a, b) : NULL;
}

NOT_INLINED static void grow(struct queues *queues)
{
    size_t size = queues->size ? 2 * queues->size : FIRST_SIZE;
    struct queues larger = {allocate(size, sizeof(void *)), size, queues->count};
    for (size_t i = 0; i < queues->size; i++)
        for (struct queued *first; (first = queues->buckets[i]);) {
            queues->buckets[i] = first->other;
            first->other = NULL;
            *link_of(&larger, first->key[0], first->key[1]) = first;
        }
    free(queues->buckets);
    *queues = larger;
}

void queues_append(struct queues *queues, struct queued *item, uint64_t a, uint64_t b)
{
    if (queues->count * BUCKETS_FOR_EACH >= queues->size)
        grow(queues);
    struct queued **link = link_of(queues, a, b);
    *item = (struct queued){{a, b}, .last = item};
    if (*link) {
        (*link)->last->behind = item;
        (*link)->last = item;
    } else {
        *link = item;
        queues->count++;
    }
}

void queues_remove(struct queues *queues, struct queued *item)
{
    struct queued **link = link_of(queues, item->key[0], item->key[1]);
    struct queued *before = *link;
    if (before == item && item->behind) {
        *link = item->behind;
        item->behind->last = item->last;
        item->behind->other = item->other;
    } else if (before == item) {
        *link = item->other;
        queues->count--;
    } else {
        // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): the item is in this queue
        while (before->behind != item)
            before = before->behind;
        before->behind = item->behind;
        (*link)->last = item->behind ? (*link)->last : before;
    }
}

void queues_drain(struct queues *queues, void (*take)(void *item, void *context), void *context)
{
    for (size_t i = 0; i < queues->size; i++)
        for (struct queued *item; (item = queues->buckets[i]);) {
            queues_remove(queues, item);
            take(item, context);
        }
    free(queues->buckets);
    *queues = (struct queues){0};
}
