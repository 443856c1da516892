/* One thread's clocks, and what happens at each of their signals. The thread itself calls these, with
   every signal blocked. */
#ifndef LOCKSTEP_RUNTIME_SAMPLE_SAMPLER_H
#define LOCKSTEP_RUNTIME_SAMPLE_SAMPLER_H

#include "format/settings.h"
#include "runtime/sample/account.h"
#include "runtime/sample/counts.h"
#include "runtime/sample/perf_clock.h"
#include "runtime/sample/ticks.h"
#include "runtime/trace/tracer.h"

struct sampler {
    struct perf_clock perf;
    uint64_t perf_period_ns;
    unsigned samples_until_redraw;
    bool in_first_period;
    bool timer_running;
    bool first_tick;
    int timer;
    struct tick_meter ticks;
    int64_t perf_since_tick_ns;
    int64_t missed_kernel_ns;
    uint64_t user_ticks_without_perf_ns;
    uint64_t kernel_credit_ns;
    uint64_t random;
    struct account account;
    struct counts counts;
    struct unwinder unwinder;
    struct sample_log log;
    struct stack stack;
    struct tracer tracer;
};

void sampler_configure(const struct settings *settings);

/* The thread's creator calls these two, before and after the thread exists. */
void sampler_create(struct sampler *sampler, uint32_t thread);
void sampler_attach(struct sampler *sampler, pid_t tid);

void sampler_begin(struct sampler *sampler, struct address_range stack, uintptr_t first_frame);
void sampler_end(struct sampler *sampler);

void sampler_suspend(struct sampler *sampler);
void sampler_resume(struct sampler *sampler);
/* In a forked child, for each thread of the parent. */
void sampler_abandon(struct sampler *sampler);

/* `sampler` may be NULL, for a thread that has ended. */
bool sampler_sent(const struct sampler *sampler, const siginfo_t *info);
void sampler_on_signal(struct sampler *sampler, const siginfo_t *info, const ucontext_t *context);

/* Leaves the stack of that context in `sampler->stack`, as a sample would have it. */
struct sample_state sampler_take_stack(struct sampler *sampler, const ucontext_t *context);

#endif
