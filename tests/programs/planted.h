/* Planted wall time, so that a wait for it is as long on a busy machine. */
#ifndef LOCKSTEP_TESTS_PLANTED_H
#define LOCKSTEP_TESTS_PLANTED_H

#include "work.h"

#define UNIT 100000L /* microseconds */

/* Keeps the compiler from merging functions that differ only in name. */
static const char *volatile last_work __attribute__((unused));

#define WORK(name)                                                         \
    static NOINLINE void name(long usec)                                   \
    {                                                                      \
        for (long until = wall_usec() + usec; wall_usec() < until;)        \
            for (volatile unsigned spin = 0; spin < 4000; spin = spin + 1) \
                continue;                                                  \
        last_work = #name;                                                 \
    }

#endif
