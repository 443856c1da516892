#include "clocks/bounds.h"

#define MOST_BINS 1024
#define BINS_IN_ALL (1 << 15)
#define MOST_IN_A_HULL 32
#define FEWEST_TO_REDUCE 32

struct hulls {
    bound_array bounds;
    size_t reduced_count;
};

static int compare_sends(const void *left, const void *right)
{
    const struct bound *a = left;
    const struct bound *b = right;
    return a->sent_ns != b->sent_ns ? ORDER(a->sent_ns, b->sent_ns) : ORDER(a->received_ns, b->received_ns);
}

static bool is_slower_than_chord(const struct bound *first, const struct bound *middle,
                                 const struct bound *last)
{
    return (__int128)(middle->received_ns - first->received_ns) * (last->sent_ns - first->sent_ns) >=
           (__int128)(last->received_ns - first->received_ns) * (middle->sent_ns - first->sent_ns);
}

/* A power of two of them, so that wider bins are made of whole narrower ones. */
static int64_t bin_width_ns(const struct bound_store *store)
{
    size_t bins = MOST_BINS;
    while (bins > 1 && bins * store->directions.count > BINS_IN_ALL)
        bins /= 2;
    return (interval_length(store->span) / MOST_BINS + 1) * (int64_t)(MOST_BINS / bins);
}

static size_t thin(struct bound_store *store, struct bound *hull, size_t count)
{
    if (count <= MOST_IN_A_HULL)
        return count;
    for (size_t i = 0; i < MOST_IN_A_HULL; i++)
        hull[i] = hull[i * (count - 1) / (MOST_IN_A_HULL - 1)];
    store->is_thinned = true;
    return MOST_IN_A_HULL;
}

static void reduce(struct bound_store *store, struct hulls *hulls)
{
    ARRAY_SORT(hulls->bounds, compare_sends);
    struct bound *bounds = hulls->bounds.items;
    int64_t width_ns = bin_width_ns(store);
    size_t kept = 0;
    for (size_t i = 0; i < hulls->bounds.count;) {
        int64_t bin_end_ns =
            bounds[i].sent_ns + width_ns - (bounds[i].sent_ns - store->span.from_ns) % width_ns;
        struct bound *hull = bounds + kept;
        size_t count = 0;
        for (; i < hulls->bounds.count && bounds[i].sent_ns < bin_end_ns; i++) {
            if (count > 0 && hull[count - 1].sent_ns == bounds[i].sent_ns)
                continue;
            while (count > 1 && is_slower_than_chord(&hull[count - 2], &hull[count - 1], &bounds[i]))
                count--;
            hull[count++] = bounds[i];
        }
        kept += thin(store, hull, count);
    }
    hulls->bounds.count = hulls->reduced_count = kept;
}

void bound_store_add(struct bound_store *store, struct bound bound)
{
    uint32_t index = map_intern(&store->direction_by_clocks, bound.sender, bound.receiver,
                                (uint32_t)store->directions.count);
    if (index >= store->directions.count)
        ARRAY_PUSH(store->directions, (struct hulls){0});
    struct hulls *hulls = &store->directions.items[index];
    ARRAY_PUSH(hulls->bounds, bound);
    if (hulls->bounds.count >= 2 * hulls->reduced_count + FEWEST_TO_REDUCE)
        reduce(store, hulls);
}

void bound_store_drain(struct bound_store *store, bound_array *bounds)
{
    ARRAY_EACH (hulls, store->directions) {
        reduce(store, hulls);
        ARRAY_EACH (bound, hulls->bounds)
            ARRAY_PUSH(*bounds, *bound);
        free(hulls->bounds.items);
    }
    free(store->directions.items);
    map_free(&store->direction_by_clocks);
    *store = (struct bound_store){store->span, store->is_thinned};
}
