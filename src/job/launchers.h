/* Knows the programs that start parallel jobs. Uses no libc state. */
#ifndef LOCKSTEP_JOB_LAUNCHERS_H
#define LOCKSTEP_JOB_LAUNCHERS_H

#include <stdbool.h>
#include <stdint.h>

/* The launcher's process that starts a host's ranks. */
struct daemon {
    uint64_t pid;
    uint64_t birth_ticks;
};

/* Whether the file's name is that of a launcher, or of a launcher's daemon. */
bool is_launcher(const char *path);

#endif
