#include "symbols/table.h"

#include <errno.h>
#include <string.h>

#include "format/varint.h"
#include "util/files.h"

enum { TABLE_HAS_DEBUG_INFORMATION = 1, TABLE_HOLDS_OPENMP_RUNTIME = 2, TABLE_IS_OPENMP_RUNTIME = 4 };

static int compare_addresses(const void *a, const void *b)
{
    return ORDER(((const struct table_address *)a)->offset, ((const struct table_address *)b)->offset);
}

const struct table_address *symbol_table_find(const struct symbol_table *table, uint64_t offset)
{
    const struct table_address key = {.offset = offset};
    if (table->addresses.count == 0)
        return NULL;
    return bsearch(&key, table->addresses.items, table->addresses.count, sizeof key, compare_addresses);
}

void symbol_table_free(struct symbol_table *table)
{
    text_pool_free(&table->texts);
    free(table->functions.items);
    free(table->frames.items);
    free(table->addresses.items);
    *table = (struct symbol_table){0};
}

static void put_place(byte_array *out, uint32_t subject, uint32_t file, uint32_t line)
{
    bytes_append_varint(out, subject);
    bytes_append_varint(out, file);
    bytes_append_varint(out, line);
}

static void put_outlined_frames(byte_array *out, const struct symbol_table *table)
{
    size_t previous = 0;
    for (size_t i = 0; i < table->frames.count; i++)
        if (table->frames.items[i].outlined) {
            bytes_append_varint(out, i - previous);
            previous = i;
        }
}

bool symbol_table_write(const struct symbol_table *table, const char *path, struct error *error)
{
    byte_array out = {0};
    bytes_append_varint(&out, (table->has_debug_information ? TABLE_HAS_DEBUG_INFORMATION : 0) |
                                  (table->holds_openmp_runtime ? TABLE_HOLDS_OPENMP_RUNTIME : 0) |
                                  (table->is_openmp_runtime ? TABLE_IS_OPENMP_RUNTIME : 0));
    bytes_append_varint(&out, (uint64_t)table->binary_mtime_ns);
    bytes_append_varint(&out, table->texts.texts.count);
    ARRAY_EACH (text, table->texts.texts)
        bytes_append(&out, *text, strlen(*text) + 1);
    bytes_append_varint(&out, table->functions.count);
    ARRAY_EACH (function, table->functions) {
        put_place(&out, function->name, function->file, function->line);
        bytes_append_varint(&out, function->flags);
    }
    uint64_t previous = 0;
    bytes_append_varint(&out, table->addresses.count);
    ARRAY_EACH (address, table->addresses) {
        bytes_append_varint(&out, address->offset - previous);
        bytes_append_varint(&out, address->frame_count);
        previous = address->offset;
        for (uint32_t i = 0; i < address->frame_count; i++) {
            const struct table_frame *frame = &table->frames.items[address->first_frame + i];
            put_place(&out, frame->function, frame->file, frame->line);
        }
    }
    put_outlined_frames(&out, table);
    bool written = file_replace_compressed(path, &out, error);
    free(out.items);
    return written;
}

static uint32_t take_below(struct cursor *in, uint64_t limit)
{
    uint64_t value = cursor_varint(in);
    in->failed |= value >= limit;
    return in->failed ? 0 : (uint32_t)value;
}

static void read_addresses(struct symbol_table *table, struct cursor *in)
{
    uint64_t offset = 0;
    for (uint64_t left = cursor_varint(in); left > 0 && !in->failed; left--) {
        offset += cursor_varint(in);
        struct table_address address = {offset, (uint32_t)table->frames.count, take_below(in, UINT16_MAX)};
        in->failed |= address.frame_count == 0;
        ARRAY_PUSH(table->addresses, address);
        for (uint32_t i = 0; i < address.frame_count && !in->failed; i++) {
            struct table_frame frame = {0};
            frame.function = take_below(in, table->functions.count);
            frame.file = take_below(in, table->texts.texts.count);
            frame.line = take_below(in, UINT32_MAX);
            ARRAY_PUSH(table->frames, frame);
        }
    }
}

static void read_outlined_frames(struct symbol_table *table, struct cursor *in)
{
    for (size_t frame = 0; cursor_has_more(in);) {
        frame += take_below(in, table->frames.count - frame);
        if (!in->failed)
            table->frames.items[frame].outlined = true;
    }
}

static void read_contents(struct symbol_table *table, struct cursor *in)
{
    uint64_t flags = cursor_varint(in);
    table->has_debug_information = flags & TABLE_HAS_DEBUG_INFORMATION;
    table->holds_openmp_runtime = flags & TABLE_HOLDS_OPENMP_RUNTIME;
    table->is_openmp_runtime = flags & TABLE_IS_OPENMP_RUNTIME;
    table->binary_mtime_ns = (int64_t)cursor_varint(in);
    for (uint64_t i = 0, count = cursor_varint(in); i < count && !in->failed; i++) {
        ARRAY_PUSH(table->texts.texts, (char *)cursor_text(in));
    }
    for (uint64_t left = cursor_varint(in); left > 0 && !in->failed; left--) {
        struct table_function function;
        function.name = take_below(in, table->texts.texts.count);
        function.file = take_below(in, table->texts.texts.count);
        function.line = take_below(in, UINT32_MAX);
        function.flags = take_below(in, UINT32_MAX);
        ARRAY_PUSH(table->functions, function);
    }
    read_addresses(table, in);
    read_outlined_frames(table, in);
}

bool symbol_table_read(struct symbol_table *table, const char *path, struct error *error)
{
    byte_array contents = {0};
    *table = (struct symbol_table){0};
    bool read = file_read_compressed(path, &contents, error);
    if (!read) {
        free(contents.items);
        return false;
    }
    table->texts.block = contents.items;
    struct cursor in = cursor_over(contents.items, contents.count);
    read_contents(table, &in);
    if (!in.failed)
        return true;
    symbol_table_free(table);
    errno = EBADMSG;
    return FAIL(error, "%s is damaged", path);
}
