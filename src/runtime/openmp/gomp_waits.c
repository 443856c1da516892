/* Hooks for libgomp's barriers and critical sections. Under libomp each is a tail call, so that OMPT
   sees the program's own return address. */
#include "runtime/hooks/next.h"
#include "runtime/openmp/exclusion.h"
#include "runtime/openmp/library.h"
#include "runtime/trace/teams.h"

// NOLINTBEGIN(bugprone-macro-parentheses): lists of arguments
#define TEAM_WAIT_HOOK(version, name, call, parameters, arguments)   \
    VERSIONED_HOOK(version, void *, name, parameters)                \
    {                                                                \
        const struct openmp_library *library = GOMP_OF_CALLER();     \
        if (library->is_libomp)                                      \
            return REAL(library, name) arguments;                    \
        struct span span = construct_begin(call, CALLER(), NULL, 0); \
        void *result = REAL(library, name) arguments;                \
        wait_end(span, true);                                        \
        return result;                                               \
    }
// NOLINTEND(bugprone-macro-parentheses)

/* Whatever these return, if anything, passes through in the one register. */
// clang-format off
TEAM_WAIT_HOOK("GOMP_1.0", GOMP_barrier, CALL_OMP_BARRIER, (void), ())
TEAM_WAIT_HOOK("GOMP_4.0", GOMP_barrier_cancel, CALL_OMP_BARRIER, (void), ())
TEAM_WAIT_HOOK("GOMP_1.0", GOMP_loop_end, CALL_OMP_BARRIER, (void), ())
TEAM_WAIT_HOOK("GOMP_4.0", GOMP_loop_end_cancel, CALL_OMP_BARRIER, (void), ())
TEAM_WAIT_HOOK("GOMP_1.0", GOMP_sections_end, CALL_OMP_BARRIER, (void), ())
TEAM_WAIT_HOOK("GOMP_4.0", GOMP_sections_end_cancel, CALL_OMP_BARRIER, (void), ())
TEAM_WAIT_HOOK("GOMP_1.0", GOMP_single_copy_end, CALL_OMP_BARRIER, (void *data), (data))
TEAM_WAIT_HOOK("GOMP_5.0", GOMP_workshare_task_reduction_unregister, CALL_OMP_BARRIER, (bool cancelled),
               (cancelled))
TEAM_WAIT_HOOK("GOMP_2.0", GOMP_taskwait, CALL_TASKWAIT, (void), ())
TEAM_WAIT_HOOK("GOMP_5.0", GOMP_taskwait_depend, CALL_TASKWAIT, (void **depend), (depend))
TEAM_WAIT_HOOK("GOMP_4.0", GOMP_taskgroup_end, CALL_TASKGROUP, (void), ())
// clang-format on

/* The thread that is to run the block gets NULL at once, without passing the barrier. */
VERSIONED_HOOK("GOMP_1.0", void *, GOMP_single_copy_start, (void))
{
    const struct openmp_library *library = GOMP_OF_CALLER();
    if (library->is_libomp)
        return REAL(library, GOMP_single_copy_start)();
    struct span span = construct_begin(CALL_OMP_BARRIER, CALLER(), NULL, 0);
    void *copied = REAL(library, GOMP_single_copy_start)();
    wait_end(span, copied != NULL);
    return copied;
}

static void enter_exclusively(void (*enter)(void *), void *argument, enum call call, const void *object,
                              struct caller caller)
{
    struct request request = exclusion_request(object);
    struct span span = request.must_wait ? construct_begin(call, caller, object, request.holder) : NO_SPAN;
    enter(argument);
    exclusion_granted(object, request);
    if (span.depth)
        wait_end(span, true);
}

/* The end is often a tail call, whose return address does not tell which runtime holds the lock. Such
   sections nest only across copies of it. */
#define MOST_NESTED 8
static __thread struct {
    const struct openmp_library *libraries[MOST_NESTED];
    unsigned depth;
} entered __attribute__((tls_model("initial-exec")));

#define GLOBAL_LOCK_HOOKS(start, end, call)                                                       \
    VERSIONED_HOOK("GOMP_1.0", void, start, (void))                                               \
    {                                                                                             \
        const struct openmp_library *library = entered.libraries[entered.depth++ % MOST_NESTED] = \
            GOMP_OF_CALLER();                                                                     \
        if (library->is_libomp)                                                                   \
            return REAL(library, start)();                                                        \
        enter_exclusively(library->start, NULL, call, &library->start, CALLER());                 \
    }                                                                                             \
    VERSIONED_HOOK("GOMP_1.0", void, end, (void))                                                 \
    {                                                                                             \
        const struct openmp_library *library =                                                    \
            entered.depth ? entered.libraries[--entered.depth % MOST_NESTED] : GOMP_OF_CALLER();  \
        if (!library->is_libomp)                                                                  \
            exclusion_release(&library->start);                                                   \
        REAL(library, end)();                                                                     \
    }
GLOBAL_LOCK_HOOKS(GOMP_critical_start, GOMP_critical_end, CALL_CRITICAL)
GLOBAL_LOCK_HOOKS(GOMP_atomic_start, GOMP_atomic_end, CALL_ATOMIC)

VERSIONED_HOOK("GOMP_1.0", void, GOMP_critical_name_start, (void *name))
{
    const struct openmp_library *library = GOMP_OF_CALLER();
    if (library->is_libomp)
        return REAL(library, GOMP_critical_name_start)(name);
    enter_exclusively(library->GOMP_critical_name_start, name, CALL_CRITICAL, name, CALLER());
}

VERSIONED_HOOK("GOMP_1.0", void, GOMP_critical_name_end, (void *name))
{
    const struct openmp_library *library = GOMP_OF_CALLER();
    if (!library->is_libomp)
        exclusion_release(name);
    REAL(library, GOMP_critical_name_end)(name);
}

/* The turn passes round the team, which stands for the lock. */
VERSIONED_HOOK("GOMP_1.0", void, GOMP_ordered_start, (void))
{
    const struct openmp_library *library = GOMP_OF_CALLER();
    if (library->is_libomp)
        return REAL(library, GOMP_ordered_start)();
    struct span span = construct_begin(CALL_ORDERED, CALLER(), team_of_member(), 0);
    REAL(library, GOMP_ordered_start)();
    wait_end(span, true);
}

VERSIONED_HOOK("GOMP_1.0", void, GOMP_ordered_end, (void))
{
    const struct openmp_library *library = GOMP_OF_CALLER();
    if (!library->is_libomp && team_of_member())
        release_note(team_of_member());
    REAL(library, GOMP_ordered_end)();
}
