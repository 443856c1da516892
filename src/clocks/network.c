#include "clocks/network.h"

#include <math.h>

#include "clocks/pair.h"

#define UNBOUNDED (INT64_MAX / 2)
#define LEAST_WANDER 1e-6
#define WANDER_STEPS 10 /* each is four times the last, up to a quarter */
#define LEAST_MARGIN_NS 100
#define MOST_SWEEPS 256

/* A knot that moves later takes along what it sent to, and one that moves earlier what it received from. So
   the room for moving later spreads from receivers to senders. */
enum direction { LATER, EARLIER, DIRECTION_COUNT };

struct link {
    uint32_t from, to; /* knots, numbered through all clocks */
    uint32_t to_clock;
    int64_t slack_ns;
};

typedef ARRAY(struct link) link_array;

struct vertex {
    uint32_t first_knot;
    link_array links[DIRECTION_COUNT];
    double wander; /* by how much the slope between two knots may change */
    bool is_queued;
};

struct network {
    struct aligned_clock *clocks;
    size_t count;
    const bound_array *bounds;
    struct vertex *vertices;
    size_t knot_count;
    int64_t *room_ns[DIRECTION_COUNT];
    uint32_t *limiters; /* for each knot, the one that last took room from it */
};

static int compare_knots(const void *left, const void *right)
{
    return ORDER(((const struct knot *)left)->time_ns, ((const struct knot *)right)->time_ns);
}

static void order_knots(knot_array *knots)
{
    size_t kept = 0;
    ARRAY_SORT(*knots, compare_knots);
    ARRAY_EACH (knot, *knots)
        if (kept == 0 || knots->items[kept - 1].time_ns != knot->time_ns)
            knots->items[kept++] = *knot;
    knots->count = kept;
}

struct network *network_make(struct aligned_clock *clocks, size_t count, const bound_array *bounds,
                             struct interval span)
{
    struct network *network = allocate(1, sizeof *network);
    *network = (struct network){clocks, count, bounds, allocate(count, sizeof(struct vertex))};
    ARRAY_EACH (bound, *bounds) {
        ARRAY_PUSH(clocks[bound->sender].correction, (struct knot){bound->sent_ns});
        ARRAY_PUSH(clocks[bound->receiver].correction, (struct knot){bound->received_ns});
    }
    for (size_t i = 0; i < count; i++) {
        ARRAY_PUSH(clocks[i].correction, (struct knot){span.from_ns});
        ARRAY_PUSH(clocks[i].correction, (struct knot){span.to_ns});
        order_knots(&clocks[i].correction);
        network->vertices[i].first_knot = (uint32_t)network->knot_count;
        network->knot_count += clocks[i].correction.count;
    }
    for (int direction = 0; direction < DIRECTION_COUNT; direction++)
        network->room_ns[direction] = allocate(network->knot_count, sizeof(int64_t));
    network->limiters = allocate(network->knot_count, sizeof(uint32_t));
    return network;
}

void network_free(struct network *network)
{
    for (int direction = 0; direction < DIRECTION_COUNT; direction++) {
        for (size_t i = 0; i < network->count; i++)
            free(network->vertices[i].links[direction].items);
        free(network->room_ns[direction]);
    }
    free(network->vertices);
    free(network->limiters);
    free(network);
}

static uint32_t knot_at(const struct network *network, uint32_t clock, int64_t time_ns)
{
    return network->vertices[clock].first_knot +
           (uint32_t)correction_find(&network->clocks[clock].correction, time_ns);
}

static void link_knots(struct network *network)
{
    for (size_t i = 0; i < network->count; i++)
        network->vertices[i].links[LATER].count = network->vertices[i].links[EARLIER].count = 0;
    ARRAY_EACH (bound, *network->bounds) {
        uint32_t send = knot_at(network, bound->sender, bound->sent_ns);
        uint32_t receive = knot_at(network, bound->receiver, bound->received_ns);
        int64_t slack_ns = corrected(&network->clocks[bound->receiver].correction, bound->received_ns) -
                           corrected(&network->clocks[bound->sender].correction, bound->sent_ns);
        ARRAY_PUSH(network->vertices[bound->receiver].links[LATER],
                   (struct link){receive, send, bound->sender, slack_ns});
        ARRAY_PUSH(network->vertices[bound->sender].links[EARLIER],
                   (struct link){send, receive, bound->receiver, slack_ns});
    }
}

static bool limit(struct network *network, int64_t *room_ns, uint32_t from, uint32_t to, int64_t slack_ns)
{
    if (room_ns[from] == UNBOUNDED || room_ns[from] + slack_ns >= room_ns[to])
        return false;
    room_ns[to] = room_ns[from] + slack_ns;
    network->limiters[to] = from;
    return true;
}

static void spread_along_clock(struct network *network, int64_t *room_ns, uint32_t clock)
{
    const knot_array *knots = &network->clocks[clock].correction;
    const struct vertex *vertex = &network->vertices[clock];
    for (size_t step = 1; step + 1 < 2 * knots->count; step++) {
        bool rises = step < knots->count;
        uint32_t i = (uint32_t)(rises ? step : 2 * knots->count - 1 - step);
        double apart_ns = (double)(knots->items[i].time_ns - knots->items[i - 1].time_ns);
        limit(network, room_ns, vertex->first_knot + i - rises, vertex->first_knot + i - !rises,
              (int64_t)ceil(vertex->wander * apart_ns));
    }
}

/* Knots that take room from each other in a circle would do so for ever. */
static bool has_vicious_circle(const struct network *network)
{
    AUTO_FREE uint32_t *visitors = allocate(network->knot_count, sizeof *visitors);
    for (uint32_t start = 0; start < network->knot_count; start++) {
        uint32_t knot = start;
        for (; knot != NO_INDEX && !visitors[knot]; knot = network->limiters[knot])
            visitors[knot] = start + 1;
        if (knot != NO_INDEX && visitors[knot] == start + 1)
            return true;
    }
    return false;
}

/* Bellman-Ford, a clock at a time. False if the bounds cannot all keep that margin. */
static bool spread(struct network *network, enum direction direction, int64_t margin_ns)
{
    int64_t *room_ns = network->room_ns[direction];
    AUTO_FREE uint32_t *queue = allocate(network->count, sizeof *queue);
    for (uint32_t i = 0; i < network->count; i++)
        network->vertices[queue[i] = i].is_queued = true;
    for (size_t i = 0; i < network->knot_count; i++)
        network->limiters[i] = NO_INDEX;
    for (size_t head = 0, tail = network->count, work = 0, sweeps = 0; head < tail; head++) {
        uint32_t clock = queue[head % network->count];
        network->vertices[clock].is_queued = false;
        spread_along_clock(network, room_ns, clock);
        ARRAY_EACH (link, network->vertices[clock].links[direction])
            if (limit(network, room_ns, link->from, link->to, link->slack_ns - margin_ns) &&
                !network->vertices[link->to_clock].is_queued) {
                network->vertices[link->to_clock].is_queued = true;
                queue[tail++ % network->count] = link->to_clock;
            }
        work += network->clocks[clock].correction.count;
        if (work > 2 * network->knot_count * (sweeps + 1) &&
            (++sweeps > MOST_SWEEPS || has_vicious_circle(network)))
            return false;
    }
    return true;
}

/* While the roots stay where they are. */
static bool find_room(struct network *network, enum direction direction, int64_t margin_ns)
{
    for (uint32_t clock = 0; clock < network->count; clock++)
        for (size_t i = 0; i < network->clocks[clock].correction.count; i++)
            network->room_ns[direction][network->vertices[clock].first_knot + i] =
                network->clocks[clock].root == clock ? 0 : UNBOUNDED;
    return spread(network, direction, margin_ns);
}

/* Leaves the move of each knot in place of its room for moving later. */
static bool find_moves(struct network *network, double wander, int64_t margin_ns)
{
    for (uint32_t i = 0; i < network->count; i++)
        network->vertices[i].wander = network->clocks[i].root == i ? 0 : wander;
    if (!find_room(network, LATER, margin_ns) || !find_room(network, EARLIER, margin_ns))
        return false;
    int64_t *moves_ns = network->room_ns[LATER];
    for (size_t i = 0; i < network->knot_count; i++)
        moves_ns[i] = interval_clamp((struct interval){-network->room_ns[EARLIER][i], moves_ns[i]}, 0);
    return spread(network, LATER, margin_ns);
}

double network_mend(struct network *network)
{
    link_knots(network);
    double wander = LEAST_WANDER;
    for (int step = 1; !find_moves(network, wander, 0); step++) {
        if (step == WANDER_STEPS)
            return INFINITY;
        wander *= 4;
    }
    /* The margin also covers the messages that were not kept as bounds. */
    int64_t margin_ns = USUAL_LATENCY_NS;
    while (!find_moves(network, wander, margin_ns) && margin_ns > 0)
        margin_ns = margin_ns > LEAST_MARGIN_NS ? margin_ns / 2 : 0;
    const int64_t *move_ns = network->room_ns[LATER];
    for (size_t i = 0; i < network->count; i++)
        ARRAY_EACH (knot, network->clocks[i].correction)
            knot->added_ns += *move_ns++;
    return wander;
}

void network_measure(struct network *network)
{
    link_knots(network);
    for (uint32_t i = 0; i < network->count; i++)
        network->vertices[i].wander =
            network->clocks[i].root == i ? 0 : network->clocks[i].doubt + LEAST_WANDER;
    bool is_sound = find_room(network, LATER, 0) && find_room(network, EARLIER, 0);
    for (uint32_t clock = 0; clock < network->count; clock++) {
        int64_t error_ns = 0;
        uint32_t first = network->vertices[clock].first_knot;
        /* The outer knots belong to no bound. */
        for (size_t i = first + 1; i + 1 < first + network->clocks[clock].correction.count; i++)
            error_ns = later(error_ns, later(network->room_ns[LATER][i], network->room_ns[EARLIER][i]));
        network->clocks[clock].error_ns = is_sound && error_ns < UNBOUNDED ? error_ns : UNKNOWN_ERROR;
    }
}
