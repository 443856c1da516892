/* Splits a thread's wall time. Waits are measured. Running is its CPU time, less the share of its samples
   that fell in waits. The rest is neither: it lacked a core, or was blocked where Lockstep has no hook. */
#ifndef LOCKSTEP_ANALYSIS_THREAD_PARTS_H
#define LOCKSTEP_ANALYSIS_THREAD_PARTS_H

#include "model/profile.h"

struct thread_parts {
    int64_t running_ns;
    int64_t other_ns;
};

static inline struct thread_parts thread_parts_of(const struct thread_summary *thread)
{
    int64_t rest_ns = thread->end_ns - thread->start_ns - thread->paused_ns;
    for (int kind = WAIT_NONE + 1; kind < WAIT_KIND_COUNT; kind++)
        rest_ns -= thread->wait_ns[kind];
    rest_ns = later(0, rest_ns);
    int64_t sampled_ns = thread->sampled_ns + thread->sampled_in_pauses_ns;
    double share =
        sampled_ns > 0 ? (double)(thread->sampled_ns - thread->sampled_in_waits_ns) / (double)sampled_ns : 1;
    int64_t running_ns = earlier(rest_ns, (int64_t)(share * (double)thread->cpu_ns));
    return (struct thread_parts){running_ns, rest_ns - running_ns};
}

#endif
