#include "clocks/guesses.h"

#include <math.h>

#define MOST_KEPT 64
#define FEWEST_TRUSTED 6
/* Members leave this far apart anyway. */
#define SCATTER_NS 1e6

/* Spread evenly over all that were seen. */
struct coincidences {
    struct knot kept[MOST_KEPT];
    size_t count;
    uint64_t seen;
    uint64_t stride;
};

void guesses_add(struct guesses *guesses, uint32_t clock, int64_t time_ns, uint32_t other, int64_t other_ns)
{
    uint32_t index = map_intern(&guesses->pair_by_clocks, clock, other, (uint32_t)guesses->pairs.count);
    if (index >= guesses->pairs.count)
        ARRAY_PUSH(guesses->pairs, (struct coincidences){.stride = 1});
    struct coincidences *pair = &guesses->pairs.items[index];
    if (pair->seen++ % pair->stride != 0)
        return;
    pair->kept[pair->count++] = (struct knot){time_ns, other_ns - time_ns};
    if (pair->count < MOST_KEPT)
        return;
    pair->count /= 2;
    pair->stride *= 2;
    for (size_t i = 0; i < pair->count; i++)
        pair->kept[i] = pair->kept[2 * i];
}

static int compare_values(const void *left, const void *right)
{
    return ORDER(*(const double *)left, *(const double *)right);
}

static double median(double *values, size_t count)
{
    qsort(values, count, sizeof *values, compare_values);
    return values[count / 2];
}

/* By medians, since a member may lose its core on the way out. */
static struct line robust_line(const struct knot *knots, size_t count)
{
    double values[MOST_KEPT];
    size_t half = count / 2;
    for (size_t i = 0; i < half; i++)
        values[i] = (double)(knots[i + half].added_ns - knots[i].added_ns) /
                    (double)later(1, knots[i + half].time_ns - knots[i].time_ns);
    double slope = median(values, half);
    double length_ns = (double)(knots[count - 1].time_ns - knots[0].time_ns);
    slope = fabs(slope * length_ns) > SCATTER_NS && fabs(slope) <= USUAL_DRIFT ? slope : 0;
    for (size_t i = 0; i < count; i++)
        values[i] = (double)knots[i].added_ns - slope * (double)knots[i].time_ns;
    double added_ns = median(values, count);
    return (struct line){slope != 0 || fabs(added_ns) > SCATTER_NS ? added_ns : 0, slope};
}

static struct line line_of(const struct guesses *guesses, uint32_t clock, uint32_t other)
{
    uint32_t index = map_find(&guesses->pair_by_clocks, clock, other);
    const struct coincidences *pair = index < guesses->pairs.count ? &guesses->pairs.items[index] : NULL;
    return pair && pair->count >= FEWEST_TRUSTED ? robust_line(pair->kept, pair->count) : (struct line){0};
}

struct line guesses_line(const struct guesses *guesses, uint32_t clock, uint32_t other)
{
    if (clock > other)
        return line_of(guesses, clock, other);
    struct line back = line_of(guesses, other, clock);
    return (struct line){-back.added_ns / (1 + back.slope), -back.slope / (1 + back.slope)};
}

void guesses_free(struct guesses *guesses)
{
    free(guesses->pairs.items);
    map_free(&guesses->pair_by_clocks);
}
