#include "util/map.h"

#include <string.h>

#include "format/hash.h"

#define FIRST_SIZE 64

struct map_entry {
    uint64_t a;
    uint32_t b;
    uint32_t index_plus_one;
};

static uint64_t hash_of(uint64_t a, uint32_t b)
{
    return hash_mix(hash_mix(0, a), b);
}

static struct map_entry *probe(const struct map *map, uint64_t a, uint32_t b)
{
    for (uint64_t i = hash_of(a, b);; i++) {
        struct map_entry *entry = &map->entries[i & (map->size - 1)];
        if (entry->index_plus_one == 0 || (entry->a == a && entry->b == b))
            return entry;
    }
}

static void grow(struct map *map)
{
    struct map old = *map;
    map->size = old.size ? 2 * old.size : FIRST_SIZE;
    map->entries = allocate(map->size, sizeof *map->entries);
    for (size_t i = 0; i < old.size; i++)
        if (old.entries[i].index_plus_one)
            *probe(map, old.entries[i].a, old.entries[i].b) = old.entries[i];
    free(old.entries);
}

uint32_t map_intern(struct map *map, uint64_t a, uint32_t b, uint32_t fresh)
{
    if (map->count >= map->size / 4 * 3)
        grow(map);
    struct map_entry *entry = probe(map, a, b);
    if (entry->index_plus_one == 0) {
        *entry = (struct map_entry){a, b, fresh + 1};
        map->count++;
    }
    return entry->index_plus_one - 1;
}

uint32_t map_find(const struct map *map, uint64_t a, uint32_t b)
{
    return map->size ? probe(map, a, b)->index_plus_one - 1 : NO_INDEX;
}

void map_prefetch(const struct map *map, uint64_t a, uint32_t b)
{
    if (map->size)
        prefetch(&map->entries[hash_of(a, b) & (map->size - 1)], 1);
}

void map_free(struct map *map)
{
    free(map->entries);
    *map = (struct map){0};
}

uint32_t text_pool_add(struct text_pool *pool, const char *text)
{
    if (pool->texts.count == 0)
        ARRAY_PUSH(pool->texts, copy_text(""));
    if (!*text)
        return 0;
    uint64_t hash = hash_bytes(0, text, strlen(text));
    for (uint32_t collisions = 0;; collisions++) {
        uint32_t index = map_intern(&pool->by_hash, hash, collisions, (uint32_t)pool->texts.count);
        if (index == pool->texts.count)
            return ARRAY_PUSH(pool->texts, copy_text(text));
        if (strcmp(pool->texts.items[index], text) == 0)
            return index;
    }
}

const char *text_pool_keep(struct text_pool *pool, const char *text)
{
    return text ? text_pool_get(pool, text_pool_add(pool, text)) : NULL;
}

void text_pool_free(struct text_pool *pool)
{
    if (pool->block)
        pool->texts.count = 0;
    text_array_free(&pool->texts);
    map_free(&pool->by_hash);
    free(pool->block);
    pool->block = NULL;
}
