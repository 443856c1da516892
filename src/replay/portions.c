#include "replay/portions.h"

void portions_sum_up(struct portion_sums *sums)
{
    struct course *course = sums->course;
    const struct unsummed_weight *batch = sums->batch;
    size_t count = sums->count;
    uint32_t indices[WEIGHTS_IN_BATCH];
    for (size_t i = 0; i < count; i++)
        map_prefetch(&sums->portion_by_node, batch[i].stretch, batch[i].node);
    for (size_t i = 0; i < count; i++) {
        indices[i] = map_intern(&sums->portion_by_node, batch[i].stretch, batch[i].node,
                                (uint32_t)course->portions.count);
        if (indices[i] == course->portions.count)
            ARRAY_PUSH(course->portions, (struct portion){batch[i].stretch, batch[i].node});
    }
    for (size_t i = 0; i < count; i++) {
        course->portions.items[indices[i]].share += (double)batch[i].weight_ns;
        course->stretches.items[batch[i].stretch].sampled_ns += batch[i].weight_ns;
    }
    sums->count = 0;
}

static int compare_portions(const void *left, const void *right)
{
    const struct portion *a = left;
    const struct portion *b = right;
    return a->stretch != b->stretch ? ORDER(a->stretch, b->stretch) : ORDER(a->node, b->node);
}

void portions_finish(struct portion_sums *sums)
{
    struct course *course = sums->course;
    portions_sum_up(sums);
    map_free(&sums->portion_by_node);
    ARRAY_SORT(course->portions, compare_portions);
    ARRAY_EACH (portion, course->portions) {
        struct stretch *stretch = &course->stretches.items[portion->stretch];
        portion->share /= (double)stretch->sampled_ns;
        if (stretch->portion_count++ == 0)
            stretch->first_portion = (uint32_t)(portion - course->portions.items);
    }
}
