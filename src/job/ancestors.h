/* What /proc tells of the processes above this one. Uses no libc state. */
#ifndef LOCKSTEP_JOB_ANCESTORS_H
#define LOCKSTEP_JOB_ANCESTORS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct ancestor {
    uint64_t pid;
    uint64_t parent;
    uint64_t birth_ticks;
    size_t length;
    char words[1024]; /* the start of its command line, each word terminated */
};

/* Starts with the parent if `ancestor` is all zeros. False when there is no more to see. */
bool ancestor_next(struct ancestor *ancestor);

/* The word after `option`, or NULL. */
const char *ancestor_option(const struct ancestor *ancestor, const char *option);

#endif
