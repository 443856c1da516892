#include "runtime/hooks/next.h"

#include <stdatomic.h>
#include <stdbool.h>

#include "runtime/base/arch.h"

#define LOOK_UP(name) next_so_far.name = dlsym(RTLD_NEXT, #name);

#if __GLIBC_PREREQ(2, 34)
struct next_functions next_so_far;
#else
/* There the first dlsym allocates, and the program's allocator may take a lock. */
// NOLINTNEXTLINE(bugprone-reserved-identifier): glibc's names
__typeof__(pthread_mutex_lock) __pthread_mutex_lock, __pthread_mutex_trylock, __pthread_mutex_unlock;
struct next_functions next_so_far = {__pthread_mutex_lock, __pthread_mutex_trylock, __pthread_mutex_unlock};
#endif

const struct next_functions *next_functions(void)
{
    static atomic_bool ready;
    if (!atomic_load_explicit(&ready, memory_order_acquire)) {
        NEXT_FUNCTIONS(LOOK_UP)
        next_so_far.pthread_kill_before_2_34 = dlvsym(RTLD_NEXT, "pthread_kill", ARCH_FIRST_GLIBC);
        atomic_store_explicit(&ready, true, memory_order_release);
    }
    return &next_so_far;
}
