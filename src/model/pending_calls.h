/* MPI calls that the matcher holds until the other ends of their messages have passed. */
#ifndef LOCKSTEP_MODEL_PENDING_CALLS_H
#define LOCKSTEP_MODEL_PENDING_CALLS_H

#include "model/matching.h"
#include "model/worlds.h"
#include "util/spares.h"

#define USUAL_NEEDS 2

struct pending_call {
    struct mpi_call call;
    uint32_t holds;    /* by its thread while it is inside, and by each message that lacks its other end */
    bool is_cut;       /* its start is unknown */
    bool is_cut_short; /* it may have ended later than it seems to */
    uint64_t order;    /* among the receives of its process, should it be one */
    struct need usual_needs[USUAL_NEEDS];
};

struct pending_calls {
    struct match_visitor visitor;
    struct spares spares;
};

/* A receive that has ended. */
struct receipt {
    struct fact fact;
    uint64_t order; /* of its posting */
    struct arrival post;
    struct pending_call *call;
};

static inline uint64_t key_of_fact(const struct trace *trace, uint32_t strand, const struct fact *fact)
{
    return fact->tag == fact->channel->record.tag
               ? fact->channel->key
               : channel_key(image_of_strand(trace, strand), fact->channel, fact->tag);
}

static inline void keep_later(struct arrival *latest, struct arrival arrival)
{
    if (arrival.strand != NO_INDEX && arrival.time_ns > latest->time_ns)
        *latest = arrival;
}

static inline struct arrival start_of(const struct pending_call *pending)
{
    return (struct arrival){pending->call.strand, pending->call.start_mark, pending->call.time.from_ns};
}

/* Field by field, since the compiler clears a structure of this size with a slow string instruction. */
static inline struct pending_call *pending_call_begin(struct pending_calls *calls, const struct step *step,
                                                      uint64_t order)
{
    struct pending_call *pending = spare_take(&calls->spares, sizeof *pending);
    struct mpi_call *call = &pending->call;
    call->strand = step->strand;
    call->site = step->site;
    call->time = (struct interval){step->time_ns, INT64_MAX};
    call->sender = NO_ARRIVAL;
    call->receiver = NO_ARRIVAL;
    call->member = NO_ARRIVAL;
    call->source = NO_ARRIVAL;
    call->start_mark = call->end_mark = 0;
    call->polls = false;
    call->polled = NULL;
    call->polled_count = 0;
    call->need_count = 0;
    call->needs = pending->usual_needs;
    pending->holds = 1;
    pending->is_cut = step->event->is_cut;
    pending->order = order;
    if (calls->visitor.mark_start)
        call->start_mark = calls->visitor.mark_start(step->strand, calls->visitor.context);
    return pending;
}

static inline void add_need(const struct pending_calls *calls, struct pending_call *pending,
                            enum need_kind kind, struct arrival arrival)
{
    struct mpi_call *call = &pending->call;
    if (!calls->visitor.mark_start || arrival.strand == NO_INDEX || arrival.mark == NO_INDEX)
        return;
    if (call->need_count >= USUAL_NEEDS && (call->need_count & (call->need_count - 1)) == 0) {
        struct need *more = allocate(2 * (size_t)call->need_count, sizeof *more);
        memcpy(more, call->needs, call->need_count * sizeof *more);
        if (call->needs != pending->usual_needs)
            free(call->needs);
        call->needs = more;
    }
    call->needs[call->need_count++] = (struct need){arrival, kind};
}

static inline struct pending_call *hold(struct pending_call *pending)
{
    pending->holds++;
    return pending;
}

/* The last to let go hands it to the visitor. It may be NULL. */
static inline void let_go(struct pending_calls *calls, struct pending_call *pending)
{
    if (!pending || --pending->holds > 0)
        return;
    if (calls->visitor.on_call)
        calls->visitor.on_call(&pending->call, calls->visitor.context);
    if (pending->call.needs != pending->usual_needs)
        free(pending->call.needs);
    spare_give_back(&calls->spares, pending);
}

#endif
