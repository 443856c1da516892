#include "runtime/sample/counts.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>

#include "format/settings.h"
#include "kernel/text.h"
#include "runtime/base/clocks.h"
#include "runtime/base/descriptors.h"
#include "runtime/record/store.h"
#include "runtime/trace/clock.h"

bool counts_signal_late;

static struct counters_record description;
static struct counter_order orders[MAX_COUNTERS];
static char names[MAX_COUNTERS * (LONGEST_COUNTER_NAME + 1) + 1];

static bool comes_by_interrupt(const struct counter_order *order)
{
    return order->type != PERF_TYPE_SOFTWARE || order->config == PERF_COUNT_SW_TASK_CLOCK ||
           order->config == PERF_COUNT_SW_CPU_CLOCK;
}

void counts_configure(const char *text)
{
    if (!text)
        return;
    description.sample_period = text_take_number(&text);
    uint64_t count = text_take_number(&text);
    description.count = count <= MAX_COUNTERS ? (uint32_t)count : 0;
    description.sample_period = description.count ? description.sample_period : 0;
    for (uint32_t i = 0; i < description.count; i++) {
        uint64_t fields[COUNTER_ORDER_FIELDS];
        for (size_t field = 0; field < COUNTER_ORDER_FIELDS; field++)
            fields[field] = text_take_number(&text);
        memcpy(&orders[i], fields, sizeof fields);
        description.domains[i] = (uint8_t)orders[i].domain;
    }
    text_append(names, sizeof names, text);
    counts_signal_late = description.sample_period && comes_by_interrupt(&orders[description.count - 1]);
}

bool counts_are_wanted(void)
{
    return description.count > 0;
}

void counts_describe(void)
{
    if (counts_are_wanted() && !store_add_record(BLOCK_COUNTERS, &description, sizeof description, names))
        store_count_loss(0);
}

static bool is_sampled(uint32_t index)
{
    return description.sample_period && index + 1 == description.count;
}

static bool is_ours(const struct open_event *event)
{
    return perf_event_has_id(event->descriptor, event->id);
}

static void close_event(struct open_event *event)
{
    if (is_ours(event))
        SYS(SYS_close, event->descriptor);
    event->descriptor = -1;
}

static uint64_t cpu_time_ns(const struct counts *counts)
{
    return clock_read_ns(clock_of_thread(counts->tid, CPU_EXACT));
}

static void apply_signals(struct counts *counts)
{
    const struct open_event *event = &counts->events[description.count - 1];
    if (!is_ours(event))
        return;
    counts->signal_tag = event->descriptor;
    if (counts->signals && !counts->silent_call.frame)
        perf_event_signal_thread(event->descriptor, counts->tid);
    else
        SYS(SYS_fcntl, event->descriptor, F_SETFL, 0);
}

static void open_event(struct counts *counts, uint32_t index)
{
    struct perf_event_attr attributes =
        event_of_order(&orders[index], is_sampled(index) ? description.sample_period : 0);
    long opened = SYS(SYS_perf_event_open, &attributes, counts->tid, -1, -1, PERF_FLAG_FD_CLOEXEC);
    struct open_event low = {(int)opened};
    struct open_event *event = &counts->events[index];
    *event = (struct open_event){-1, .last_cpu_ns = cpu_time_ns(counts)};
    if (opened >= 0 && SYS(SYS_ioctl, opened, PERF_EVENT_IOC_ID, &low.id) == 0) {
        event->id = low.id;
        event->descriptor = descriptor_set_aside_among_many(low.descriptor);
        close_event(&low);
    }
    if (event->descriptor < 0)
        counts->records[index].error = opened < 0 ? (uint32_t)-opened : EMFILE;
    if (is_sampled(index))
        apply_signals(counts);
}

void counts_open(struct counts *counts, uint32_t thread, pid_t tid)
{
    static const struct count_record zeros[MAX_COUNTERS];
    if (!counts_are_wanted())
        return;
    *counts = (struct counts){.tid = tid};
    for (uint32_t i = 0; i < description.count; i++)
        counts->events[i].descriptor = -1;
    counts->records =
        store_add_live_record(BLOCK_COUNTS, thread, zeros, description.count * sizeof *zeros, "");
    if (!counts->records)
        store_count_loss(0);
    for (uint32_t i = 0; counts->records && i < description.count; i++)
        open_event(counts, i);
}

/* An event that the program has closed is opened again. */
static void read_event(struct counts *counts, uint32_t index, uint64_t cpu_ns)
{
    struct open_event *event = &counts->events[index];
    struct count_record *record = &counts->records[index];
    struct event_reading now = event->last;
    bool is_read = is_ours(event) && SYS(SYS_read, event->descriptor, &now, sizeof now) == sizeof now;
    if (counts->is_counting) {
        record->value += now.value - event->last.value;
        record->enabled_ns += now.enabled_ns - event->last.enabled_ns;
        record->running_ns += now.running_ns - event->last.running_ns;
        record->missed_ns += !is_read && cpu_ns > event->last_cpu_ns ? cpu_ns - event->last_cpu_ns : 0;
    }
    event->last = now;
    event->last_cpu_ns = cpu_ns;
    if (!is_read && event->descriptor >= 0) {
        record->error = EBADF;
        close_event(event);
        open_event(counts, index);
    }
}

static void update(struct counts *counts)
{
    uint64_t cpu_ns = cpu_time_ns(counts);
    for (uint32_t i = 0; i < description.count; i++)
        read_event(counts, i, cpu_ns);
    counts->is_counting = counts->is_recorded && !trace_clock_is_paused();
}

void counts_update(struct counts *counts)
{
    if (!counts_are_wanted())
        return;
    lock_acquire(&counts->lock);
    if (counts->records)
        update(counts);
    lock_release(&counts->lock);
}

void counts_begin(struct counts *counts)
{
    counts->is_recorded = true;
    counts_update(counts);
}

static void close_events(struct counts *counts)
{
    for (uint32_t i = 0; counts->records && i < description.count; i++)
        close_event(&counts->events[i]);
    counts->records = NULL;
}

void counts_close(struct counts *counts)
{
    if (!counts_are_wanted())
        return;
    lock_acquire(&counts->lock);
    if (counts->records)
        update(counts);
    close_events(counts);
    lock_release(&counts->lock);
}

void counts_abandon(struct counts *counts)
{
    if (!counts_are_wanted())
        return;
    lock_reset(&counts->lock);
    close_events(counts);
}

void counts_set_signals(struct counts *counts, bool signals)
{
    if (!description.sample_period)
        return;
    lock_acquire(&counts->lock);
    counts->signals = signals;
    if (counts->records)
        apply_signals(counts);
    lock_release(&counts->lock);
}

void counts_silence(struct counts *counts, struct caller call)
{
    lock_acquire(&counts->lock);
    counts->silent_call = call;
    counts->was_seen_outside_call = false;
    if (counts->records)
        apply_signals(counts);
    lock_release(&counts->lock);
}

void counts_notice_jump(struct counts *counts, uintptr_t stack_pointer)
{
    struct caller call = counts->silent_call;
    if (!call.frame)
        return;
    bool is_outside = call.frame - stack_pointer >= WAIT_CALL_DEPTH;
    /* One signal may fall into a handler of the program's, which returns to the call. */
    if (is_outside ? counts->was_seen_outside_call : *arch_return_slot(call.frame) != call.return_address)
        counts_silence(counts, (struct caller){0});
    else
        counts->was_seen_outside_call = is_outside;
}

static bool switch_sampled_event(const struct counts *counts, unsigned long request)
{
    const struct open_event *event = &counts->events[description.count - 1];
    return counts->records && is_ours(event) && SYS(SYS_ioctl, event->descriptor, request, 0) == 0;
}

/* The kernel drops the event's signal while a clock's is pending, so any signal can bring a sample. */
uint64_t counts_hold_sampling(struct counts *counts, bool is_own_signal)
{
    if (!description.sample_period)
        return 0;
    uint64_t due = 0;
    lock_acquire(&counts->lock);
    if (switch_sampled_event(counts, PERF_EVENT_IOC_DISABLE) && counts->is_counting) {
        read_event(counts, description.count - 1, cpu_time_ns(counts));
        due = counts->records[description.count - 1].value - counts->sampled_value;
        due = is_own_signal || due >= description.sample_period ? due : 0;
        counts->sampled_value += due;
    }
    lock_release(&counts->lock);
    return due;
}

void counts_release_sampling(struct counts *counts)
{
    if (!description.sample_period)
        return;
    lock_acquire(&counts->lock);
    switch_sampled_event(counts, PERF_EVENT_IOC_ENABLE);
    lock_release(&counts->lock);
}
