/* Perf samples user time. A timer on the tick-counted CPU clock runs beside it and samples the ticks that
   fell in the kernel: its signal comes on the way back to user mode, at the call or the faulting
   instruction. Without perf, that timer samples every tick. */
#include "runtime/sample/sampler.h"

#include <time.h>

#include "format/hash.h"
#include "runtime/base/bounds.h"
#include "runtime/base/clocks.h"
#include "runtime/base/mask.h"
#include "runtime/trace/sample_state.h"

#define SAMPLES_BETWEEN_REDRAWS 8
#define SHORTEST_PERIOD_NS (20 * NS_PER_US)
#define UPDATE_ACCOUNT_EVERY_NS (8 * NS_PER_MS)
#define THIN_KERNEL_TICKS_ABOVE_NS (10 * NS_PER_MS)
#define PERF_SILENCE_NS (100 * NS_PER_MS)
#define PERF_SILENCE_PERIODS 16

static struct settings settings;
static uint64_t period_ns;

void sampler_configure(const struct settings *chosen)
{
    settings = *chosen;
    period_ns = NS_PER_S / settings.rate_hz;
}

static uint64_t draw_below(struct sampler *sampler, uint64_t limit)
{
    return hash_mix(hash_mix(0, ++sampler->random), 0) % limit;
}

static struct timespec to_timespec(uint64_t ns)
{
    return (struct timespec){(time_t)(ns / NS_PER_S), (long)(ns % NS_PER_S)};
}

static uint64_t timer_interval_ns(const struct sampler *sampler)
{
    return sampler->perf.running ? clock_tick_ns() / 4 : period_ns;
}

static struct cpu_reading read_cpu_clocks(void)
{
    return (struct cpu_reading){(int64_t)clock_read_ns(clock_of_thread(0, CPU_ALL_TICKS)),
                                (int64_t)clock_read_ns(clock_of_thread(0, CPU_USER_TICKS)),
                                (int64_t)clock_read_ns(clock_of_thread(0, CPU_EXACT))};
}

/* A random first interval gives a thread shorter than a period its fair chance of a sample. */
static void arm_timer(struct sampler *sampler)
{
    uint64_t interval = timer_interval_ns(sampler);
    struct itimerspec when = {to_timespec(interval), to_timespec(1 + draw_below(sampler, interval))};
    sampler->ticks = (struct tick_meter){read_cpu_clocks(), 0};
    sampler->perf_since_tick_ns = sampler->missed_kernel_ns = 0;
    sampler->first_tick = true;
    if (sampler->timer_running)
        SYS(SYS_timer_settime, sampler->timer, 0, &when, NULL);
    sampler->account.record->flags |= settings.takes_no_samples ? THREAD_UNSAMPLED
                                      : sampler->perf.running   ? THREAD_USED_PERF
                                      : !sampler->timer_running ? THREAD_NO_CLOCK
                                                                : THREAD_USED_TIMER;
}

static void create_timer(struct sampler *sampler)
{
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SAMPLE_SIGNAL};
    event.sigev_value.sival_ptr = &settings;
    event._sigev_un._tid = (pid_t)sampler->account.record->tid;
    clockid_t clock = clock_of_thread(0, settings.signal_kernel_ticks ? CPU_ALL_TICKS : CPU_USER_TICKS);
    sampler->timer_running = SYS(SYS_timer_create, clock, &event, &sampler->timer) == 0;
}

static bool has_more_to_record(void)
{
    return store_is_open() && clock_now_ns() < settings.window_close_ns;
}

void sampler_attach(struct sampler *sampler, pid_t tid)
{
    sampler->account.record->tid = (uint32_t)tid;
    sampler->random = hash_mix(clock_now_ns(), (uint64_t)tid);
    uint64_t first_ns = larger(SHORTEST_PERIOD_NS, draw_below(sampler, period_ns));
    if (!settings.use_perf || !has_more_to_record() ||
        !perf_clock_open(&sampler->perf, tid, first_ns, period_ns))
        return;
    sampler->perf_period_ns = period_ns;
    sampler->in_first_period = sampler->perf.descriptor >= 0;
    sampler->samples_until_redraw = 1;
    sampler->user_ticks_without_perf_ns = 0;
    sampler->kernel_credit_ns = 0;
}

static void start_clocks(struct sampler *sampler)
{
    if (!has_more_to_record())
        return;
    if (!sampler->timer_running)
        create_timer(sampler);
    perf_clock_enable(&sampler->perf);
    arm_timer(sampler);
    counts_set_signals(&sampler->counts, true);
}

void sampler_resume(struct sampler *sampler)
{
    if (sampler->timer_running || sampler->perf.running)
        return;
    sampler_attach(sampler, (pid_t)sampler->account.record->tid);
    start_clocks(sampler);
}

void sampler_suspend(struct sampler *sampler)
{
    counts_set_signals(&sampler->counts, false);
    perf_clock_stop(&sampler->perf);
    if (sampler->timer_running)
        SYS(SYS_timer_delete, sampler->timer);
    sampler->timer_running = false;
}

void sampler_abandon(struct sampler *sampler)
{
    perf_clock_abandon(&sampler->perf);
    counts_abandon(&sampler->counts);
    sampler->timer_running = false;
}

void sampler_create(struct sampler *sampler, uint32_t thread)
{
    account_create(&sampler->account, thread, store_time_ns(clock_now_ns()));
    sample_log_start(&sampler->log, thread);
}

void sampler_begin(struct sampler *sampler, struct address_range stack, uintptr_t first_frame)
{
    uint64_t now = clock_now_ns();
    unwinder_start(&sampler->unwinder, stack, first_frame);
    if (now >= settings.window_open_ns && now < settings.window_close_ns) {
        account_open(&sampler->account, false);
        counts_begin(&sampler->counts);
    }
    start_clocks(sampler);
}

void sampler_end(struct sampler *sampler)
{
    sampler_suspend(sampler);
    counts_close(&sampler->counts);
    account_close(&sampler->account);
    sampler->account.record->end_ns = store_time_ns(clock_now_ns());
}

static bool is_of_sampled_event(const struct sampler *sampler, const siginfo_t *info)
{
    return info->si_code == POLL_IN && sampler->counts.signal_tag &&
           info->si_fd == sampler->counts.signal_tag;
}

bool sampler_sent(const struct sampler *sampler, const siginfo_t *info)
{
    if (info->si_code == SI_TIMER)
        return info->si_value.sival_ptr == &settings;
    return info->si_code == POLL_IN &&
           (!sampler || info->si_fd == sampler->perf.signal_tag || is_of_sampled_event(sampler, info));
}

static void fall_back_to_timer(struct sampler *sampler)
{
    perf_clock_stop(&sampler->perf);
    arm_timer(sampler);
}

/* Any fixed period falls into step with some time-step loop. */
static void redraw_period(struct sampler *sampler)
{
    uint64_t drawn_ns = period_ns - period_ns / 4 + draw_below(sampler, period_ns / 2);
    drawn_ns -= drawn_ns % NS_PER_US;
    sampler->samples_until_redraw = SAMPLES_BETWEEN_REDRAWS;
    if (perf_clock_set_period(&sampler->perf, drawn_ns))
        sampler->perf_period_ns = drawn_ns;
    else if (sampler->in_first_period)
        fall_back_to_timer(sampler);
    else
        sampler->account.record->flags |= THREAD_FIXED_PERIOD;
    sampler->in_first_period = false;
}

/* The CPU time that a signal stands for, which may be none. */
struct weight {
    enum sample_source source;
    uint64_t here_ns;
    uint64_t unplaced_kernel_ns;
};

static struct weight weigh_perf_signal(struct sampler *sampler)
{
    if (!sampler->perf.running)
        return (struct weight){0};
    struct weight weight = {SOURCE_PERF, sampler->perf_period_ns};
    sampler->perf_since_tick_ns += (int64_t)sampler->perf_period_ns;
    sampler->user_ticks_without_perf_ns = 0;
    if (--sampler->samples_until_redraw == 0)
        redraw_period(sampler);
    return weight;
}

static uint64_t thin_kernel_ticks(struct sampler *sampler, uint64_t kernel_ns)
{
    uint64_t weight_ns = sampler->kernel_credit_ns + kernel_ns;
    bool thinned = period_ns > THIN_KERNEL_TICKS_ABOVE_NS && weight_ns < period_ns;
    sampler->kernel_credit_ns = thinned ? weight_ns : 0;
    return thinned ? 0 : weight_ns;
}

static uint64_t at_least_zero(int64_t ns)
{
    return ns > 0 ? (uint64_t)ns : 0;
}

static struct weight weigh_tick_alone(struct tick_span span, bool first)
{
    struct weight weight = {SOURCE_TIMER};
    int64_t placed_kernel_ns = settings.signal_kernel_ticks ? span.kernel_ns : 0;
    weight.here_ns =
        larger(at_least_zero(span.user_ns + placed_kernel_ns + span.missed_ns), first ? period_ns : 0);
    weight.unplaced_kernel_ns = (uint64_t)(span.kernel_ns - placed_kernel_ns);
    return weight;
}

static struct weight weigh_tick_beside_perf(struct sampler *sampler, struct tick_span span)
{
    /* Of the time that ticks missed, what perf did not see either was in the kernel. It goes to the next tick
       there, and fades so that it cannot reach a much later part of the program. */
    int64_t unseen_ns = span.exact_ns - sampler->perf_since_tick_ns - span.kernel_ns;
    sampler->missed_kernel_ns = sampler->missed_kernel_ns / 2 + (span.missed_ns > 0 ? unseen_ns : 0);
    sampler->user_ticks_without_perf_ns += at_least_zero(span.user_ns);
    if (span.kernel_ns == 0 || (settings.signal_kernel_ticks && span.kernel_ns <= span.user_ns))
        return (struct weight){0};
    int64_t correction_ns = span.missed_ns < 0 ? span.missed_ns : sampler->missed_kernel_ns;
    uint64_t weight_ns = thin_kernel_ticks(sampler, at_least_zero(span.kernel_ns + correction_ns));
    sampler->missed_kernel_ns = 0;
    return settings.signal_kernel_ticks ? (struct weight){SOURCE_KERNEL, weight_ns}
                                        : (struct weight){SOURCE_KERNEL, 0, weight_ns};
}

static struct weight weigh_tick(struct sampler *sampler)
{
    struct tick_span span = tick_meter_advance(&sampler->ticks, read_cpu_clocks(), (int64_t)clock_tick_ns());
    struct weight weight = {0};
    /* If the signal was held back, the time was spent somewhere else than here. */
    if (at_least_zero(span.user_ns) <= timer_interval_ns(sampler) + 2 * clock_tick_ns())
        weight = sampler->perf.running ? weigh_tick_beside_perf(sampler, span)
                                       : weigh_tick_alone(span, sampler->first_tick);
    sampler->first_tick = false;
    sampler->perf_since_tick_ns = 0;
    if (sampler->perf.running &&
        sampler->user_ticks_without_perf_ns > larger(PERF_SILENCE_NS, PERF_SILENCE_PERIODS * period_ns))
        fall_back_to_timer(sampler);
    return weight;
}

struct sample_state sampler_take_stack(struct sampler *sampler, const ucontext_t *context)
{
    struct sample_state state = sample_state_of(&sampler->tracer, arch_stack_pointer(context));
    unwind(&sampler->unwinder, context, &sampler->stack);
    sample_name_mpi_call(&sampler->tracer, &sampler->stack);
    if (state.label != MARKER_IDLE)
        sample_put_under_fork(&sampler->tracer, &sampler->stack);
    return state;
}

/* `context` is NULL for kernel time whose caller is unknown. */
static void add_sample(struct sampler *sampler, uint64_t now, enum sample_source source, uint64_t weight_ns,
                       const ucontext_t *context)
{
    if (settings.takes_no_samples)
        return;
    struct sample_state state = {0};
    sampler->stack.depth = 1;
    if (trace_clock_is_paused()) {
        sampler->stack.frames[0] = MARKER_PAUSED;
    } else if (context) {
        state = sampler_take_stack(sampler, context);
    } else {
        state.in_wait = sample_state_of(&sampler->tracer, 0).in_wait;
        sampler->stack.frames[0] = MARKER_CUT_IN_KERNEL;
    }
    sample_log_add(&sampler->log, store_time_ns(now), source, weight_ns, &sampler->stack, state);
    sampler->account.weight_ns[source] += weight_ns;
}

static void on_clock_signal(struct sampler *sampler, const siginfo_t *info, const ucontext_t *context)
{
    struct account *account = &sampler->account;
    bool is_tick = info->si_code == SI_TIMER;
    if (is_tick && !sampler->timer_running)
        return;
    struct weight weight = is_tick ? weigh_tick(sampler) : weigh_perf_signal(sampler);
    uint64_t now = clock_now_ns();
    if (now < settings.window_open_ns)
        return;
    if (now >= settings.window_close_ns) {
        sampler_suspend(sampler);
        counts_close(&sampler->counts);
        account_close(account);
        return;
    }
    if (!(account->record->flags & THREAD_ACCOUNT_OPEN)) {
        account_open(account, true);
        counts_begin(&sampler->counts);
        return;
    }

    if (weight.here_ns >= NS_PER_US)
        add_sample(sampler, now, weight.source, weight.here_ns, context);
    if (weight.unplaced_kernel_ns >= NS_PER_US)
        add_sample(sampler, now, weight.source, weight.unplaced_kernel_ns, NULL);
    int64_t cpu_ns = sampler->ticks.last.exact_ns + sampler->perf_since_tick_ns;
    if (cpu_ns >= (int64_t)account->record->cpu_end_ns + UPDATE_ACCOUNT_EVERY_NS) {
        account_update(account, &sampler->log, store_time_ns(now));
        counts_update(&sampler->counts);
    }
}

void sampler_on_signal(struct sampler *sampler, const siginfo_t *info, const ucontext_t *context)
{
    bool is_of_event = is_of_sampled_event(sampler, info);
    counts_notice_jump(&sampler->counts, arch_stack_pointer(context));
    uint64_t events = counts_hold_sampling(&sampler->counts, is_of_event);
    if (events > 0) {
        struct sample_state state = sampler_take_stack(sampler, context);
        sample_log_add_events(&sampler->log, store_time_ns(clock_now_ns()), events, &sampler->stack,
                              state.label);
    }
    if (!is_of_event)
        on_clock_signal(sampler, info, context);
    else if (sampler->perf.running && info->si_fd == sampler->perf.signal_tag) /* the number was reused */
        fall_back_to_timer(sampler);
    counts_release_sampling(&sampler->counts);
}
