/* One thread's events and samples as a row of steps. They are made in batches, which takes half as long as
   one by one. */
#ifndef LOCKSTEP_MODEL_WALKER_H
#define LOCKSTEP_MODEL_WALKER_H

#include "model/sample_reader.h"
#include "model/timeline.h"

#define STEPS_IN_BATCH 48
/* The order of a step that needs no turn of its own. */
#define AT_ONCE INT64_MIN
/* The order of what follows a batch. */
#define NOT_MADE_YET (INT64_MIN + 1)

/* A step in one line of the cache. */
struct packed_step {
    _Alignas(CACHE_LINE_BYTES) int64_t order;
    int64_t time_ns : 61;
    uint64_t kind : 3;
    union {
        struct event event;
        struct {
            uint64_t ticks; /* with recorded times only */
            int64_t weight_ns;
            uint32_t node;
            bool is_waiting;
        } instant; /* any other kind */
    };
};

struct walker {
    const struct strand *strand;
    const struct traced_image *image;
    uint64_t first_tick, last_tick; /* of the window */
    unsigned extras;

    struct sample_reader samples;
    struct timed_sample sample; /* read ahead; its time is INT64_MAX after the last */

    struct event_stream stream;
    size_t clock_hint;
    uint64_t reached_ticks;
    ARRAY(struct event) unplaced; /* that the last batch had no room for */

    struct packed_step batch[STEPS_IN_BATCH + 1];
};

/* Of the thread's first step. */
int64_t order_of_start(const struct trace *trace, uint32_t strand);

/* Its batch is that step. */
struct walker *walker_start(const struct trace *trace, uint32_t strand, unsigned extras);
/* Replaces the batch, which must not have held the thread's end. */
void walker_go_on(struct walker *walker);
/* Frees it. Returns false if some events were damaged. */
bool walker_end(struct walker *walker);

/* Fetches what the next batch is made from into the cache; first the walker, then what that points to. */
void walker_prefetch(const struct walker *walker, bool is_fetched);

static inline int64_t walker_recorded_time(const struct walker *walker, const struct packed_step *step)
{
    uint64_t ticks = step->kind == STEP_EVENT ? step->event.ticks : step->instant.ticks;
    ticks = ticks > walker->last_tick ? walker->last_tick : ticks;
    return clock_map_duration(&walker->image->clock, ticks < walker->first_tick ? walker->first_tick : ticks);
}

#endif
