#include "model/landmarks.h"

#include "model/event_stream.h"
#include "util/map.h"

#define NOT_SEEN INT64_MIN

/* The best first. The last leaves out what a rank did before MPI_Init, which only its events tell. */
enum landmark { END_OF_INIT, END_OF_FINALIZE, START_PLUS_INIT, LANDMARK_COUNT };

struct landmarks {
    int64_t ns[LANDMARK_COUNT];
};

struct comparison {
    const struct trace *trace;
    const uint32_t *domains;
    struct landmarks *landmarks; /* by image */
    struct rough_clock *clocks;  /* their group is NO_INDEX until they are settled */
};

static bool is_init(enum call call)
{
    return call == CALL_MPI_Init || call == CALL_MPI_Init_thread;
}

static int64_t find_end_of_init(const struct trace *trace, const struct strand *strand)
{
    struct event_stream stream;
    struct event event;
    int64_t end_ns = NOT_SEEN;
    event_stream_open(&stream, trace, strand);
    while (end_ns == NOT_SEEN && event_stream_next(&stream, &event) && event.what != HAPPENS_GAP_BEGINS)
        if (event.what == HAPPENS_LEAVE && !event.is_cut && is_init(stream.sites[event.site].call))
            end_ns = clock_map_ns(&stream.image->clock, event.ticks, &(size_t){0});
    event_stream_close(&stream);
    return end_ns;
}

static void note_landmarks(const struct trace *trace, const struct strand *strand, int64_t *ns)
{
    const struct traced_image *image = &trace->images.items[strand->image];
    const struct awaiting_record *last = strand->ending.awaiting;
    for (uint32_t id = 0; id < strand->site_count; id++) {
        const struct site *site = &trace->sites.items[strand->first_site + id];
        if (site->total_ns == 0)
            continue;
        if (is_init(site->call) && (image->flags & TRACE_KEEPS_EVENTS))
            ns[END_OF_INIT] = find_end_of_init(trace, strand);
        if (is_init(site->call))
            ns[START_PLUS_INIT] = image->start_ns + site->total_ns;
        if (site->call == CALL_MPI_Finalize && (image->rank.flags & RANK_FINALIZED) && last &&
            last->site == id && last->since <= strand->ending.ticks)
            ns[END_OF_FINALIZE] = clock_map_ns(&image->clock, last->since, &(size_t){0}) + site->total_ns;
    }
}

/* The dates stand if any landmark bears them out. */
static int64_t shift_between(const struct landmarks *own, const struct landmarks *anchor)
{
    static const int64_t scatter_ns = 20 * NS_PER_MS;
    static const int64_t start_up_ns = 2 * NS_PER_S;
    int64_t shift_ns = 0;
    for (int i = LANDMARK_COUNT; i-- > 0;) {
        if (own->ns[i] == NOT_SEEN || anchor->ns[i] == NOT_SEEN)
            continue;
        shift_ns = anchor->ns[i] - own->ns[i];
        if (i != START_PLUS_INIT && llabs(shift_ns) < scatter_ns)
            return 0;
        shift_ns = i == START_PLUS_INIT && llabs(shift_ns) < start_up_ns ? 0 : shift_ns;
    }
    return shift_ns;
}

/* Settles the domains of a world in which one is settled already. Returns whether there were any. */
static bool settle_world(struct comparison *comparison, const struct world *world)
{
    uint32_t anchor = NO_INDEX;
    ARRAY_EACH (image, world->images)
        if (anchor == NO_INDEX && *image != NO_INDEX &&
            comparison->clocks[comparison->domains[*image]].group != NO_INDEX)
            anchor = *image;
    if (anchor == NO_INDEX)
        return false;
    bool has_settled = false;
    struct rough_clock settled = comparison->clocks[comparison->domains[anchor]];
    struct landmarks goal = comparison->landmarks[anchor];
    for (int i = 0; i < LANDMARK_COUNT; i++)
        goal.ns[i] += goal.ns[i] == NOT_SEEN ? 0 : settled.shift_ns;
    ARRAY_EACH (image, world->images) {
        struct rough_clock *clock =
            *image == NO_INDEX ? NULL : &comparison->clocks[comparison->domains[*image]];
        if (!clock || clock->group != NO_INDEX)
            continue;
        *clock = (struct rough_clock){shift_between(&comparison->landmarks[*image], &goal), settled.group};
        has_settled = true;
    }
    return has_settled;
}

struct rough_clock *compare_landmarks(const struct trace *trace, const uint32_t *domains, size_t domain_count)
{
    AUTO_FREE struct landmarks *landmarks = allocate(trace->images.count, sizeof *landmarks);
    struct comparison comparison = {trace, domains, landmarks,
                                    allocate(domain_count, sizeof(struct rough_clock))};
    for (size_t i = 0; i < trace->images.count; i++)
        landmarks[i] = (struct landmarks){{NOT_SEEN, NOT_SEEN, NOT_SEEN}};
    ARRAY_EACH (strand, trace->strands)
        note_landmarks(trace, strand, landmarks[strand->image].ns);
    for (size_t i = 0; i < domain_count; i++)
        comparison.clocks[i].group = NO_INDEX;
    for (uint32_t i = 0; i < domain_count; i++) {
        bool grows = comparison.clocks[i].group == NO_INDEX;
        comparison.clocks[i].group = grows ? i : comparison.clocks[i].group;
        while (grows) {
            grows = false;
            ARRAY_EACH (world, trace->worlds)
                grows |= settle_world(&comparison, world);
        }
    }
    return comparison.clocks;
}
