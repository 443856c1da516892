/* Keeps a thread's record up to date with the kernel's account of its CPU time. */
#ifndef LOCKSTEP_RUNTIME_SAMPLE_ACCOUNT_H
#define LOCKSTEP_RUNTIME_SAMPLE_ACCOUNT_H

#include "runtime/record/sample_log.h"

struct account {
    struct thread_record *record;
    struct thread_record unrecorded; /* stands in when the file has no room */
    uint64_t weight_ns[SOURCE_COUNT];
    uint64_t logged_cpu_ns;
    struct affinity_record *affinity; /* NULL until the thread has proved busy, or ends */
    uint32_t thread;
};

/* Called by the thread's creator, so that even a thread which never gets to run is counted. */
void account_create(struct account *account, uint32_t thread, uint64_t time_ns);

/* These are called by the thread itself. */
void account_open(struct account *account, bool late);
void account_update(struct account *account, struct sample_log *log, uint64_t time_ns);
void account_close(struct account *account);

/* For any thread that is still alive when the image ends. */
void account_settle(struct account *account);

#endif
