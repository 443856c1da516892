/* Hooks for libgomp's parallel regions. Each member enters the region's body through a function of ours. */
#include "runtime/hooks/next.h"
#include "runtime/openmp/library.h"
#include "runtime/openmp/ompt.h"
#include "runtime/trace/teams.h"

typedef void outlined_function(void *);

static struct span begin_member(uint64_t ticket)
{
    const struct openmp_library *library = fork_of_ticket(ticket)->runtime;
    uint32_t number = (uint32_t)ASK(library, omp_get_thread_num);
    return team_member_begins(ticket, number, number == 0 ? (uint32_t)ASK(library, omp_get_num_threads) : 0);
}

static void run_member(void *ticket)
{
    const struct fork *fork = fork_of_ticket((uintptr_t)ticket);
    outlined_function *body = (outlined_function *)fork->body;
    void *data = fork->data;
    const struct openmp_library *library = fork->runtime;
    struct span member = begin_member((uintptr_t)ticket);
    openmp_run_body(library, body, data);
    team_member_arrives(member);
}

/* NULL if the call is to be passed on as it is. */
static struct team *fork_team(const struct openmp_library *library, struct caller caller,
                              outlined_function *body, void *data)
{
    if (library->is_libomp) {
        ompt_next_body = (uintptr_t)body;
        return NULL;
    }
    return team_fork(caller, (void *)body, data, library);
}

#define LIST(...) __VA_ARGS__
#define FORK_HOOK(reading, version, name, parameters, arguments, afterwards)                     \
    VERSIONED_HOOK(version, void, name, (outlined_function * body, void *data, LIST parameters)) \
    {                                                                                            \
        reading;                                                                                 \
        const struct openmp_library *library = GOMP_OF_BODY(body);                               \
        struct team *team = fork_team(library, CALLER(), body, data);                            \
        if (!team)                                                                               \
            return REAL(library, name)(body, data, LIST arguments);                              \
        REAL(library, name)(run_member, (void *)team->ticket, LIST arguments);                   \
        afterwards(team);                                                                        \
    }

/* Before GCC 4.9 the forking thread called the body itself, between a start and GOMP_parallel_end. */
static void begin_own_part(struct team *team)
{
    const struct openmp_library *library = fork_of_ticket(team->ticket)->runtime;
    team->runtime_note = (uintptr_t)ASK(library, omp_get_level);
    begin_member(team->ticket);
}

#define REGION_HOOK(...) FORK_HOOK(, __VA_ARGS__, team_join)
#define REGION_HOOK_AFTER(...) FORK_HOOK(__VA_ARGS__, team_join)
#define START_HOOK(...) FORK_HOOK(, "GOMP_1.0", __VA_ARGS__, begin_own_part)
#define START_HOOK_AFTER(reading, ...) FORK_HOOK(reading, "GOMP_1.0", __VA_ARGS__, begin_own_part)

// clang-format off
#define CHUNKED_LOOP_HOOK(version, name) \
    REGION_HOOK(version, name, (unsigned threads, long start, long end, long step, long chunk, unsigned flags), \
                (threads, start, end, step, chunk, flags))
#define RUNTIME_LOOP_HOOK(version, name) \
    REGION_HOOK(version, name, (unsigned threads, long start, long end, long step, unsigned flags), \
                (threads, start, end, step, flags))
#define CHUNKED_START_HOOK(name) \
    START_HOOK(name, (unsigned threads, long start, long end, long step, long chunk), \
               (threads, start, end, step, chunk))

REGION_HOOK("GOMP_4.0", GOMP_parallel, (unsigned threads, unsigned flags), (threads, flags))
REGION_HOOK("GOMP_4.0", GOMP_parallel_sections, (unsigned threads, unsigned count, unsigned flags),
            (threads, count, flags))
/* For a static schedule without a chunk size, GCC passes one argument fewer. */
REGION_HOOK_AFTER(READ_OPTIONAL(unsigned, flags, chunk), "GOMP_4.0", GOMP_parallel_loop_static,
                  (unsigned threads, long start, long end, long step, long chunk, ...),
                  (threads, start, end, step, chunk, flags))
CHUNKED_LOOP_HOOK("GOMP_4.0", GOMP_parallel_loop_dynamic)
CHUNKED_LOOP_HOOK("GOMP_4.0", GOMP_parallel_loop_guided)
CHUNKED_LOOP_HOOK("GOMP_4.5", GOMP_parallel_loop_nonmonotonic_dynamic)
CHUNKED_LOOP_HOOK("GOMP_4.5", GOMP_parallel_loop_nonmonotonic_guided)
RUNTIME_LOOP_HOOK("GOMP_4.0", GOMP_parallel_loop_runtime)
RUNTIME_LOOP_HOOK("GOMP_5.0", GOMP_parallel_loop_nonmonotonic_runtime)
RUNTIME_LOOP_HOOK("GOMP_5.0", GOMP_parallel_loop_maybe_nonmonotonic_runtime)

START_HOOK(GOMP_parallel_start, (unsigned threads), (threads))
START_HOOK(GOMP_parallel_sections_start, (unsigned threads, unsigned count), (threads, count))
START_HOOK_AFTER(READ_OPTIONAL(long, chunk, step), GOMP_parallel_loop_static_start,
                 (unsigned threads, long start, long end, long step, ...), (threads, start, end, step, chunk))
CHUNKED_START_HOOK(GOMP_parallel_loop_dynamic_start)
CHUNKED_START_HOOK(GOMP_parallel_loop_guided_start)
START_HOOK(GOMP_parallel_loop_runtime_start, (unsigned threads, long start, long end, long step),
           (threads, start, end, step))
// clang-format on

/* This call reads the first word of the data that it is given. */
struct reducing {
    void *first_word;
    void *ticket;
};

static void run_reducing_member(void *reducing)
{
    run_member(((const struct reducing *)reducing)->ticket);
}

VERSIONED_HOOK("GOMP_5.0", unsigned, GOMP_parallel_reductions,
               (outlined_function * body, void *data, unsigned threads, unsigned flags))
{
    const struct openmp_library *library = GOMP_OF_BODY(body);
    struct team *team = fork_team(library, CALLER(), body, data);
    if (!team)
        return REAL(library, GOMP_parallel_reductions)(body, data, threads, flags);
    struct reducing reducing = {*(void **)data, (void *)team->ticket};
    unsigned size = REAL(library, GOMP_parallel_reductions)(run_reducing_member, &reducing, threads, flags);
    team_join(team);
    return size;
}

/* The level tells whether the innermost recorded region is the one that ends. */
VERSIONED_HOOK("GOMP_1.0", void, GOMP_parallel_end, (void))
{
    const struct openmp_library *library = GOMP_OF_CALLER();
    struct team *team = library->is_libomp ? NULL : team_innermost();
    if (!team || team->runtime_note != (uintptr_t)ASK(library, omp_get_level))
        return REAL(library, GOMP_parallel_end)();
    team->runtime_note = 0;
    team_member_arrives(team->member);
    REAL(library, GOMP_parallel_end)();
    team_join(team);
}
