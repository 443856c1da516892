#include "clocks/correction.h"

#include <math.h>

size_t correction_find(const knot_array *correction, int64_t time_ns)
{
    size_t low = 0;
    for (size_t high = correction->count; high - low > 1;) {
        size_t middle = low + (high - low) / 2;
        *(correction->items[middle].time_ns <= time_ns ? &low : &high) = middle;
    }
    return low;
}

int64_t correction_at(const knot_array *correction, int64_t time_ns)
{
    if (correction->count < 2)
        return correction->count ? correction->items[0].added_ns : 0;
    size_t index = correction_find(correction, time_ns);
    const struct knot *knot = &correction->items[index - (index + 1 == correction->count)];
    double share = (double)(time_ns - knot->time_ns) / (double)(knot[1].time_ns - knot->time_ns);
    return knot->added_ns + llround(share * (double)(knot[1].added_ns - knot->added_ns));
}
