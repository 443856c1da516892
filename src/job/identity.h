/* Which parallel launch a process belongs to, told without asking the launcher. Uses no libc state, so the
   runtime can call it. */
#ifndef LOCKSTEP_JOB_IDENTITY_H
#define LOCKSTEP_JOB_IDENTITY_H

#include <stdbool.h>
#include <stdint.h>

struct job_identity {
    /* Equal on all ranks of one launch, and different for launches that overlap in time. It can recur
       later, where it rests on a pid or a port. */
    uint64_t key;
    int64_t rank; /* -1 if unknown, like the next */
    int64_t size;
};

/* False if no parallel launcher started this process. */
bool job_identify(char *const *environment, struct job_identity *identity);

#endif
