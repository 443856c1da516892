#include "runtime/trace/tracer.h"

#include <string.h>

#include "runtime/base/mask.h"
#include "runtime/record/store.h"
#include "runtime/trace/contenders.h"

#define FIRST_CAPACITY 1
#define CAPACITY_GROWTH 8
/* More than a blocking call of libc uses, with a signal handler on top. */
#define DEEPEST_CALL ((uintptr_t)64 << 10)

__thread struct tracer *current_tracer __attribute__((tls_model("initial-exec")));

void tracing_start(const struct settings *settings, pid_t pid)
{
    uint32_t flags = trace_clock_start(settings) | (settings->event_bytes ? TRACE_KEEPS_EVENTS : 0);
    registry_start(pid, flags, settings->event_bytes);
}

void tracer_begin(struct tracer *tracer, struct tracer_setup setup)
{
    tracer->claim = 0;
    tracer->own_stack = setup.unwinder->stack;
    tracer->stack = &tracer->unrecorded;
    tracer->unrecorded.last_switch = tracer->unrecorded.serial_since = trace_clock_now().ticks;
    tracer->capacity = 0;
    tracer->events = (struct event_log){.thread = setup.thread, .is_kept = registry->events.limit > 0};
    tracer->origin = NULL;
    tracer->may_wait_for_lock = false;
    tracer->membership = NO_SPAN;
    tracer->teams = NULL;

    tracer->setup = setup;
    site_table_start(&tracer->sites, setup.thread);
    current_tracer = tracer;
}

void tracer_end(struct tracer *tracer)
{
    current_tracer = NULL;
    if (!registry->enabled || tracer->capacity == 0)
        return;
    if (tracer->stack->depth > 0)
        span_leave(tracer, (struct span){1, tracer->notes[0].serial}, tracer_now(tracer), 1);
    event_log_close(&tracer->events);
}

void tracer_call_aside(struct tracer *tracer, void (*function)(void *), void *argument)
{
    uint64_t mask = mask_block_all();
    struct address_range aside = tracer->setup.signal_stack;
    arch_call_on_stack(range_holds(aside, OWN_FRAME()) ? 0 : aside.high, function, argument,
                       &tracer->context);
    mask_restore(mask);
}

/* A handler that jumps out of a hook leaves its claim behind. A thread of a raw clone shares the
   thread-local storage of its creator, and differs from a coroutine only by its id. */
bool tracer_may_claim_oddly(const struct tracer *tracer, uintptr_t frame)
{
    if (range_holds(tracer->own_stack, frame))
        return frame >= tracer->claim || !range_holds(tracer->own_stack, tracer->claim);
    return !tracer->claim && SYS(SYS_gettid) == tracer->setup.tid;
}

static bool is_abandoned(const struct tracer *tracer, struct caller caller, uintptr_t frame)
{
    if (!range_holds(tracer->own_stack, caller.frame))
        return caller.frame - frame - 1 >= DEEPEST_CALL;
    return (range_holds(tracer->own_stack, frame) && frame >= caller.frame) ||
           *arch_return_slot(caller.frame) != caller.return_address;
}

void tracer_close_abandoned(struct tracer *tracer, uintptr_t frame)
{
    const struct span_notes *top = tracer_top_notes(tracer);
    if (top && top->caller.frame && is_abandoned(tracer, top->caller, frame))
        span_leave(tracer, (struct span){tracer->stack->depth, top->serial}, tracer_now(tracer), 1);
}

/* The new block is published when it is whole, and the reader takes a thread's last. */
bool tracer_grow_stack(struct tracer *tracer)
{
    uint32_t capacity = tracer->capacity ? tracer->capacity * CAPACITY_GROWTH : FIRST_CAPACITY;
    size_t size = sizeof(struct span_stack) + capacity * sizeof(struct open_span);
    uint64_t mask = mask_block_all();
    struct block_header *block =
        store_add_flagged_block(BLOCK_SPANS, BLOCK_LIVE, tracer->setup.thread, 0, size);
    if (block) {
        struct span_stack *larger = (struct span_stack *)block_free_space(block);
        memcpy(larger, tracer->stack, sizeof *larger + tracer->stack->depth * sizeof(struct open_span));
        block_commit(block, size);
        if (tracer->capacity == 0) /* a process that is killed in its first wait needs two readings */
            trace_clock_take_reading();
        tracer->stack = larger;
        tracer->capacity = capacity;
    } else {
        registry_note(TRACE_LOST_BLOCK);
    }
    mask_restore(mask);
    return block != NULL;
}

/* A wait that runs tasks never takes the last room, or those tasks would count as waiting. */
static inline bool has_room(struct tracer *tracer, enum call call)
{
    uint32_t needed = tracer->stack->depth + 1 + call_runs_tasks(call);
    if (__builtin_expect(needed <= tracer->capacity, 1))
        return true;
    if (needed > MAX_OPEN_SPANS) {
        __atomic_add_fetch(&registry->record->too_deep, 1, __ATOMIC_RELAXED);
        return false;
    }
    while (needed > tracer->capacity)
        if (!tracer_grow_stack(tracer))
            return false;
    return true;
}

static inline struct span push(struct tracer *tracer, struct site_record *site, struct moment now,
                               uint64_t object, uint32_t holder)
{
    uint32_t depth = tracer->stack->depth;
    tracer->notes[depth] = (struct span_notes){
        .site = site, .context = depth ? tracer->notes[depth - 1].context : NULL, .serial = ++tracer->serial};
    ledger_enter(tracer->stack, site, now, object, holder);
    return (struct span){depth + 1, tracer->serial};
}

struct span span_enter(struct tracer *tracer, struct site_record *site, struct moment now, uint64_t object,
                       uint32_t holder)
{
    if (!site || !has_room(tracer, site->call))
        return NO_SPAN;
    struct event_log *log = &tracer->events;
    uint8_t *out = event_begin(log, tracer->stack, object ? EVENT_ENTER_ON : EVENT_ENTER, site->id, now);
    if (out)
        event_commit(log, object ? varint_put(event_put_object(log, out, object), holder) : out);
    return push(tracer, site, now, object, holder);
}

struct span span_resume(struct tracer *tracer, struct site_record *site, struct moment now)
{
    if (!site || !has_room(tracer, site->call))
        return NO_SPAN;
    event_add(&tracer->events, tracer->stack, EVENT_RESUME, site->id, now);
    struct span span = push(tracer, site, now, 0, 0);
    ledger_top(tracer->stack)->flags |= SPAN_RESUMED;
    return span;
}

__attribute__((noinline)) static void take_clock_reading(void)
{
    uint64_t mask = mask_block_all();
    trace_clock_take_reading();
    mask_restore(mask);
}

void span_leave(struct tracer *tracer, struct span span, struct moment now, uint64_t outcome)
{
    if (!span_is_open(tracer, span))
        return;
    struct span_stack *stack = tracer->stack;
    while (stack->depth >= span.depth) {
        struct span_notes *notes = &tracer->notes[stack->depth - 1];
        uint64_t own_outcome = stack->depth == span.depth ? outcome : 0;
        if (notes->contenders)
            contenders_leave(notes->contenders);
        notes->contenders = NULL;
        event_add(&tracer->events, stack, EVENT_LEAVE, own_outcome, now);
        if (own_outcome > 1 && now.counts)
            notes->site->bytes += own_outcome / 2;
        ledger_leave(stack, notes->site, now);
    }
    if (now.ticks > atomic_load_explicit(&trace_clock.reading_due, memory_order_relaxed) && now.counts)
        take_clock_reading();
}

void span_end(struct span span, uint64_t outcome)
{
    struct tracer *tracer = span.depth ? tracer_claim_plainly(OWN_FRAME()) : NULL;
    if (!tracer)
        return;
    span_leave(tracer, span, tracer_now(tracer), outcome);
    tracer_unclaim(tracer);
}
