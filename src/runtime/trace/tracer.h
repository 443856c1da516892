/* What one thread is inside of. Unlike the rest of the runtime, this works with signals open, since
   blocking them would cost more than all the rest. A claim keeps a handler's calls out meanwhile. */
#ifndef LOCKSTEP_RUNTIME_TRACE_TRACER_H
#define LOCKSTEP_RUNTIME_TRACE_TRACER_H

#include "runtime/trace/clock.h"
#include "runtime/trace/event_log.h"
#include "runtime/trace/registry.h"
#include "runtime/trace/sites.h"
#include "runtime/unwind/unwind.h"

/* Who called a hook. */
struct caller {
    uintptr_t return_address;
    uintptr_t frame;
};
#define CALLER() ((struct caller){(uintptr_t)__builtin_return_address(0), OWN_FRAME()})
/* More than lies between the frame of a hook and the system call under it. */
#define WAIT_CALL_DEPTH 1024

/* Names an open span, which a jump or a fork may have closed before its hook returns. */
struct span {
    uint32_t depth; /* from 1; 0 for no span */
    uint32_t serial;
};
#define NO_SPAN ((struct span){0, 0})

/* The part of an open span that is not in the file. */
struct span_notes {
    struct site_record *site;
    const struct place *context; /* of the innermost region or task */
    struct caller caller;        /* of a call that the program can jump out of, or zeros */
    struct contenders *contenders;
    union {
        struct { /* of a region or a member */
            struct team *team;
            uint64_t turn;
        };
        struct { /* of a task that OMPT reports */
            const void *task;
            const void *suspended_task;
        };
    };

    uint32_t serial;
    enum {
        FOLDS_NOT,
        FOLDS_POLL,
        FOLDS_NAP
    } folding; /* into the next poll, which may go on with its event */
};

/* The polls of runs that began at one site and ended in success, with no time in doubt. */
struct poll_history {
    uint32_t site;
    uint64_t count;
    uint64_t ticks;
};

/* The latest polls that failed one after the other. See polls.h. */
struct poll_run {
    struct site_record *site;     /* of the last */
    struct poll_tally *tally;     /* of that site */
    uint32_t serial;              /* of its span */
    struct site_record *nap_site; /* of a sleep that came straight after it */
    uint32_t nap_serial;
    uint32_t short_runs; /* in a row, up to this one */
    bool sleeps;
    struct site_record *lender; /* of the plain poll that has lent the claim, or NULL */
    volatile bool was_sampled;  /* since the clock was last read */
    uint32_t untimed;           /* polls since then */
    uint32_t credit;            /* how many of those there may be */
    uint32_t plain_credit;      /* the same for plain ones; 0 once anything else has happened */
    bool is_in_loop;            /* it only goes on with one that was held up */
    uint64_t start;
    uint64_t settled; /* up to when its doubt is reckoned */
    uint64_t end;     /* if it leaves a history */
    uint64_t count;
    struct poll_history earlier, for_next;
    uint64_t tight_since;
    struct {
        uint64_t ticks, wall_ns, cpu_ns;
    } reading;
};

/* What the MPI wrappers keep for a thread. It passes to the next that gets this tracer. */
struct mpi_thread {
    struct address_range scratch;
    struct channel *begun[2]; /* by a call that has not returned */
    struct {
        uintptr_t handle;
        int64_t size; /* once another thread has freed it; else negative */
    } types[2];
    struct mpi_thread *next;
    bool is_listed;
};

#define RECENT_SITES 64

/* Spares a call that repeats the searches for its place and its site. */
struct recent_site {
    uintptr_t frame;
    enum call call;
    const struct shortcut *shortcut;
    struct site_record *site;
    struct {            /* what mpi/common_calls.h has found to make the call plain */
        uint32_t entry; /* from 1; 0 if it is not */
        uint32_t generation;
        void *function;
        const struct check *checks;
        struct poll_tally *tally; /* of a poll, unless it has gone to another site since */
    } plain;
};

struct tracer_setup {
    struct unwinder *unwinder;
    struct stack *scratch;
    struct address_range signal_stack;
    const stack_t *program_signal_stack;
    uint32_t thread;
    pid_t tid;
};

struct tracer {
    struct caller claim; /* of the function that is using it; its frame is 0 if none is */
    struct address_range own_stack;
    struct span_stack *stack; /* in the file once the first span needs room */
    uint32_t capacity;
    uint32_t serial;
    struct event_log events;
    bool may_wait_for_lock;     /* in a wait that gets its span only when it is over */
    const struct place *origin; /* where the region was forked that this thread is a worker of */
    struct span membership;     /* in that region */
    struct site_record *idle_site;
    struct team *teams; /* the outermost of those that it forks */
    struct tracer_setup setup;
    uintptr_t last_foreign_frame; /* known to be this thread's */
    uint32_t epoch;               /* of its teams, which pass from one thread to the next */
    bool forks_in_claim;
    struct poll_run polls;
    int64_t poll_doubt; /* ticks of polling that must yet make up for time that may be in the wrong place */
    struct awaiting_record *awaiting;
    struct mpi_thread mpi;
    void *stack_copy;
    uint64_t unrecorded[sizeof(struct span_stack) / sizeof(uint64_t)];
    struct site_table sites;
    struct recent_site recent_sites[RECENT_SITES]; /* of MPI calls, from the first on */
    ucontext_t context;
    struct span_notes notes[MAX_OPEN_SPANS];
};

extern __thread struct tracer *current_tracer __attribute__((tls_model("initial-exec")));

/* These three need every signal blocked. The first is for each new image and forked child. */
void tracing_start(const struct settings *settings, pid_t pid);
void tracer_begin(struct tracer *tracer, struct tracer_setup setup);
void tracer_end(struct tracer *tracer);

/* Runs the function with every signal blocked and on the signal stack: the program's may be nearly full. */
void tracer_call_aside(struct tracer *tracer, void (*function)(void *), void *argument);

/* Also puts the stack in the file, which events need. */
bool tracer_grow_stack(struct tracer *tracer);
/* For its first call of MPI. */
bool tracer_add_awaiting(struct tracer *tracer);
/* Whether a signal handler has jumped out of the code that holds the claim. */
bool tracer_claim_is_stale(const struct tracer *tracer, uintptr_t frame);
bool tracer_may_claim_oddly(struct tracer *tracer, uintptr_t frame);
/* Closes the innermost spans that the program has left by a jump, now that it runs at `frame`. */
void tracer_close_abandoned(struct tracer *tracer, uintptr_t frame);

static inline struct span_notes *tracer_top_notes(struct tracer *tracer)
{
    return tracer->stack->depth ? &tracer->notes[tracer->stack->depth - 1] : NULL;
}

static inline bool tracer_is_free_for(const struct tracer *tracer, uintptr_t frame)
{
    return LIKELY(!tracer->claim.frame) && LIKELY(frame >= tracer->own_stack.low) &&
           LIKELY(frame < tracer->own_stack.high);
}

static inline void tracer_mark_claim(struct tracer *tracer, uintptr_t frame)
{
    tracer->claim.return_address = *arch_return_slot(frame);
    atomic_signal_fence(memory_order_seq_cst);
    tracer->claim.frame = frame;
    atomic_signal_fence(memory_order_seq_cst);
}

static inline void tracer_take_claim(struct tracer *tracer, uintptr_t frame)
{
    tracer_mark_claim(tracer, frame);
    tracer->polls.plain_credit = 0;
}

/* NULL if this call is not to be traced. What follows below needs the claim. */
ALWAYS_INLINE struct tracer *tracer_claim_plainly(uintptr_t frame)
{
    struct tracer *tracer = current_tracer;
    if (UNLIKELY(!tracer) || UNLIKELY(!registry->enabled))
        return NULL;
    if (UNLIKELY(!tracer_is_free_for(tracer, frame)) && !tracer_may_claim_oddly(tracer, frame))
        return NULL;
    tracer_take_claim(tracer, frame);
    return tracer;
}

ALWAYS_INLINE struct tracer *tracer_claim(uintptr_t frame)
{
    struct tracer *tracer = tracer_claim_plainly(frame);
    if (tracer && tracer->stack->depth && UNLIKELY(tracer_top_notes(tracer)->caller.frame))
        tracer_close_abandoned(tracer, frame);
    return tracer;
}

static inline void tracer_unclaim(struct tracer *tracer)
{
    atomic_signal_fence(memory_order_seq_cst);
    tracer->claim.frame = 0;
}

static inline struct moment tracer_in_order(const struct tracer *tracer, struct moment moment)
{
    if (moment.ticks < tracer->stack->last_switch)
        moment.ticks = tracer->stack->last_switch;
    return moment;
}

/* The clock does not stand still, and reads the counter. */
static inline struct moment tracer_now_quickly(const struct tracer *tracer, uint64_t origin)
{
    int64_t ticks = (int64_t)(arch_ticks() - origin);
    int64_t earliest = (int64_t)tracer->stack->last_switch;
    return (struct moment){(uint64_t)(ticks < earliest ? earliest : ticks), true};
}

ALWAYS_INLINE struct moment tracer_now(const struct tracer *tracer)
{
    uint64_t origin = trace_clock_origin();
    return LIKELY(trace_clock_is_quick(origin)) ? tracer_now_quickly(tracer, origin)
                                                : tracer_in_order(tracer, trace_clock_read_slowly());
}

/* What a runtime does inside a wait, or a signal handler, is a part of that wait. */
static inline bool tracer_is_waiting(const struct tracer *tracer)
{
    const struct open_span *top = ledger_top(tracer->stack);
    return top && call_kind(top->call) != WAIT_NONE;
}

static inline bool tracer_is_in_mpi(const struct tracer *tracer)
{
    const struct open_span *top = ledger_top(tracer->stack);
    return top && call_is_mpi(top->call);
}

static inline bool span_is_open(const struct tracer *tracer, struct span span)
{
    return span.depth > 0 && span.depth <= tracer->stack->depth &&
           tracer->notes[span.depth - 1].serial == span.serial;
}

bool tracer_make_room(struct tracer *tracer, uint32_t depth);
void tracer_take_clock_reading(void);

/* The depth is the stack's. */
ALWAYS_INLINE struct span span_push_at(struct tracer *tracer, uint32_t depth, struct site_record *site,
                                       enum call call, struct moment now, enum event_operation operation,
                                       uint64_t object, uint32_t holder)
{
    /* A wait that runs tasks never takes the last room, or those tasks would count as waiting. */
    uint32_t needed = depth + 1 + call_runs_tasks(call);
    if (UNLIKELY(!site) || (UNLIKELY(needed > tracer->capacity) && !tracer_make_room(tracer, needed)))
        return NO_SPAN;
    struct span_stack *stack = tracer->stack;
    struct event_log *log = &tracer->events;
    struct span_notes *notes = &tracer->notes[depth];
    struct span span = {depth + 1, ++tracer->serial};
    *notes =
        (struct span_notes){.site = site, .context = depth ? notes[-1].context : NULL, .serial = span.serial};
    uint8_t *out = event_begin(log, stack, operation, site->id, now);
    if (out)
        event_commit(log, operation == EVENT_ENTER_ON ? event_put(event_put_object(log, out, object), holder)
                                                      : out);
    ledger_enter_at(stack, depth, site, call, now, object, holder);
    return span;
}

ALWAYS_INLINE struct span span_push(struct tracer *tracer, struct site_record *site, enum call call,
                                    struct moment now, enum event_operation operation, uint64_t object,
                                    uint32_t holder)
{
    return span_push_at(tracer, tracer->stack->depth, site, call, now, operation, object, holder);
}

static inline void tracer_keep_clock_read(struct moment now)
{
    if (UNLIKELY(now.ticks > atomic_load_explicit(&trace_clock.reading_due, memory_order_relaxed)) &&
        now.counts)
        tracer_take_clock_reading();
}

/* Leaves the innermost span, whose depth and call these are. */
ALWAYS_INLINE void span_pop(struct tracer *tracer, uint32_t depth, enum call call, struct moment now,
                            uint64_t outcome)
{
    struct span_notes *notes = &tracer->notes[depth - 1];
    if (now.counts)
        notes->site->bytes += outcome / 2;
    if (UNLIKELY(notes->folding == FOLDS_POLL)) {
        event_owe_leave(&tracer->events, now);
        tracer->awaiting->polled_until = now.ticks;
    } else if (UNLIKELY(notes->folding == FOLDS_NAP) && now.counts &&
               (uintptr_t)tracer->events.limit <= (uintptr_t)OWES_LEAVE) {
        tracer->events.nap.end = now.ticks;
    } else {
        event_add(&tracer->events, tracer->stack, EVENT_LEAVE, outcome, now);
    }
    ledger_leave_at(tracer->stack, depth - 1, notes->site, call, now);
}

/* `site` may be NULL, which like a lack of room gives no span. */
struct span span_enter(struct tracer *tracer, struct site_record *site, struct moment now, uint64_t object,
                       uint32_t holder);
/* Leaves those inside it too. The outcome is the value of EVENT_LEAVE. */
void span_leave(struct tracer *tracer, struct span span, struct moment now, uint64_t outcome);

/* The same without a claim, at the present time. */
void span_end(struct span span, uint64_t outcome);

#endif
