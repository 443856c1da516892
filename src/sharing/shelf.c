#include "sharing/shelf.h"

#include <string.h>

#include "util/clock.h"

/* A shelf starts with this, and ends with its pieces in the order of their lists. */
struct shelf_head {
    uint64_t pieces_offset;
    uint64_t piece_count;
};

static uint64_t append(struct shelf_writer *writer, const void *bytes, size_t size)
{
    size_t offset = writer->size ? writer->size : sizeof(struct shelf_head);
    writer->size = offset + size;
    uint8_t *shelf = spill_reserve(&writer->spill, writer->size);
    if (size > 0)
        memcpy(shelf + offset, bytes, size);
    return offset;
}

static inline int64_t order_at(const void *entries, size_t index, size_t entry_size)
{
    return *(const int64_t *)((const uint8_t *)entries + index * entry_size);
}

void shelf_add_piece(struct shelf_writer *writer, struct list_name list, const void *entries, size_t count,
                     size_t entry_size)
{
    if (count > 0)
        ARRAY_PUSH(writer->pieces, (struct piece){list, append(writer, entries, count * entry_size), count,
                                                  order_at(entries, 0, entry_size),
                                                  order_at(entries, count - 1, entry_size)});
}

static int compare_names(struct list_name a, struct list_name b)
{
    return a.owner != b.owner ? ORDER(a.owner, b.owner) : ORDER(a.key, b.key);
}

static int compare_pieces(const void *left, const void *right)
{
    const struct piece *a = left, *b = right;
    int names = compare_names(a->list, b->list);
    return names ? names : ORDER(a->offset, b->offset);
}

const struct spill *shelf_exchange(struct shelf_writer *writer, struct analyst *analyst)
{
    struct piece *pieces = writer->pieces.items;
    size_t count = writer->pieces.count;
    ARRAY_SORT(writer->pieces, compare_pieces);
    for (size_t i = 1, j = count - 1; i < count; i++, j--) {
        if (compare_names(pieces[i].list, pieces[i - 1].list) == 0)
            pieces[i].ceiling = later(pieces[i].ceiling, pieces[i - 1].ceiling);
        if (compare_names(pieces[j].list, pieces[j - 1].list) == 0)
            pieces[j - 1].floor = earlier(pieces[j - 1].floor, pieces[j].floor);
    }
    struct shelf_head head = {append(writer, pieces, count * sizeof *pieces), count};
    memcpy(writer->spill.bytes, &head, sizeof head);
    free(pieces);
    return analyst->exchange(analyst, &writer->spill, writer->size);
}

/* Of the first piece that is not before the list or, with `least_order` 1, that is after it. */
static size_t find_bound(const struct piece *pieces, size_t count, struct list_name list, int least_order)
{
    size_t low = 0;
    while (low < count) {
        size_t middle = low + (count - low) / 2;
        if (compare_names(pieces[middle].list, list) < least_order)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

struct list_reader list_open(const struct spill *shelf, struct list_name list, size_t entry_size)
{
    const struct shelf_head *head = (const void *)shelf->bytes;
    const struct piece *pieces = (const void *)(shelf->bytes + head->pieces_offset);
    size_t first = find_bound(pieces, head->piece_count, list, 0);
    size_t count = find_bound(pieces + first, head->piece_count - first, list, 1);
    return (struct list_reader){shelf->bytes, pieces + first, (uint32_t)count, (uint32_t)entry_size};
}

static bool is_first_piece_for(const struct list_reader *reader, uint32_t piece, int64_t order)
{
    return piece < reader->piece_count && reader->pieces[piece].ceiling >= order &&
           (piece == 0 || reader->pieces[piece - 1].ceiling < order);
}

static void seek_piece(struct list_reader *reader, int64_t order)
{
    uint32_t low = 0;
    for (uint32_t high = reader->piece_count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (reader->pieces[middle].ceiling < order)
            low = middle + 1;
        else
            high = middle;
    }
    reader->piece = low;
    reader->position = 0;
}

/* In ever longer strides from where it was. Returns false if all entries of the piece are lower. */
static bool seek_in_piece(struct list_reader *reader, int64_t order)
{
    const struct piece *piece = &reader->pieces[reader->piece];
    const uint8_t *entries = reader->bytes + piece->offset;
    size_t size = reader->entry_size;
    uint64_t low = reader->position, high = low;
    for (uint64_t stride = 1; low > 0 && order_at(entries, low - 1, size) >= order; stride *= 2) {
        high = low - 1;
        low -= stride < low ? stride : low;
    }
    for (uint64_t stride = 1; high < piece->count && order_at(entries, high, size) < order; stride *= 2) {
        low = high + 1;
        high = high + stride < piece->count ? high + stride : piece->count;
    }
    while (low < high) {
        uint64_t middle = low + (high - low) / 2;
        if (order_at(entries, middle, size) < order)
            low = middle + 1;
        else
            high = middle;
    }
    reader->position = low < piece->count ? low : 0;
    return low < piece->count;
}

const void *list_seek(struct list_reader *reader, int64_t order)
{
    if (!is_first_piece_for(reader, reader->piece, order))
        seek_piece(reader, order);
    if (reader->piece < reader->piece_count)
        seek_in_piece(reader, order);
    return list_entry(reader);
}

const void *list_find(struct list_reader *reader, int64_t order)
{
    const int64_t *present = list_entry(reader);
    if (present && *present < order && reader->position + 1 < reader->pieces[reader->piece].count &&
        order_at((const uint8_t *)present, 1, reader->entry_size) == order)
        return list_next(reader);
    if (present && reader->pieces[reader->piece].ceiling >= order && seek_in_piece(reader, order) &&
        *(const int64_t *)list_entry(reader) == order)
        return list_entry(reader);
    for (seek_piece(reader, order);
         reader->piece < reader->piece_count && reader->pieces[reader->piece].floor <= order;
         reader->piece++, reader->position = 0)
        if (seek_in_piece(reader, order) && *(const int64_t *)list_entry(reader) == order)
            return list_entry(reader);
    return NULL;
}
