/* Hash tables that number things. All zeros is an empty one. */
#ifndef LOCKSTEP_UTIL_MAP_H
#define LOCKSTEP_UTIL_MAP_H

#include <stdbool.h>

#include "util/memory.h"

#define NO_INDEX UINT32_MAX

/* From a pair of numbers to an index. */
struct map {
    struct map_entry *entries;
    size_t size;
    size_t count;
};

/* Gives the stored index; for a new key it stores and gives `fresh`. */
uint32_t map_intern(struct map *map, uint64_t a, uint32_t b, uint32_t fresh);
uint32_t map_find(const struct map *map, uint64_t a, uint32_t b);
void map_prefetch(const struct map *map, uint64_t a, uint32_t b);
void map_free(struct map *map);

/* Keeps one copy of each text, numbered in order. Index 0 is the empty text. */
struct text_pool {
    text_array texts;
    struct map by_hash;
    void *block; /* if not NULL, the texts point into it, and none may be added */
};

uint32_t text_pool_add(struct text_pool *pool, const char *text);
/* The pool's copy, or NULL for NULL. */
const char *text_pool_keep(struct text_pool *pool, const char *text);
void text_pool_free(struct text_pool *pool);

static inline const char *text_pool_get(const struct text_pool *pool, uint32_t index)
{
    return index ? pool->texts.items[index] : "";
}

#endif
