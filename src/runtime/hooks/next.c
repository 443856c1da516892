#include "runtime/hooks/next.h"

#include <stdatomic.h>
#include <stdbool.h>

#include "runtime/base/dynamic.h"

#define LOOK_UP(name) next_so_far.name = dlsym(RTLD_NEXT, #name);

#if __GLIBC_PREREQ(2, 34)
struct next_functions next_so_far;
#else
/* There the first dlsym allocates, and the program's allocator may take a lock. */
// NOLINTNEXTLINE(bugprone-reserved-identifier): glibc's names
__typeof__(pthread_mutex_lock) __pthread_mutex_lock, __pthread_mutex_trylock, __pthread_mutex_unlock;
struct next_functions next_so_far = {__pthread_mutex_lock, __pthread_mutex_trylock, __pthread_mutex_unlock};
#endif

// clang-format off
#define PLAIN_NAMES(X) \
    X(read) X(write) X(pread) X(pwrite) X(readv) X(writev) X(sendfile) X(fsync) X(recv) X(recvfrom) X(send) X(sendto) \
    X(connect) X(accept) X(open) X(creat) X(close) X(flock) X(wait) X(sleep) X(pause) X(poll) X(select) X(daemon) \
    X(system) X(signal) X(raise) X(syscall)
// clang-format on
#define CORRECT(name) next_so_far.name = for_glibcs_version(next_so_far.name, #name);

/* A reference to glibc's version binds to a namesake without a version, and passes over one with its own. */
static void *for_glibcs_version(void *found, const char *name)
{
    void *glibcs = dlvsym(RTLD_NEXT, name, ARCH_FIRST_GLIBC);
    Dl_info information;
    const ElfW(Sym) *symbol = NULL;
    const struct link_map *link = NULL;
    if (found == glibcs || !dladdr1(found, &information, (void **)&symbol, RTLD_DL_SYMENT) ||
        !dladdr1(found, &information, (void **)&link, RTLD_DL_LINKMAP) || !symbol)
        return found;
    const ElfW(Half) *versions = dynamic_table(link, DT_VERSYM);
    return versions && versions[symbol - (const ElfW(Sym) *)dynamic_table(link, DT_SYMTAB)] > VER_NDX_GLOBAL
               ? glibcs
               : found;
}

const struct next_functions *next_functions(void)
{
    static atomic_bool ready;
    if (!atomic_load_explicit(&ready, memory_order_acquire)) {
        NEXT_FUNCTIONS(LOOK_UP)
        PLAIN_NAMES(CORRECT)
        next_so_far.pthread_kill_before_2_34 = dlvsym(RTLD_NEXT, "pthread_kill", ARCH_FIRST_GLIBC);
        atomic_store_explicit(&ready, true, memory_order_release);
    }
    return &next_so_far;
}
