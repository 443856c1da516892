#include "runtime/unwind/loader.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/auxv.h>
#include <time.h>

#include "format/hash.h"
#include "format/records.h"

#define MAX_PERMANENT 1024
#define MAX_LIST_LENGTH 65536
#define UNLOAD_PATIENCE 1000

/* The same function as getauxval, under a name that sanitizers leave alone. */
unsigned long __getauxval(unsigned long type); // NOLINT(bugprone-reserved-identifier)

static const struct link_map *permanent[MAX_PERMANENT];
static unsigned permanent_count;
static const struct link_map *executable;
static const ElfW(Phdr) *executable_segments;
static size_t executable_segment_count;
static uintptr_t vdso_start;
static atomic_int unloads, searches;
_Atomic uint32_t loader_generation;

void loader_init(void)
{
    executable = _r_debug.r_map;
    executable_segments = (const ElfW(Phdr) *)__getauxval(AT_PHDR);
    executable_segment_count = __getauxval(AT_PHNUM);
    vdso_start = __getauxval(AT_SYSINFO_EHDR);
    /* Whatever dlopen brought, even from a constructor, comes after the loader in its list. */
    permanent_count = 0;
    for (const struct link_map *link = executable; link && permanent_count < MAX_PERMANENT;
         link = link->l_next) {
        permanent[permanent_count++] = link;
        if (link->l_addr == _r_debug.r_ldbase)
            break;
    }
}

static bool is_permanent(const struct link_map *link)
{
    for (unsigned i = 0; i < permanent_count; i++)
        if (permanent[i] == link)
            return true;
    return false;
}

static void read_notes(struct loaded_object *object, const ElfW(Phdr) *notes)
{
    uint64_t padding = notes->p_align == 8 ? 7 : 3;
    struct cursor cursor = cursor_over((const void *)(object->bias + notes->p_vaddr), notes->p_filesz);
    while (cursor_has_more(&cursor)) {
        uint64_t name_size = cursor_fixed(&cursor, 4);
        uint64_t size = cursor_fixed(&cursor, 4);
        uint64_t type = cursor_fixed(&cursor, 4);
        const uint8_t *name = cursor_take(&cursor, name_size);
        cursor_take(&cursor, -(uintptr_t)cursor.at & padding);
        const uint8_t *contents = cursor_take(&cursor, size);
        if (contents && type == NT_GNU_BUILD_ID && name_size == 4 && memcmp(name, "GNU", 4) == 0 &&
            size <= BUILD_ID_MAX) {
            object->build_id = contents;
            object->build_id_size = size;
        }
        object->written_in_go |= contents && name_size == 4 && memcmp(name, "Go\0", 4) == 0;
        cursor_take(&cursor, -(uintptr_t)cursor.at & padding);
    }
}

static struct address_range segment_range(const struct loaded_object *object, const ElfW(Phdr) *segment)
{
    uintptr_t start = object->bias + segment->p_vaddr;
    return (struct address_range){start, start + segment->p_filesz};
}

static bool find_loaded_segment(const struct loaded_object *object, const ElfW(Phdr) *segments, size_t count,
                                uintptr_t address, unsigned flag, struct address_range *range)
{
    for (size_t i = 0; i < count; i++) {
        *range = segment_range(object, &segments[i]);
        if (segments[i].p_type == PT_LOAD && (segments[i].p_flags & flag) && range_holds(*range, address))
            return true;
    }
    return false;
}

static bool read_segments(struct loaded_object *object, const ElfW(Phdr) *segments, size_t count,
                          uintptr_t address)
{
    if (!find_loaded_segment(object, segments, count, address, PF_X, &object->code))
        return false;
    for (size_t i = 0; i < count; i++) {
        const ElfW(Phdr) *segment = &segments[i];
        uintptr_t start = object->bias + segment->p_vaddr;
        struct address_range holder;
        if (segment->p_type == PT_LOAD && !object->first_segment.high)
            object->first_segment = segment_range(object, segment);
        if ((segment->p_type != PT_GNU_EH_FRAME && segment->p_type != PT_NOTE) ||
            !find_loaded_segment(object, segments, count, start, PF_R, &holder))
            continue;
        if (segment->p_type == PT_GNU_EH_FRAME)
            object->table = (struct eh_frame_table){(const uint8_t *)start, (const uint8_t *)holder.low,
                                                    (const uint8_t *)holder.high};
        else if (segment->p_filesz <= holder.high - start)
            read_notes(object, segment);
    }
    return true;
}

static const ElfW(Phdr) *segments_after_header(uintptr_t start, size_t *count)
{
    const ElfW(Ehdr) *header = (const ElfW(Ehdr) *)start;
    if (start != page_of(start) || !page_is_readable(start) || memcmp(header->e_ident, ELFMAG, SELFMAG) != 0)
        return NULL;
    const ElfW(Phdr) *segments = (const ElfW(Phdr) *)(start + header->e_phoff);
    *count = header->e_phnum;
    size_t size = *count * sizeof *segments;
    bool in_first_page = header->e_phoff < ARCH_PAGE_SIZE && header->e_phoff + size <= ARCH_PAGE_SIZE;
    return in_first_page || memory_is_readable(segments, size) ? segments : NULL;
}

static bool describe(const struct link_map *link, uintptr_t header, uintptr_t address,
                     struct loaded_object *object)
{
    size_t count = executable_segment_count;
    const ElfW(Phdr) *segments =
        link == executable ? executable_segments : segments_after_header(header, &count);
    *object = (struct loaded_object){.link = link, .bias = link->l_addr};
    if (!segments || !read_segments(object, segments, count, address))
        return false;

    object->permanent = is_permanent(link);
    object->flags = (link == executable ? MODULE_EXECUTABLE : 0) |
                    (object->first_segment.low == vdso_start ? MODULE_VDSO : 0) |
                    (link->l_ld == _DYNAMIC && link != executable ? MODULE_RUNTIME : 0);
    uint64_t hash = hash_bytes(0, link->l_name, strlen(link->l_name));
    hash = hash_bytes(hash, segments, count * sizeof *segments);
    object->fingerprint = hash_bytes(hash, object->build_id, object->build_id_size) | 1;
    return true;
}

static bool describe_listed(const struct link_map *link, uintptr_t address, struct loaded_object *object)
{
    /* A freed entry can still hold the address of a library that has since been replaced. */
    return memory_is_readable(link, sizeof *link) && link->l_prev &&
           memory_is_readable(link->l_prev, sizeof *link) && link->l_prev->l_next == link &&
           memory_is_readable(link->l_name, 1) && describe(link, link->l_addr, address, object);
}

static bool search_unloadable(uintptr_t address, const struct link_map *hint, struct loaded_object *object)
{
    if (hint && describe_listed(hint, address, object))
        return true;
    const struct link_map *nearest = NULL;
    const struct link_map *link = permanent[permanent_count - 1]->l_next;
    for (int i = 0; i < MAX_LIST_LENGTH && link && memory_is_readable(link, sizeof *link);
         i++, link = link->l_next)
        if (link->l_addr <= address && (!nearest || link->l_addr > nearest->l_addr))
            nearest = link;
    return nearest && describe_listed(nearest, address, object);
}

bool loader_search_list(uintptr_t address, const struct link_map *hint, struct loaded_object *object)
{
    if (permanent_count == 0)
        return false;
    const struct link_map *nearest = executable;
    for (unsigned i = 1; i < permanent_count; i++)
        if (permanent[i]->l_addr <= address && permanent[i]->l_addr > nearest->l_addr)
            nearest = permanent[i];
    if (!hint &&
        (describe(nearest, nearest->l_addr, address, object) || describe(executable, 0, address, object)))
        return true;

    atomic_fetch_add(&searches, 1);
    bool found = atomic_load(&unloads) == 0 && search_unloadable(address, hint, object);
    atomic_fetch_sub(&searches, 1);
    return found;
}

bool loader_find(uintptr_t address, const struct link_map *hint, struct loaded_object *object)
{
#if __GLIBC_PREREQ(2, 35)
    struct dl_find_object found;
    if (_dl_find_object((void *)address, &found) == 0)
        return describe(found.dlfo_link_map, (uintptr_t)found.dlfo_map_start, address, object);
#endif
    return loader_search_list(address, hint, object);
}

void loader_unload_begins(void)
{
    atomic_fetch_add(&unloads, 1);
    for (int i = 0; i < UNLOAD_PATIENCE && atomic_load(&searches) > 0; i++)
        SYS(SYS_nanosleep, (&(struct timespec){.tv_nsec = 20000}), NULL);
}

void loader_unload_ends(void)
{
    atomic_fetch_add(&loader_generation, 1);
    atomic_fetch_sub(&unloads, 1);
}

void loader_after_fork(void)
{
    atomic_store(&searches, 0);
}
