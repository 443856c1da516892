/* Hooks for libgomp's lock routines. */
#include "runtime/hooks/next.h"
#include "runtime/openmp/library.h"
#include "runtime/trace/waits.h"

#define TAKE_LOCK(set, test)                                             \
    if (library->is_libomp)                                              \
        return REAL(library, set)(lock);                                 \
    if (!REAL(library, test)(lock)) {                                    \
        struct span span = wait_begin(CALL_OMP_LOCK, CALLER(), lock, 0); \
        REAL(library, set)(lock);                                        \
        wait_end(span, true);                                            \
    }                                                                    \
    holdings_add(lock, 0)

#define GIVE_UP_LOCK(unset)      \
    if (!library->is_libomp)     \
        lock_release_note(lock); \
    REAL(library, unset)(lock)

#define LOCK_HOOKS(set, test, unset)                             \
    VERSIONED_HOOK("OMP_3.0", int, test, (void *lock))           \
    {                                                            \
        const struct openmp_library *library = GOMP_OF_CALLER(); \
        if (library->is_libomp)                                  \
            return REAL(library, test)(lock);                    \
        int is_taken = REAL(library, test)(lock);                \
        if (is_taken)                                            \
            holdings_add(lock, 0);                               \
        return is_taken;                                         \
    }                                                            \
    VERSIONED_HOOK("OMP_3.0", void, set, (void *lock))           \
    {                                                            \
        const struct openmp_library *library = GOMP_OF_CALLER(); \
        TAKE_LOCK(set, test);                                    \
    }                                                            \
    VERSIONED_HOOK("OMP_3.0", void, unset, (void *lock))         \
    {                                                            \
        const struct openmp_library *library = GOMP_OF_CALLER(); \
        GIVE_UP_LOCK(unset);                                     \
    }
LOCK_HOOKS(omp_set_lock, omp_test_lock, omp_unset_lock)
LOCK_HOOKS(omp_set_lock_, omp_test_lock_, omp_unset_lock_)

/* A nest lock knows its owner as a task of one copy of libgomp. So while a thread holds one, it keeps to the
   copy that it took it with, even where a tail call hides which is meant. */
#define MOST_HELD 4
static __thread struct held_lock {
    const void *lock;
    const struct openmp_library *library;
    unsigned count;
} held[MOST_HELD] __attribute__((tls_model("initial-exec")));

/* Else a free entry, or NULL. */
static struct held_lock *entry_for(const void *lock)
{
    struct held_lock *free_entry = NULL;
    for (struct held_lock *entry = held; entry < held + MOST_HELD; entry++) {
        if (entry->count > 0 && entry->lock == lock)
            return entry;
        free_entry = entry->count == 0 ? entry : free_entry;
    }
    return free_entry;
}

static const struct openmp_library *library_for(const void *lock, const struct openmp_library *callers)
{
    const struct held_lock *entry = entry_for(lock);
    return entry && entry->count > 0 ? entry->library : callers;
}

static void count_holding(const void *lock, const struct openmp_library *library, int change)
{
    struct held_lock *entry = library->is_libomp ? NULL : entry_for(lock);
    if (entry && (change > 0 || entry->count > 0))
        *entry = (struct held_lock){lock, library, entry->count + (unsigned)change};
}

#define NEST_LOCK_HOOKS(set, test, unset)                                           \
    VERSIONED_HOOK("OMP_3.0", int, test, (void *lock))                              \
    {                                                                               \
        const struct openmp_library *library = library_for(lock, GOMP_OF_CALLER()); \
        if (library->is_libomp)                                                     \
            return REAL(library, test)(lock);                                       \
        int count = REAL(library, test)(lock);                                      \
        count_holding(lock, library, count > 0);                                    \
        if (count > 0)                                                              \
            holdings_add(lock, 0);                                                  \
        return count;                                                               \
    }                                                                               \
    VERSIONED_HOOK("OMP_3.0", void, set, (void *lock))                              \
    {                                                                               \
        const struct openmp_library *library = library_for(lock, GOMP_OF_CALLER()); \
        count_holding(lock, library, 1);                                            \
        TAKE_LOCK(set, test);                                                       \
    }                                                                               \
    VERSIONED_HOOK("OMP_3.0", void, unset, (void *lock))                            \
    {                                                                               \
        const struct openmp_library *library = library_for(lock, GOMP_OF_CALLER()); \
        count_holding(lock, library, -1);                                           \
        GIVE_UP_LOCK(unset);                                                        \
    }
NEST_LOCK_HOOKS(omp_set_nest_lock, omp_test_nest_lock, omp_unset_nest_lock)
NEST_LOCK_HOOKS(omp_set_nest_lock_, omp_test_nest_lock_, omp_unset_nest_lock_)
