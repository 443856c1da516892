/* Hooks for libgomp's tasks. Without them, a task that runs inside a barrier would look like waiting. */
#include "runtime/hooks/next.h"
#include "runtime/openmp/library.h"
#include "runtime/openmp/ompt.h"
#include "runtime/openmp/task_stubs.h"
#include "runtime/trace/teams.h"
#include "runtime/trace/waits.h"

/* libgomp's. */
enum { TASK_HAS_DEPENDENCES = 1 << 3, TASKLOOP_HAS_NO_GROUP = 1 << 11, TASK_DETACHES = 1 << 13 };

typedef void task_function(void *);

static task_function *_Atomic stub_targets[TASK_STUB_COUNT];
static const struct openmp_library *_Atomic stub_libraries[TASK_STUB_COUNT];

void task_stub_run(void *data, unsigned stub)
{
    task_function *body = atomic_load_explicit(&stub_targets[stub], memory_order_relaxed);
    struct tracer *tracer = tracer_claim(OWN_FRAME());
    if (!tracer)
        return body(data);
    struct span span = task_enter(
        tracer, place_of(tracer, (struct caller){0}, PLACE_OF_CALLER, (uintptr_t)body, NULL), false);
    tracer_unclaim(tracer);
    openmp_run_body(atomic_load_explicit(&stub_libraries[stub], memory_order_relaxed), body, data);
    span_end(span, 0);
}

static task_function *stub_for(const struct openmp_library *library, task_function *body)
{
    uint64_t start = hash_mix(0, (uintptr_t)body);
    for (uint64_t i = 0; i < TASK_STUB_COUNT; i++) {
        size_t stub = (start + i) % TASK_STUB_COUNT;
        task_function *target = atomic_load_explicit(&stub_targets[stub], memory_order_acquire);
        if (target == body ||
            (!target &&
             (atomic_compare_exchange_strong(&stub_targets[stub], &target, body) || target == body))) {
            if (atomic_load_explicit(&stub_libraries[stub], memory_order_relaxed) != library)
                stub_libraries[stub] = library;
            return (task_function *)(uintptr_t)task_stubs[stub];
        }
    }
    registry_note(TRACE_TOO_MANY_TASKS);
    return body;
}

/* Older compilers pass fewer arguments, and their flags then say that the rest are not to be read. */
VERSIONED_HOOK("GOMP_2.0", void, GOMP_task,
               (task_function * body, void *data, void *copy, long size, long alignment, bool may_defer,
                unsigned flags, ...))
{
    va_list rest;
    va_start(rest, flags);
    void **depend = va_arg(rest, void **);
    int priority = va_arg(rest, int);
    void *detach = va_arg(rest, void *);
    va_end(rest);
    const struct openmp_library *library = GOMP_OF_BODY(body);
    if (library->is_libomp) {
        ompt_next_task = (uintptr_t)body;
        return REAL(library, GOMP_task)(body, data, copy, size, alignment, may_defer, flags, depend, priority,
                                        detach);
    }
    bool waits = !may_defer && (flags & (TASK_HAS_DEPENDENCES | TASK_DETACHES));
    struct span span = waits ? construct_begin(CALL_TASKWAIT, CALLER(), NULL, 0) : NO_SPAN;
    REAL(library, GOMP_task)
    (stub_for(library, body), data, copy, size, alignment, may_defer, flags, depend, priority, detach);
    if (waits)
        wait_end(span, true);
}

/* The loop waits for its own group of tasks, out of the hooks' reach. */
#define TASKLOOP_HOOK(name)                                                                                  \
    VERSIONED_HOOK("GOMP_4.5", void, name,                                                                   \
                   (task_function * body, void *data, void *copy, long size, long alignment, unsigned flags, \
                    unsigned long count, int priority, long start, long end, long step))                     \
    {                                                                                                        \
        const struct openmp_library *library = GOMP_OF_BODY(body);                                           \
        if (library->is_libomp)                                                                              \
            return REAL(library, name)(body, data, copy, size, alignment, flags, count, priority, start,     \
                                       end, step);                                                           \
        struct span span =                                                                                   \
            flags & TASKLOOP_HAS_NO_GROUP ? NO_SPAN : construct_begin(CALL_TASKGROUP, CALLER(), NULL, 0);    \
        REAL(library, name)                                                                                  \
        (stub_for(library, body), data, copy, size, alignment, flags, count, priority, start, end, step);    \
        wait_end(span, true);                                                                                \
    }
TASKLOOP_HOOK(GOMP_taskloop)
TASKLOOP_HOOK(GOMP_taskloop_ull)
