#include "runtime/unwind/exports.h"

#include <stdbool.h>
#include <string.h>

#include "runtime/base/dynamic.h"

struct gnu_table {
    uint32_t bucket_count;
    uint32_t first_hashed;
    const uint32_t *buckets;
    const uint32_t *hashes; /* from the first hashed symbol on; the low bit ends a chain */
};

static struct gnu_table gnu_table_of(const struct link_map *link)
{
    const uint32_t *header = dynamic_table(link, DT_GNU_HASH);
    if (!header)
        return (struct gnu_table){0};
    const uint32_t *buckets = (const uint32_t *)((const ElfW(Addr) *)(header + 4) + header[2]);
    return (struct gnu_table){header[0], header[1], buckets, buckets + header[0]};
}

static void *address_if_named(const struct link_map *link, size_t index, const char *name)
{
    const ElfW(Sym) *symbol = (const ElfW(Sym) *)dynamic_table(link, DT_SYMTAB) + index;
    const ElfW(Half) *versions = dynamic_table(link, DT_VERSYM);
    if (symbol->st_shndx == SHN_UNDEF || (versions && (versions[index] & HIDDEN_VERSION)) ||
        strncmp((const char *)dynamic_table(link, DT_STRTAB) + symbol->st_name, name, SIZE_MAX) != 0)
        return NULL;
    uintptr_t address = link->l_addr + symbol->st_value;
    return ELF64_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC ? ((void *(*)(void))address)() : (void *)address;
}

static void *search_gnu_table(const struct link_map *link, struct gnu_table table, const char *name)
{
    uint32_t hash = 5381;
    for (const char *letter = name; *letter; letter++)
        hash = hash * 33 + (unsigned char)*letter;
    for (uint32_t index = table.buckets[hash % table.bucket_count]; index != 0; index++) {
        uint32_t stored = table.hashes[index - table.first_hashed];
        void *address = (stored | 1) == (hash | 1) ? address_if_named(link, index, name) : NULL;
        if (address || (stored & 1))
            return address;
    }
    return NULL;
}

static void *search_old_table(const struct link_map *link, const uint32_t *header, const char *name)
{
    uint32_t hash = 0;
    for (const char *letter = name; *letter; letter++) {
        hash = (hash << 4) + (unsigned char)*letter;
        hash = (hash ^ (hash & 0xf0000000) >> 24) & 0x0fffffff;
    }
    const uint32_t *chains = header + 2 + header[0];
    void *address = NULL;
    for (uint32_t index = header[2 + hash % header[0]]; index != 0 && !address; index = chains[index])
        address = address_if_named(link, index, name);
    return address;
}

void *export_of(const struct link_map *link, const char *name)
{
    struct gnu_table table = gnu_table_of(link);
    if (table.bucket_count)
        return search_gnu_table(link, table, name);
    const uint32_t *old_table = dynamic_table(link, DT_HASH);
    return old_table && old_table[0] ? search_old_table(link, old_table, name) : NULL;
}

size_t exports_count(const struct link_map *link)
{
    struct gnu_table table = gnu_table_of(link);
    uint32_t last = 0;
    for (uint32_t i = 0; i < table.bucket_count; i++)
        last = table.buckets[i] > last ? table.buckets[i] : last;
    while (last != 0 && !(table.hashes[last - table.first_hashed] & 1))
        last++;
    return last + 1;
}

struct definitions exports_search(const struct link_map *from, const char *name)
{
    struct definitions found = {0};
    for (const struct link_map *link = from; link; link = link->l_next) {
        void *address = link->l_ld == _DYNAMIC ? NULL : export_of(link, name);
        if (address && found.count++ == 0)
            found = (struct definitions){address, link, 1};
    }
    return found;
}

struct search {
    const struct link_map *from;
    const char *name;
    struct definitions found;
};

static int search_once(struct dl_phdr_info *unused, size_t size, void *argument)
{
    (void)unused, (void)size;
    struct search *search = argument;
    search->found = exports_search(search->from, search->name);
    return true;
}

struct definitions exports_search_safely(const struct link_map *from, const char *name)
{
    struct search search = {from, name};
    dl_iterate_phdr(search_once, &search);
    return search.found;
}

const struct link_map *own_link(void)
{
    const struct link_map *link = _r_debug.r_map;
    while (link && link->l_ld != _DYNAMIC)
        link = link->l_next;
    return link;
}
