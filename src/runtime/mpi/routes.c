#include "runtime/mpi/routes.h"

#include "format/hash.h"
#include "runtime/hooks/next.h"
#include "runtime/unwind/exports.h"

#define REMEMBERED_CALLERS 512

struct known_route known_routes[ENTRY_COUNT];

/* Shared without a lock: a torn entry fails its check. */
static struct remembered {
    _Atomic uint64_t function, library, check;
} remembered[REMEMBERED_CALLERS];

static __thread void *last_function __attribute__((tls_model("initial-exec")));

static struct route route_in_scope(void *scope, const char *name)
{
    void *function = dlsym(scope, name);
    void *witness = function ? dlsym(scope, WITNESS) : NULL;
    return (struct route){function, witness ? witness : function};
}

/* The loader's order: the global scope, and then that of the dlopen which brought the caller. After a tail
   call the caller may be in neither. */
static struct route route_of_caller(const char *name, uintptr_t return_address)
{
    int saved_errno = errno;
    struct loaded_object caller = {0};
    struct route route = route_in_scope(RTLD_NEXT, name);
    loader_find(return_address - 1, NULL, &caller);
    for (const struct link_map *link = caller.link; link && !route.function; link = link->l_prev) {
        void *handle =
            link->l_name[0] && link != own_link() ? dlopen(link->l_name, RTLD_LAZY | RTLD_NOLOAD) : NULL;
        if (handle) {
            route = route_in_scope(handle, name);
            NEXT(dlclose)(handle);
        }
    }
    dlerror();
    errno = saved_errno;
    return route;
}

/* That of this thread's last call, or else the first. */
static struct route best_guess(const char *name, struct definitions all)
{
    struct loaded_object last;
    bool knows_last =
        last_function && loader_find((uintptr_t)last_function, NULL, &last) && export_of(last.link, name);
    const struct link_map *owner = knows_last ? last.link : all.owner;
    void *function = export_of(owner, name);
    void *witness = export_of(owner, WITNESS);
    return (struct route){function, witness ? witness : function};
}

static bool is_permanent(const void *function)
{
    struct loaded_object object;
    return loader_find((uintptr_t)function, NULL, &object) && object.permanent;
}

struct route route_slowly(unsigned entry, uintptr_t return_address)
{
    uint32_t generation = loader_generation;
    uint64_t key = hash_mix(hash_mix(generation + 1, entry), return_address);
    struct remembered *slot = &remembered[key % REMEMBERED_CALLERS];
    uint64_t function = slot->function, library = slot->library;
    if (slot->check == hash_mix(hash_mix(key, function), library))
        return (struct route){last_function = (void *)function, (const void *)library};

    char room[LONGEST_CALL_NAME + 1];
    const char *name = entry_name(entry, room);
    struct definitions all = exports_search_safely(own_link(), name);
    if (all.count == 0)
        return (struct route){0};
    if (all.count == 1 || is_permanent(all.first)) {
        known_routes[entry].function = all.first;
        known_routes[entry].valid_in = generation + 1;
        return (struct route){all.first, NULL};
    }
    struct route route = route_of_caller(name, return_address);
    if (!route.function)
        return best_guess(name, all);
    last_function = route.function;
    slot->function = (uintptr_t)route.function;
    slot->library = (uintptr_t)route.library;
    slot->check = hash_mix(hash_mix(key, (uintptr_t)route.function), (uintptr_t)route.library);
    return route;
}
