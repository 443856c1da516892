#include "clocks/evidence.h"

#include <math.h>

#define MOST_CHECKS 12
/* Further pairs count only where they go backwards, or all-to-all traffic would need room for every pair. */
#define ENOUGH_NEIGHBOURS 16

struct evidence {
    const struct alignment *checked; /* NULL on the first pass; later ones keep only what goes against it */
    struct bound_store certain;
    struct bound_store presumed;
    struct guesses guesses;
    struct map pairs;
    uint32_t *neighbour_counts;
    bool has_left_out;
    uint64_t backward_messages;
};

static int64_t checked_time(const struct evidence *evidence, uint32_t clock, int64_t time_ns)
{
    return evidence->checked ? corrected(&evidence->checked->clocks[clock].correction, time_ns) : time_ns;
}

static bool admits(struct evidence *evidence, struct bound bound)
{
    uint32_t low = bound.sender < bound.receiver ? bound.sender : bound.receiver;
    uint32_t high = bound.sender ^ bound.receiver ^ low;
    uint32_t *counts = evidence->neighbour_counts;
    if (map_find(&evidence->pairs, low, high) != NO_INDEX)
        return true;
    if (counts[low] >= ENOUGH_NEIGHBOURS && counts[high] >= ENOUGH_NEIGHBOURS) {
        evidence->has_left_out = true;
        return false;
    }
    counts[low]++;
    counts[high]++;
    map_intern(&evidence->pairs, low, high, 0);
    return true;
}

static bool is_inside(struct interval span, int64_t time_ns)
{
    return time_ns > span.from_ns && time_ns < span.to_ns;
}

/* Returns whether it was kept. */
static bool add_bound(struct evidence *evidence, struct bound_store *store, struct bound bound, bool is_vital)
{
    if (bound.sender == bound.receiver || !is_inside(store->span, bound.sent_ns) ||
        !is_inside(store->span, bound.received_ns))
        return false;
    bool is_wanted = evidence->checked ? checked_time(evidence, bound.receiver, bound.received_ns) <
                                             checked_time(evidence, bound.sender, bound.sent_ns)
                                       : is_vital || admits(evidence, bound);
    if (is_wanted)
        bound_store_add(store, bound);
    return is_wanted;
}

void evidence_add_message(struct evidence *evidence, struct bound message)
{
    evidence->backward_messages +=
        add_bound(evidence, &evidence->certain, message, false) && evidence->checked;
}

/* The members with the lowest clock, as one. */
static struct attendance hub_of(const struct attendance *members, size_t count)
{
    struct attendance hub = members[0];
    for (const struct attendance *member = members; member < members + count; member++)
        if (member->clock < hub.clock)
            hub = *member;
        else if (member->clock == hub.clock)
            hub = (struct attendance){hub.clock, later(hub.entered_ns, member->entered_ns),
                                      earlier(hub.left_ns, member->left_ns)};
    return hub;
}

static struct bound bound_between(const struct attendance *entering, const struct attendance *leaving)
{
    return (struct bound){entering->clock, leaving->clock, entering->entered_ns, leaving->left_ns};
}

static void tie_to_hub(struct evidence *evidence, struct bound_store *store, const struct attendance *members,
                       size_t count)
{
    struct attendance hub = hub_of(members, count);
    bool is_certain = store == &evidence->certain;
    bool awaits_all = true;
    for (const struct attendance *member = members; member < members + count; member++)
        awaits_all &= member->entered_ns != NOT_AWAITED;
    uint32_t other_clock = NO_INDEX;
    for (const struct attendance *member = members; member < members + count; member++) {
        if (member->clock == hub.clock)
            continue;
        add_bound(evidence, store, bound_between(&hub, member), true);
        add_bound(evidence, store, bound_between(member, &hub), true);
        if (awaits_all && is_certain)
            guesses_add(&evidence->guesses, member->clock, member->left_ns, hub.clock, hub.left_ns);
        evidence->has_left_out |= is_certain && other_clock != NO_INDEX && other_clock != member->clock;
        other_clock = member->clock;
    }
}

/* Each member bounds each other. The hub's bounds tie all clocks together, and on aligned clocks those of the
   last to enter and the first to leave imply the rest. */
void evidence_add_meeting(struct evidence *evidence, const struct attendance *members, size_t count,
                          bool is_presumed)
{
    const struct attendance *last = NULL;
    const struct attendance *first = NULL;
    struct interval together = {NOT_AWAITED, INT64_MAX};
    for (const struct attendance *member = members; member < members + count; member++) {
        int64_t entered_ns = member->entered_ns == NOT_AWAITED
                                 ? NOT_AWAITED
                                 : checked_time(evidence, member->clock, member->entered_ns);
        int64_t left_ns = checked_time(evidence, member->clock, member->left_ns);
        last = entered_ns > together.from_ns ? member : last;
        first = left_ns < together.to_ns ? member : first;
        together = (struct interval){later(together.from_ns, entered_ns), earlier(together.to_ns, left_ns)};
    }
    if (!last || !first || (evidence->checked && (is_presumed || together.from_ns <= together.to_ns)))
        return;
    struct bound_store *store = is_presumed ? &evidence->presumed : &evidence->certain;
    if (!evidence->checked)
        tie_to_hub(evidence, store, members, count);
    for (const struct attendance *member = members; member < members + count; member++) {
        add_bound(evidence, store, bound_between(last, member), false);
        if (evidence->checked)
            add_bound(evidence, store, bound_between(member, first), false);
    }
}

/* Adds the presumed bounds to the others, unless they take a drift that the others do without. */
static struct alignment solve(size_t count, bound_array *bounds, struct evidence *evidence)
{
    bound_array all = {0};
    ARRAY_EACH (bound, *bounds)
        ARRAY_PUSH(all, *bound);
    bound_store_drain(&evidence->presumed, &all);
    struct alignment with = solve_clocks(count, &all, &evidence->guesses, evidence->certain.span);
    if (with.strain > USUAL_DRIFT && all.count > bounds->count) {
        struct alignment without = solve_clocks(count, bounds, &evidence->guesses, evidence->certain.span);
        bool are_false = without.strain < with.strain / 2;
        alignment_free(are_false ? &with : &without);
        if (are_false) {
            free(all.items);
            return without;
        }
    }
    free(bounds->items);
    *bounds = all;
    return with;
}

/* Until nothing goes backwards, what does becomes a bound too. */
static void check(struct alignment *alignment, bound_array *bounds, struct evidence *evidence,
                  evidence_source *source, void *context)
{
    evidence->checked = alignment;
    for (int checks = 1;; checks++) {
        size_t known = bounds->count;
        evidence->backward_messages = 0;
        source(evidence, context);
        bound_store_drain(&evidence->certain, bounds);
        alignment->backward_messages = evidence->backward_messages;
        if (bounds->count == known || checks == MOST_CHECKS || isinf(alignment->strain))
            return;
        struct interval span = evidence->certain.span;
        struct alignment better = checks == 1
                                      ? solve_clocks(alignment->count, bounds, &evidence->guesses, span)
                                      : mend_clocks(alignment, bounds, span);
        alignment_free(alignment);
        *alignment = better;
    }
}

struct alignment align_clocks(size_t count, struct interval span, evidence_source *source, void *context)
{
    struct evidence evidence = {NULL, {span}, {span}, .neighbour_counts = allocate(count, sizeof(uint32_t))};
    bound_array bounds = {0};
    source(&evidence, context);
    bound_store_drain(&evidence.certain, &bounds);
    struct alignment alignment = solve(count, &bounds, &evidence);
    if (!alignment.is_straight || evidence.has_left_out || evidence.certain.is_thinned)
        check(&alignment, &bounds, &evidence, source, context);
    free(bounds.items);
    free(evidence.neighbour_counts);
    guesses_free(&evidence.guesses);
    map_free(&evidence.pairs);
    return alignment;
}
