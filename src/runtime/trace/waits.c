#include "runtime/trace/waits.h"

#include "runtime/trace/names.h"
#include "runtime/trace/places.h"
#include "runtime/trace/polls.h"

static struct span begin(struct tracer *tracer, enum call call, struct caller caller, uint32_t name,
                         const void *object, uint32_t holder)
{
    /* Finding a new place takes longer than the gap to a poll may. */
    bool may_be_nap = call_kind(call) == WAIT_SLEEP && polls_follow_failure(tracer);
    struct moment asked = may_be_nap ? tracer_now(tracer) : (struct moment){0};
    /* Recursive tasks have too many stacks to tell apart. */
    const struct open_span *top = ledger_top(tracer->stack);
    bool in_task = top && top->call == CALL_TASK;
    const struct place *place = place_of(tracer, caller, in_task ? PLACE_SHALLOW : PLACE_DEEP, 0,
                                         top ? tracer_top_notes(tracer)->context : NULL);
    struct site_record *site = site_for(&tracer->sites, call, place_id(place), name);
    struct span span = may_be_nap ? polls_begin_nap(tracer, site, asked) : NO_SPAN;
    span = span.depth ? span : span_enter(tracer, site, tracer_now(tracer), (uintptr_t)object, holder);
    if (span.depth)
        tracer->notes[span.depth - 1].caller = caller;
    return span;
}

struct span wait_begin(enum call call, struct caller caller, const void *object, uint32_t holder)
{
    struct tracer *tracer = tracer_claim(caller.frame);
    if (!tracer)
        return NO_SPAN;
    struct span span = NO_SPAN;
    if (!tracer_is_waiting(tracer)) {
        /* First of all, so that a release during the rest is not missed. */
        uint64_t earlier;
        bool is_released = object && tracer->events.is_kept && call != CALL_THREAD_BARRIER;
        struct contenders *contenders = is_released ? contenders_join(object, &earlier) : NULL;
        span = begin(tracer, call, caller, 0, object, holder);
        if (span.depth)
            tracer->notes[span.depth - 1].contenders = contenders;
        else if (contenders)
            contenders_leave(contenders);
    }
    tracer_unclaim(tracer);
    return span;
}

struct span timed_wait_begin(enum call call, struct caller caller, const void *object, uint32_t holder)
{
    struct span span = wait_begin(call, caller, object, holder);
    struct tracer *tracer = span.depth ? tracer_claim_plainly(caller.frame) : NULL;
    if (!tracer)
        return span;
    if (span_is_open(tracer, span))
        tracer->stack->spans[span.depth - 1].flags |= SPAN_HAS_DEADLINE;
    tracer_unclaim(tracer);
    return span;
}

struct span io_begin(enum call call, struct caller caller, int descriptor)
{
    struct tracer *tracer = tracer_claim(caller.frame);
    if (!tracer)
        return NO_SPAN;
    struct span span = tracer_is_waiting(tracer)
                           ? NO_SPAN
                           : begin(tracer, call, caller, name_of_descriptor(tracer, descriptor), NULL, 0);
    tracer_unclaim(tracer);
    return span;
}

static void rename_innermost(struct tracer *tracer, uint32_t name, struct moment now)
{
    struct span_notes *notes = tracer_top_notes(tracer);
    struct site_record *site = site_for(&tracer->sites, notes->site->call, notes->site->place, name);
    if (!site)
        return;
    event_add(&tracer->events, tracer->stack, EVENT_RENAME, site->id, now);
    notes->site = site;
    ledger_top(tracer->stack)->site = site->id;
    tracer->stack->last_switch = now.ticks;
}

void io_end_opening(struct span span, int descriptor, int folder, const char *path)
{
    descriptors_forget((unsigned)descriptor, (unsigned)descriptor);
    struct tracer *tracer = span.depth ? tracer_claim_plainly(OWN_FRAME()) : NULL;
    if (!tracer)
        return;
    struct moment now = tracer_now(tracer);
    if (descriptor >= 0 && span_is_open(tracer, span) && span.depth == tracer->stack->depth)
        rename_innermost(tracer, name_of_opened(tracer, descriptor, folder, path), now);
    span_leave(tracer, span, now, descriptor < 0);
    tracer_unclaim(tracer);
}

void release_note(const void *object)
{
    struct tracer *tracer = tracer_claim(OWN_FRAME());
    if (!tracer)
        return;
    /* A worker's closing barrier is ended later, at an earlier time, so no event may lie in between. */
    if (tracer->events.is_kept && !tracer_is_waiting(tracer) &&
        (tracer->capacity || tracer_grow_stack(tracer))) {
        struct event_log *log = &tracer->events;
        struct moment now = tracer_now(tracer);
        uint8_t *out = event_begin(log, tracer->stack, EVENT_RELEASE, 0, now);
        if (out)
            event_commit(log, event_put_object(log, out, (uintptr_t)object));
        tracer->stack->last_switch = now.ticks;
    }
    tracer_unclaim(tracer);
}
