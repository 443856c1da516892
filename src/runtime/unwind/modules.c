#include "runtime/unwind/modules.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>

#include "kernel/text.h"
#include "runtime/base/clocks.h"
#include "runtime/base/lock.h"
#include "runtime/record/store.h"

#define TABLE_SIZE 8192
#define MAX_MODULES (TABLE_SIZE / 8 * 7)

struct known_module {
    _Atomic uint64_t fingerprint;
    uint32_t id;
    atomic_uint recorded_in_generation;
};

static struct known_module table[TABLE_SIZE];
static struct lock table_lock;
static uint32_t module_count;
static unsigned generation = 1;

static bool read_link(const char *link, char *path)
{
    long length = SYS(SYS_readlinkat, AT_FDCWD, link, path, PATH_MAX - 1);
    path[length > 0 ? length : 0] = '\0';
    return length > 0;
}

static bool read_mapped_path(struct address_range segment, char *path)
{
    char link[64] = "/proc/self/map_files/";
    text_append_number(link, sizeof link, page_of(segment.low), 16);
    text_append(link, sizeof link, "-");
    text_append_number(link, sizeof link, page_of(segment.high + ARCH_PAGE_SIZE - 1), 16);
    return read_link(link, path);
}

static void find_path(const struct loaded_object *object, char *path)
{
    const char *name = object->flags & MODULE_VDSO ? "[vdso]" : object->link->l_name;
    path[0] = '\0';
    /* A relative name may date from before a chdir, and one under /proc means nothing to a reader. */
    bool lasting = (name[0] == '/' && strncmp(name, "/proc/", 6) != 0) || (object->flags & MODULE_VDSO);
    if (!lasting) {
        if (read_mapped_path(object->first_segment, path))
            return;
        if ((object->flags & MODULE_EXECUTABLE) && read_link("/proc/thread-self/exe", path))
            return;
        if (name[0] != '/' && SYS(SYS_getcwd, path, PATH_MAX) > 0)
            text_append(path, PATH_MAX, "/");
    }
    text_append(path, PATH_MAX, name);
}

static bool write_record(const struct loaded_object *object, uint32_t id)
{
    static char path[PATH_MAX];
    struct module_record record = {.id = id, .flags = object->flags, .build_id_size = object->build_id_size};
    struct stat status = {0};
    find_path(object, path);
    if (object->build_id_size > 0) {
        memcpy(record.build_id, object->build_id, object->build_id_size);
    } else if (SYS(SYS_newfstatat, AT_FDCWD, path, &status, 0) == 0) {
        record.file_size = (uint64_t)status.st_size;
        record.file_mtime_ns = (uint64_t)status.st_mtim.tv_sec * NS_PER_S + (uint64_t)status.st_mtim.tv_nsec;
    }
    return store_add_record(BLOCK_MODULE, &record, sizeof record, path);
}

static struct known_module *probe(uint64_t fingerprint)
{
    for (uint64_t i = fingerprint >> 1;; i++) {
        struct known_module *known = &table[i % TABLE_SIZE];
        uint64_t present = atomic_load(&known->fingerprint);
        if (present == 0 || present == fingerprint)
            return known;
    }
}

/* 0 when the table is full. */
static uint32_t identify(const struct loaded_object *object)
{
    struct known_module *known = probe(object->fingerprint);
    if (atomic_load(&known->recorded_in_generation) == generation &&
        atomic_load(&known->fingerprint) == object->fingerprint)
        return known->id;

    lock_acquire(&table_lock);
    known = probe(object->fingerprint);
    if (known->id == 0 && module_count < MAX_MODULES) {
        known->id = ++module_count;
        atomic_store(&known->fingerprint, object->fingerprint);
    }
    uint32_t id = known->id;
    if (id != 0 && atomic_load(&known->recorded_in_generation) != generation && write_record(object, id))
        atomic_store(&known->recorded_in_generation, generation);
    lock_release(&table_lock);
    return id;
}

const struct mapped_module *module_at(struct module_cache *cache, uintptr_t address)
{
    struct mapped_module *module = NULL;
    for (unsigned i = 0; i < MODULE_CACHE_SIZE && !module; i++)
        if (range_holds(cache->modules[i].code, address))
            module = &cache->modules[i];
    if (module && (module->permanent || module->checked_in_walk == cache->walk))
        return module;

    struct loaded_object object;
    uint32_t id = loader_find(address, module ? module->link : NULL, &object) ? identify(&object) : 0;
    if (id == 0)
        return NULL;
    if (!module)
        module = &cache->modules[cache->next_victim++ % MODULE_CACHE_SIZE];
    *module = (struct mapped_module){object.code, object.bias, id,          object.permanent,
                                     cache->walk, object.link, object.table};
    return module;
}

void modules_after_fork(void)
{
    lock_reset(&table_lock);
    loader_after_fork();
    generation++;
}
