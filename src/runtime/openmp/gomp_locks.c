/* Hooks for libgomp's lock routines. */
#include "runtime/hooks/next.h"
#include "runtime/openmp/library.h"
#include "runtime/trace/waits.h"

#define TAKE_LOCK(set, test)                                         \
    if (library->is_libomp)                                          \
        return REAL(library, set)(lock);                             \
    if (((int (*)(void *))library->test)(lock))                      \
        return;                                                      \
    struct span span = wait_begin(CALL_OMP_LOCK, CALLER(), lock, 0); \
    REAL(library, set)(lock);                                        \
    wait_end(span, true)

#define GIVE_UP_LOCK(unset)            \
    if (!library->is_libomp)           \
        release_note_if_awaited(lock); \
    REAL(library, unset)(lock)

#define LOCK_HOOKS(set, test, unset)                             \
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

/* A nest lock knows its owner as a task of one copy of libgomp. So a thread keeps to one copy while it holds
   any, even where a tail call hides which is meant. */
static __thread struct {
    const struct openmp_library *library;
    unsigned held;
} nesting __attribute__((tls_model("initial-exec")));

static const struct openmp_library *library_for_nesting(const struct openmp_library *callers)
{
    if (!callers->is_libomp && nesting.held == 0)
        nesting.library = callers;
    return callers->is_libomp ? callers : nesting.library;
}

#define NEST_LOCK_HOOKS(set, test, unset)                                             \
    VERSIONED_HOOK("OMP_3.0", int, test, (void *lock))                                \
    {                                                                                 \
        const struct openmp_library *library = library_for_nesting(GOMP_OF_CALLER()); \
        if (library->is_libomp)                                                       \
            return REAL(library, test)(lock);                                         \
        int count = REAL(library, test)(lock);                                        \
        nesting.held += count > 0;                                                    \
        return count;                                                                 \
    }                                                                                 \
    VERSIONED_HOOK("OMP_3.0", void, set, (void *lock))                                \
    {                                                                                 \
        const struct openmp_library *library = library_for_nesting(GOMP_OF_CALLER()); \
        nesting.held += !library->is_libomp;                                          \
        TAKE_LOCK(set, test);                                                         \
    }                                                                                 \
    VERSIONED_HOOK("OMP_3.0", void, unset, (void *lock))                              \
    {                                                                                 \
        const struct openmp_library *library = library_for_nesting(GOMP_OF_CALLER()); \
        nesting.held -= !library->is_libomp && nesting.held > 0;                      \
        GIVE_UP_LOCK(unset);                                                          \
    }
NEST_LOCK_HOOKS(omp_set_nest_lock, omp_test_nest_lock, omp_unset_nest_lock)
NEST_LOCK_HOOKS(omp_set_nest_lock_, omp_test_nest_lock_, omp_unset_nest_lock_)
