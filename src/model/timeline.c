#include "model/timeline.h"

#include "format/ledger.h"
#include "model/walker.h"
#include "util/progress.h"
#include "util/spill.h"
#include "util/tournament.h"

#define BATCHES_BETWEEN_PROGRESS (1 << 14)
#define BATCHES_BETWEEN_RELIEFS 512
/* The cache holds what so many threads need. */
#define MOST_WITHOUT_FORESIGHT 128
/* As many turns take about as long as a fetch from memory. */
#define TURNS_BETWEEN_STAGES 3
#define TURNS_AHEAD (TURNS_BETWEEN_STAGES * (FORESIGHT_STAGES + 1) + 1)
#define QUEUE_SIZE 32
/* A turn is an event and its facts, and it reads the order of the step behind them. */
#define STEPS_OF_A_TURN 4

/* A turn's item is its thread's place, and its first step in that thread's batch. */
#define ITEM_OF(place, step) ((uint64_t)(place) << 8 | (uint64_t)(step))
#define PLACE_OF(item) ((item) >> 8)
#define STEP_OF(item) ((item)&0xff)

struct seat {
    struct walker *walker; /* NULL until the thread starts */
    const struct site *sites;
};

struct timeline {
    const struct trace *trace;
    unsigned extras;
    struct step_visitor visitor;
    uint32_t first_strand;
    struct seat *seats; /* from that strand on */
    bool is_intact;
    uint64_t batches;
};

/* The next turns in their order. All that are still in the tournament come later. */
struct queue {
    struct contender turns[QUEUE_SIZE];
    size_t first, end;
};

static inline void unpack(struct step *step, const struct packed_step *packed, const struct site *sites)
{
    static const struct event no_event;
    step->kind = packed->kind;
    step->time_ns = packed->time_ns;
    if (packed->kind == STEP_EVENT) {
        step->event = &packed->event;
        step->site = &sites[packed->event.site];
        return;
    }
    step->event = &no_event;
    step->site = NULL;
    step->node = packed->instant.node;
    step->is_waiting = packed->instant.is_waiting;
    step->weight_ns = packed->instant.weight_ns;
}

/* False if the thread has ended. */
NOT_INLINED static bool go_on(struct timeline *timeline, struct walker *walker, const struct step *last)
{
    if (last->kind == STEP_THREAD_ENDS) {
        timeline->is_intact &= walker_end(walker);
        return false;
    }
    if (++timeline->batches % BATCHES_BETWEEN_RELIEFS == 0)
        spills_relieve();
    if (timeline->batches % BATCHES_BETWEEN_PROGRESS == 0)
        progress_show("reading events", (size_t)last->time_ns, (size_t)timeline->trace->length_ns);
    walker_go_on(walker);
    return true;
}

/* Gives the same thread's next. */
ALWAYS_INLINE struct contender take_turn(struct timeline *timeline, uint64_t item, struct step *step)
{
    struct seat *seat = &timeline->seats[PLACE_OF(item)];
    step->strand = timeline->first_strand + (uint32_t)PLACE_OF(item);
    if (!seat->walker)
        seat->walker = walker_start(timeline->trace, step->strand, timeline->extras);
    struct walker *walker = seat->walker;
    const struct packed_step *packed = &walker->batch[STEP_OF(item)];
    do {
        unpack(step, packed, seat->sites);
        if (timeline->extras & WITH_RECORDED_TIMES)
            step->recorded_ns = walker_recorded_time(walker, packed);
        timeline->visitor.visit(step, timeline->visitor.context);
        if ((++packed)->order == NOT_MADE_YET) {
            if (!go_on(timeline, walker, step))
                return OUT_OF_TOURNAMENT;
            packed = walker->batch;
        }
    } while (packed->order == AT_ONCE);
    return (struct contender){packed->order, ITEM_OF(PLACE_OF(item), packed - walker->batch)};
}

static void take_turns(struct timeline *timeline, struct tournament turns)
{
    struct step step = {0};
    for (struct contender turn = turns.winners[1]; turn.order != INT64_MAX;)
        turn = tournament_enter(turns, PLACE_OF(turn.item), take_turn(timeline, turn.item, &step));
}

static struct contender *queued_turn(struct queue *queue, size_t position)
{
    return &queue->turns[position % QUEUE_SIZE];
}

static void prefetch_steps(const struct timeline *timeline, uint64_t item)
{
    const struct walker *walker = timeline->seats[PLACE_OF(item)].walker;
    if (!walker)
        return;
    prefetch(&walker->batch[STEP_OF(item)], STEPS_OF_A_TURN * sizeof *walker->batch);
    if (timeline->extras & WITH_RECORDED_TIMES)
        prefetch(walker, 1);
}

static bool ends_batch(const struct packed_step *step)
{
    do
        step++;
    while (step->order == AT_ONCE);
    return step->order == NOT_MADE_YET;
}

ALWAYS_INLINE void foresee(const struct timeline *timeline, uint64_t item, unsigned stage)
{
    const struct seat *seat = &timeline->seats[PLACE_OF(item)];
    if (!seat->walker)
        return;
    const struct packed_step *packed = &seat->walker->batch[STEP_OF(item)];
    if (stage < 2 && ends_batch(packed))
        walker_prefetch(seat->walker, stage > 0);
    for (const struct packed_step *fact = packed + 1; stage == 0 && fact->order == AT_ONCE; fact++)
        prefetch(fact->event.fact.channel, sizeof(struct channel));
    struct step step;
    step.strand = timeline->first_strand + (uint32_t)PLACE_OF(item);
    unpack(&step, packed, seat->sites);
    if (stage == 0)
        prefetch(step.site, 1);
    if (timeline->visitor.foresee)
        timeline->visitor.foresee(&step, stage, timeline->visitor.context);
}

/* Each turn passes the stages on its way to the front. */
static void queue_winner(const struct timeline *timeline, struct tournament turns, struct queue *queue)
{
    struct contender winner = *queued_turn(queue, queue->end++) = turns.winners[1];
    prefetch_steps(timeline, winner.item);
    tournament_enter(turns, PLACE_OF(winner.item), OUT_OF_TOURNAMENT);
#pragma GCC unroll 8
    for (unsigned stage = 0; stage < FORESIGHT_STAGES; stage++) {
        size_t behind = (size_t)(stage + 1) * TURNS_BETWEEN_STAGES;
        if (queue->end - queue->first > behind)
            foresee(timeline, queued_turn(queue, queue->end - 1 - behind)->item, stage);
    }
}

static bool comes_before(struct contender turn, struct contender other)
{
    return turn.order != other.order ? turn.order < other.order : turn.item < other.item;
}

/* Each of many threads has lost its state from the cache when its turn comes. So turns are drawn well ahead,
 * and what they need is fetched meanwhile. */
static void take_foreseen_turns(struct timeline *timeline, struct tournament turns)
{
    struct step step = {0};
    struct queue queue = {0};
    for (;;) {
        while (queue.end - queue.first < TURNS_AHEAD && turns.winners[1].order != INT64_MAX)
            queue_winner(timeline, turns, &queue);
        if (queue.first == queue.end)
            return;
        struct contender next = take_turn(timeline, queued_turn(&queue, queue.first++)->item, &step);
        if (next.order == INT64_MAX)
            continue;
        if (!comes_before(next, turns.winners[1])) {
            tournament_add(turns, PLACE_OF(next.item), next);
            continue;
        }
        size_t at = --queue.first;
        for (; at + 1 < queue.end && comes_before(*queued_turn(&queue, at + 1), next); at++)
            *queued_turn(&queue, at) = *queued_turn(&queue, at + 1);
        *queued_turn(&queue, at) = next;
    }
}

static bool is_walked(const struct trace *trace, uint32_t strand, unsigned extras)
{
    return (image_of_strand(trace, strand)->flags & TRACE_KEEPS_EVENTS) &&
           (!(extras & ONLY_MPI_THREADS) || trace->strands.items[strand].ending.awaiting);
}

bool timeline_walk_strands(const struct profile *profile, uint32_t first, uint32_t end, unsigned extras,
                           struct step_visitor visitor)
{
    const struct trace *trace = &profile->trace;
    while (first < end && !is_walked(trace, end - 1, extras))
        end--;
    AUTO_FREE struct seat *seats = allocate(end - first, sizeof *seats);
    struct timeline timeline = {trace, extras, visitor, first, seats, true};
    struct tournament turns = tournament_start(end - first);
    for (uint32_t i = first; i < end; i++) {
        seats[i - first].sites = trace->sites.items + trace->strands.items[i].first_site;
        if (is_walked(trace, i, extras))
            tournament_add(turns, i - first,
                           (struct contender){order_of_start(trace, i), ITEM_OF(i - first, 0)});
    }
    (end - first > MOST_WITHOUT_FORESIGHT ? take_foreseen_turns : take_turns)(&timeline, turns);
    free(turns.winners);
    spills_relieve();
    return timeline.is_intact;
}

bool timeline_walk(const struct profile *profile, unsigned extras, struct step_visitor visitor)
{
    return timeline_walk_strands(profile, 0, (uint32_t)profile->trace.strands.count, extras, visitor);
}
