/* Hooks for `ordered depend`, whose waits OMPT does not report either. Every iteration asks, and most need
   not wait, so only the slow ones are recorded. */
#include "runtime/hooks/next.h"
#include "runtime/openmp/library.h"
#include "runtime/openmp/routes.h"
#include "runtime/trace/teams.h"

/* Iterations can be as short as a reading of the clock. A run of such calls is followed by many that are not
 * timed. */
#define DENSE_CALLS 32
#define TICKS_BETWEEN_DENSE_CALLS 200
#define UNTIMED_CALLS 4096

static __thread struct {
    uint64_t last_ticks;
    unsigned dense;
    unsigned untimed;
    bool is_inside; /* libomp's GOMP_doacross_wait calls its other function */
} pace __attribute__((tls_model("initial-exec")));

static bool is_timed(void)
{
    if (pace.untimed == 0)
        return !pace.is_inside && team_has_company();
    pace.untimed--;
    return false;
}

static struct moment begin_timing(void)
{
    struct moment since = construct_may_begin();
    pace.is_inside = true;
    pace.dense =
        since.counts && since.ticks - pace.last_ticks < TICKS_BETWEEN_DENSE_CALLS ? pace.dense + 1 : 0;
    pace.last_ticks = since.ticks;
    return since;
}

static void end_timing(struct caller caller, struct moment since)
{
    pace.is_inside = false;
    construct_has_ended(CALL_ORDERED, caller, since, TICKS_OF_A_WAIT, NULL, 0);
    if (pace.dense < DENSE_CALLS)
        return;
    pace.dense = 0;
    pace.untimed = UNTIMED_CALLS;
    registry_note(TRACE_SKIPS_DOACROSS);
}

/* It takes a word for each loop of the nest. Those that were not given are passed on, and not used. */
#define MOST_LOOPS 16

static void pass_on(void *function, long first, va_list rest)
{
    long words[MOST_LOOPS] = {first};
    for (int i = 1; i < MOST_LOOPS; i++)
        words[i] = va_arg(rest, long);
    ((void (*)(long, ...))function)(words[0], words[1], words[2], words[3], words[4], words[5], words[6],
                                    words[7], words[8], words[9], words[10], words[11], words[12], words[13],
                                    words[14], words[15]);
}

#define DOACROSS_ROUTE(route, name)                                                               \
    static void time_##name(long first, ...)                                                      \
    {                                                                                             \
        const struct openmp_library *library = GOMP_OF_CALLER();                                  \
        struct moment since = begin_timing();                                                     \
        va_list rest;                                                                             \
        va_start(rest, first);                                                                    \
        pass_on(library->name, first, rest);                                                      \
        va_end(rest);                                                                             \
        end_timing(CALLER(), since);                                                              \
    }                                                                                             \
    void *route(uintptr_t return_address, uintptr_t third_argument)                               \
    {                                                                                             \
        (void)third_argument;                                                                     \
        const struct openmp_library *library = openmp_for(INTERFACE_GOMP, return_address, false); \
        return is_timed() ? (void *)time_##name : library->name;                                  \
    }
DOACROSS_ROUTE(route_doacross_wait, GOMP_doacross_wait)
DOACROSS_ROUTE(route_doacross_ull_wait, GOMP_doacross_ull_wait)

VERSIONED_HOOK("VERSION", void, __kmpc_doacross_wait, (void *place, int thread, const void *iteration))
{
    const struct openmp_library *library = openmp_for(INTERFACE_KMPC, CALLER().return_address, false);
    if (!is_timed())
        return REAL(library, __kmpc_doacross_wait)(place, thread, iteration);
    struct moment since = begin_timing();
    REAL(library, __kmpc_doacross_wait)(place, thread, iteration);
    end_timing(CALLER(), since);
}
