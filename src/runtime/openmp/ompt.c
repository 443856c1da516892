/* Lockstep as an OMPT tool, for LLVM's and Intel's libomp. */
#include "runtime/openmp/ompt.h"

#include "kernel/text.h"
#include "runtime/hooks/next.h"
#include "runtime/openmp/exclusion.h"
#include "runtime/openmp/library.h"
#include "runtime/openmp/ompt_interface.h"
#include "runtime/openmp/routes.h"
#include "runtime/trace/teams.h"
#include "runtime/unwind/exports.h"

/* In the low bits of a task's data, beside its place. */
enum { TASK_IS_EXPLICIT = 1, TASK_HAS_RUN = 2, TASK_BITS = 3 };

__thread uintptr_t ompt_next_body __attribute__((tls_model("initial-exec")));
__thread uintptr_t ompt_next_task __attribute__((tls_model("initial-exec")));

/* Some versions report a failed test of a lock as a request. So unless that is known to come from a call that
   sets the lock, it becomes a wait only when it is granted. */
static __thread struct {
    const void *object;
    struct request request;
    struct moment since;
    struct span span; /* of any other request */
} pending __attribute__((tls_model("initial-exec")));

static __thread const union ompt_data *last_parallel __attribute__((tls_model("initial-exec")));

static struct address_range runtime_code;
static struct address_range lock_setters[2];
static union ompt_data *(*data_of_thread)(void);

static uintptr_t users_address(const void *code)
{
    return range_holds(runtime_code, (uintptr_t)code) ? 0 : (uintptr_t)code;
}

void *route_fork_call(uintptr_t return_address, uintptr_t body)
{
    (void)return_address;
    ompt_next_body = body;
    return openmp_for(INTERFACE_KMPC, body, true)->__kmpc_fork_call;
}

VERSIONED_HOOK("VERSION", void *, __kmpc_omp_task_alloc,
               (void *place, int thread, int flags, size_t size, size_t shared_size, void *body))
{
    ompt_next_task = (uintptr_t)body;
    return REAL(openmp_for(INTERFACE_KMPC, (uintptr_t)body, true),
                __kmpc_omp_task_alloc)(place, thread, flags, size, shared_size, body);
}

static void on_parallel_begin(union ompt_data *task, const void *frame, union ompt_data *parallel,
                              unsigned threads, int flags, const void *code)
{
    (void)task, (void)frame, (void)threads;
    uintptr_t body = ompt_next_body;
    ompt_next_body = 0;
    /* Each team of a league starts with a region that is the runtime's own. */
    bool is_programs = !(flags & OMPT_PARALLEL_LEAGUE) && (body || users_address(code));
    struct team *team = !is_programs ? NULL : team_fork(CALLER(), (void *)body, NULL, NULL);
    if (team)
        team->runtime_note = (uintptr_t)code;
    parallel->value = team ? team->ticket : 0;
}

static void on_parallel_end(union ompt_data *parallel, union ompt_data *task, int flags, const void *code)
{
    (void)task, (void)flags, (void)code;
    if (parallel && parallel->value)
        team_join(fork_of_ticket(parallel->value)->team);
}

/* A worker hears of the end only at its next region, so that is of no use. */
static void on_implicit_task(int endpoint, union ompt_data *parallel, union ompt_data *task, unsigned size,
                             unsigned number, int flags)
{
    (void)task;
    if (endpoint != OMPT_SCOPE_BEGIN)
        return;
    last_parallel = parallel;
    if ((flags & OMPT_TASK_IMPLICIT) && parallel && parallel->value)
        team_member_begins(parallel->value, number, size);
    else if (number > 0) /* a worker goes to a team that is not recorded */
        team_worker_ends();
}

/* The innermost span, if it is of this call and was begun for this task. */
ALWAYS_INLINE struct span innermost(enum call call, const void *task)
{
    struct tracer *tracer = current_tracer;
    if (!tracer || !registry->enabled)
        return NO_SPAN;
    const struct open_span *top = ledger_top(tracer->stack);
    const struct span_notes *notes = tracer_top_notes(tracer);
    return top && top->call == call && (!task || notes->task == task)
               ? (struct span){tracer->stack->depth, notes->serial}
               : NO_SPAN;
}

static void begin_team_wait(enum call call, const void *task, const void *code)
{
    struct span span = construct_begin(call, (struct caller){users_address(code), OWN_FRAME()}, NULL, 0);
    if (span.depth)
        current_tracer->notes[span.depth - 1].task = task;
}

static bool closes_region(int kind, const void *code)
{
    if (kind != OMPT_BARRIER_IMPLICIT || !code)
        return kind == OMPT_BARRIER_IMPLICIT || kind == OMPT_BARRIER_IMPLICIT_PARALLEL;
    /* Only the thread that forked gets an address there, which is that of the fork. */
    const struct span_notes *member =
        innermost(CALL_MEMBER, NULL).depth ? tracer_top_notes(current_tracer) : NULL;
    return member && member->site->detail == 0 && member->team->runtime_note == (uintptr_t)code;
}

static void on_sync_wait(int kind, int endpoint, union ompt_data *parallel, union ompt_data *task,
                         const void *code)
{
    (void)parallel;
    /* A worker that has just woken will find its ticket there, in the other core's cache. */
    if (endpoint != OMPT_SCOPE_BEGIN)
        __builtin_prefetch(last_parallel);
    if (kind == OMPT_REDUCTION || kind == OMPT_BARRIER_TEAMS)
        return;
    enum call call = kind == OMPT_TASKWAIT    ? CALL_TASKWAIT
                     : kind == OMPT_TASKGROUP ? CALL_TASKGROUP
                                              : CALL_OMP_BARRIER;
    if (endpoint != OMPT_SCOPE_BEGIN)
        span_end(innermost(call, call == CALL_OMP_BARRIER ? NULL : task), 0);
    else if (closes_region(kind, code))
        team_member_arrives(innermost(CALL_MEMBER, NULL));
    else
        begin_team_wait(call, task, code);
}

/* For a taskloop libomp gives an address of its own, and a large one is split up by further tasks. */
static const struct place *place_of_task(struct tracer *tracer, struct caller runtime, const void *code)
{
    uintptr_t body = ompt_next_task;
    ompt_next_task = 0;
    if (users_address(code))
        return place_of(tracer, (struct caller){(uintptr_t)code, 0}, PLACE_OF_CALLER, body, NULL);
    const struct span_notes *top = tracer_top_notes(tracer);
    return top && top->site->call == CALL_TASK && top->context && top->context->depth > 1
               ? top->context
               : place_of(tracer, runtime, PLACE_SHALLOW, 0, NULL);
}

/* libomp 11 and 12 report such a wait as an explicit task. Its data is the word after the thread's, and they
   abort if a second wait within the first finds that written. */
static bool is_wait_for_dependences(const union ompt_data *task, int flags)
{
    return (flags & OMPT_TASK_TASKWAIT) ||
           ((flags & OMPT_TASK_MERGEABLE) && data_of_thread && task - 1 == data_of_thread());
}

static void on_task_create(union ompt_data *parent, const void *frame, union ompt_data *task, int flags,
                           int has_dependences, const void *code)
{
    (void)parent, (void)frame, (void)has_dependences;
    if (is_wait_for_dependences(task, flags))
        return begin_team_wait(CALL_TASKWAIT, task, code);
    if (!(flags & OMPT_TASK_EXPLICIT))
        return;
    task->value = TASK_IS_EXPLICIT;
    struct tracer *tracer = tracer_claim(OWN_FRAME());
    if (!tracer)
        return;
    task->value |= (uintptr_t)place_of_task(tracer, CALLER(), code);
    tracer_unclaim(tracer);
}

static void begin_task(union ompt_data *task, const void *suspended)
{
    struct tracer *tracer = tracer_claim(OWN_FRAME());
    if (!tracer)
        return;
    struct span span = task_enter(tracer, (const struct place *)(task->value & ~(uint64_t)TASK_BITS),
                                  task->value & TASK_HAS_RUN);
    task->value |= TASK_HAS_RUN;
    if (span.depth) {
        tracer->notes[span.depth - 1].task = task;
        tracer->notes[span.depth - 1].suspended_task = suspended;
    }
    tracer_unclaim(tracer);
}

/* An untied task steps aside by a switch to the task that it had suspended. */
static void on_task_schedule(union ompt_data *prior, int status, union ompt_data *next)
{
    bool ends_wait =
        status == OMPT_TASKWAIT_COMPLETE || (status == OMPT_TASK_COMPLETE && prior && !prior->value);
    struct span span = prior ? innermost(ends_wait ? CALL_TASKWAIT : CALL_TASK, prior) : NO_SPAN;
    bool switches = status == OMPT_TASK_SWITCH || status == OMPT_TASK_YIELD;
    if (switches ? span.depth && current_tracer->notes[span.depth - 1].suspended_task == next
                 : status == OMPT_TASK_COMPLETE || status == OMPT_TASK_CANCEL || status == OMPT_TASK_DETACH ||
                       status == OMPT_TASKWAIT_COMPLETE)
        span_end(span, 0);
    else if (switches && next && (next->value & TASK_IS_EXPLICIT))
        begin_task(next, prior);
}

static void withdraw_request(void)
{
    if (pending.object && pending.request.entry)
        contenders_leave(pending.request.entry);
    pending.object = NULL;
    if (current_tracer)
        current_tracer->may_wait_for_lock = false;
}

static enum call call_of_mutex(int kind)
{
    return kind == OMPT_CRITICAL  ? CALL_CRITICAL
           : kind == OMPT_ATOMIC  ? CALL_ATOMIC
           : kind == OMPT_ORDERED ? CALL_ORDERED
                                  : CALL_OMP_LOCK;
}

/* Its own holder gets a nest lock at once. */
static bool surely_waits_for_lock(uintptr_t reporter)
{
    return pending.request.entry &&
           (range_holds(lock_setters[0], reporter) ||
            (range_holds(lock_setters[1], reporter) && !holdings_include(pending.object)));
}

static void on_mutex_acquire(int kind, unsigned hint, unsigned implementation, uint64_t lock,
                             const void *code)
{
    (void)hint, (void)implementation;
    withdraw_request();
    pending.object = (const void *)lock;
    pending.request = exclusion_request(pending.object);
    /* The turn of an ordered block can be with a thread that has not asked for it yet. */
    pending.request.must_wait |= kind == OMPT_ORDERED;
    pending.request.must_wait &= kind != OMPT_TEST_LOCK && kind != OMPT_TEST_NEST_LOCK && current_tracer;
    pending.span = NO_SPAN;
    if (pending.request.must_wait &&
        (call_of_mutex(kind) != CALL_OMP_LOCK || surely_waits_for_lock(CALLER().return_address))) {
        pending.request.must_wait = false;
        pending.span = construct_begin(call_of_mutex(kind), (struct caller){users_address(code), OWN_FRAME()},
                                       pending.object, pending.request.holder);
    } else if (pending.request.must_wait) {
        pending.since = construct_may_begin();
    }
}

static void on_mutex_acquired(int kind, uint64_t lock, const void *code)
{
    if (pending.object != (const void *)lock)
        return;
    pending.object = NULL;
    exclusion_granted((const void *)lock, pending.request);
    wait_end(pending.span, true);
    /* A request that could not be counted in shows only by its length whether it waited. */
    if (pending.request.must_wait)
        construct_has_ended(call_of_mutex(kind), (struct caller){users_address(code), OWN_FRAME()},
                            pending.since, pending.request.entry ? 0 : TICKS_OF_A_WAIT, (const void *)lock,
                            pending.request.holder);
}

static void on_mutex_released(int kind, uint64_t lock, const void *code)
{
    (void)kind, (void)code;
    withdraw_request();
    exclusion_release((const void *)lock);
}

/* Its holder has taken it once more, or given it up in part. */
static void on_nest_lock(int endpoint, uint64_t lock, const void *code)
{
    (void)endpoint, (void)code;
    if (pending.object == (const void *)lock)
        wait_end(pending.span, true);
    withdraw_request();
}

static struct address_range code_of_export(const struct link_map *link, const char *name)
{
    void *function = export_of(link, name);
    Dl_info information;
    const ElfW(Sym) *symbol = NULL;
    if (!function || !dladdr1(function, &information, (void **)&symbol, RTLD_DL_SYMENT) || !symbol)
        return (struct address_range){0};
    return (struct address_range){(uintptr_t)function, (uintptr_t)function + symbol->st_size};
}

static int initialize(ompt_lookup *lookup, int device, union ompt_data *data)
{
    (void)device, (void)data;
    int (*set_callback)(enum ompt_event, void *) = lookup("ompt_set_callback");
    struct loaded_object runtime;
    if (!set_callback)
        return 0;
    if (loader_find((uintptr_t)set_callback, NULL, &runtime) && !(runtime.flags & MODULE_EXECUTABLE)) {
        /* One from before OpenMP 5.0, such as libomp 8, has a draft of OMPT with other numbers. */
        if (!export_of(runtime.link, "omp_fulfill_event"))
            return 0;
        runtime_code = runtime.code;
        lock_setters[0] = code_of_export(runtime.link, "__kmpc_set_lock");
        lock_setters[1] = code_of_export(runtime.link, "__kmpc_set_nest_lock");
    }
    data_of_thread = lookup("ompt_get_thread_data");
    registry_note(TRACE_SEES_OPENMP);
    set_callback(OMPT_PARALLEL_BEGIN, on_parallel_begin);
    set_callback(OMPT_PARALLEL_END, on_parallel_end);
    set_callback(OMPT_IMPLICIT_TASK, on_implicit_task);
    set_callback(OMPT_SYNC_REGION_WAIT, on_sync_wait);
    set_callback(OMPT_TASK_CREATE, on_task_create);
    set_callback(OMPT_TASK_SCHEDULE, on_task_schedule);
    set_callback(OMPT_MUTEX_ACQUIRE, on_mutex_acquire);
    set_callback(OMPT_MUTEX_ACQUIRED, on_mutex_acquired);
    set_callback(OMPT_MUTEX_RELEASED, on_mutex_released);
    set_callback(OMPT_NEST_LOCK, on_nest_lock);
    return 1;
}

static void finalize(union ompt_data *data)
{
    (void)data;
}

// NOLINTNEXTLINE(bugprone-reserved-identifier): ThreadSanitizer's name
__attribute__((weak, visibility("default"))) void __tsan_init(void);

/* A runtime takes one tool, and the user's comes first: one that is linked or preloaded, one that is named in
   the environment, or the one that libomp loads for ThreadSanitizer. */
HOOK ompt_starter ompt_start_tool;
HOOK struct ompt_tool *ompt_start_tool(unsigned version, const char *runtime)
{
    static struct ompt_tool tool = {initialize, finalize, {0}};
    ompt_starter *next = dlsym(RTLD_NEXT, "ompt_start_tool");
    if (!next)
        next = openmp_local_function(CALLER().return_address, "ompt_start_tool");
    struct ompt_tool *users = next ? next(version, runtime) : NULL;
    const char *named = text_find_variable(environ, "OMP_TOOL_LIBRARIES");
    dlerror();
    if (!users && !(named && *named) && !__tsan_init)
        return registry->enabled ? &tool : NULL;
    registry_note(TRACE_YIELDED_OMPT);
    return users;
}
