#include "symbols/ranges.h"

#define DIGIT_BITS 8
#define DIGITS (1 << DIGIT_BITS)

/* Ranges with the same digit keep their order. */
static void sort_by_digit(const struct range *from, struct range *to, size_t count, unsigned shift)
{
    size_t places[DIGITS + 1] = {0};
    for (size_t i = 0; i < count; i++)
        places[(from[i].low >> shift) % DIGITS + 1]++;
    for (size_t digit = 1; digit < DIGITS; digit++)
        places[digit] += places[digit - 1];
    for (size_t i = 0; i < count; i++)
        to[places[(from[i].low >> shift) % DIGITS]++] = from[i];
}

/* A library's whole symbol table is sorted for a few addresses, and qsort takes five times as long. */
static void sort_by_start(range_array *ranges)
{
    size_t count = ranges->count;
    struct range *spare = ranges->items;
    struct range *sorted = allocate(count, sizeof *sorted);
    uint64_t differing_bits = 0;
    for (size_t i = 0; i < count; i++) {
        sorted[i] = spare[count - 1 - i];
        differing_bits |= sorted[i].low ^ sorted[0].low;
    }
    for (unsigned shift = 0; differing_bits; shift += DIGIT_BITS, differing_bits >>= DIGIT_BITS) {
        struct range *from = sorted;
        sort_by_digit(from, spare, count, shift);
        sorted = spare;
        spare = from;
    }
    free(spare);
    *ranges = (range_array){sorted, count, count};
}

void ranges_sort(range_array *ranges)
{
    sort_by_start(ranges);
    uint64_t reach = 0;
    ARRAY_EACH (range, *ranges)
        range->reach = reach = range->high > reach ? range->high : reach;
}

static size_t count_starting_by(const range_array *ranges, uint64_t address)
{
    size_t low = 0;
    for (size_t high = ranges->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (ranges->items[middle].low <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const struct range *ranges_next(const range_array *ranges, uint64_t address, const struct range *previous)
{
    size_t i = previous ? (size_t)(previous - ranges->items) : count_starting_by(ranges, address);
    while (i-- > 0 && ranges->items[i].reach > address)
        if (ranges->items[i].high > address)
            return &ranges->items[i];
    return NULL;
}
