/* What is known of one module's sampled addresses. This is what finalizing stores. */
#ifndef LOCKSTEP_SYMBOLS_TABLE_H
#define LOCKSTEP_SYMBOLS_TABLE_H

#include "util/error.h"
#include "util/map.h"

enum { FUNCTION_LOCAL = 1 }; /* another file may have a function of the same name */

/* Names and files index the table's texts. Line 0 and file 0 are unknown. */
struct table_function {
    uint32_t name;
    uint32_t file;
    uint32_t line;
    uint32_t flags;
};

struct table_frame {
    uint32_t function;
    uint32_t file;
    uint32_t line;
    bool outlined; /* an OpenMP body or its helper; the function is its container, if that is known */
};

/* Above these bits, an offset may have the enum call that it led to, by which its place is put right. */
#define PLAIN_OFFSET_BITS 48
#define PLAIN_OFFSET(offset) ((offset) % ((uint64_t)1 << PLAIN_OFFSET_BITS))

/* Its frames run from the outermost to the innermost inlined one. */
struct table_address {
    uint64_t offset;
    uint32_t first_frame;
    uint32_t frame_count;
};

struct symbol_table {
    bool has_debug_information;
    bool holds_openmp_runtime;
    bool is_openmp_runtime; /* of an unknown make, and nothing else */
    int64_t binary_mtime_ns;
    struct text_pool texts;
    ARRAY(struct table_function) functions;
    ARRAY(struct table_frame) frames;
    ARRAY(struct table_address) addresses; /* sorted */
};

const struct table_address *symbol_table_find(const struct symbol_table *table, uint64_t offset);
void symbol_table_free(struct symbol_table *table);

bool symbol_table_write(const struct symbol_table *table, const char *path, struct error *error);
/* On failure the table is empty. */
bool symbol_table_read(struct symbol_table *table, const char *path, struct error *error);

#endif
