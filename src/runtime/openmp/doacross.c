/* Hooks for `ordered depend`, whose waits OMPT does not report either. Every iteration asks, and most need
   not wait, so only the slow ones are recorded. */
#include "runtime/hooks/next.h"
#include "runtime/openmp/library.h"
#include "runtime/trace/teams.h"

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

#define DOACROSS_HOOK(name)                                                           \
    VERSIONED_HOOK("GOMP_4.5", void, name, (long first, ...))                         \
    {                                                                                 \
        const struct openmp_library *library = GOMP_OF_CALLER();                      \
        struct moment since = construct_may_begin();                                  \
        va_list rest;                                                                 \
        va_start(rest, first);                                                        \
        pass_on(library->name, first, rest);                                          \
        va_end(rest);                                                                 \
        construct_has_ended(CALL_ORDERED, CALLER(), since, TICKS_OF_A_WAIT, NULL, 0); \
    }
DOACROSS_HOOK(GOMP_doacross_wait)
DOACROSS_HOOK(GOMP_doacross_ull_wait)

VERSIONED_HOOK("VERSION", void, __kmpc_doacross_wait, (void *place, int thread, const void *iteration))
{
    const struct openmp_library *library = openmp_for(INTERFACE_KMPC, CALLER().return_address, false);
    if (current_tracer && current_tracer->may_wait_for_lock) /* libomp's GOMP_doacross_wait has called this */
        return REAL(library, __kmpc_doacross_wait)(place, thread, iteration);
    struct moment since = construct_may_begin();
    REAL(library, __kmpc_doacross_wait)(place, thread, iteration);
    construct_has_ended(CALL_ORDERED, CALLER(), since, TICKS_OF_A_WAIT, NULL, 0);
}
