#include "clocks/solver.h"

#include <math.h>

#define HOP_COST_NS 1e3
#define ONE_WAY_COST_NS 1e15
/* More than rounding adds up to along the tree. */
#define ROUNDING_NS 100

struct neighbour {
    uint32_t clock;
    const struct bound *bounds;
    size_t count;
};

struct branch {
    ARRAY(struct neighbour) neighbours;
    uint32_t parent;
    struct pair_fit fit; /* to the parent */
    double cost_ns;      /* of the way to the root; infinite while there is none */
    bool is_placed;
};

struct tree {
    struct alignment *alignment;
    struct branch *branches;
    const struct guesses *guesses;
    struct interval span;
};

static uint64_t pair_of(const struct bound *bound)
{
    return bound->sender < bound->receiver ? (uint64_t)bound->sender << 32 | bound->receiver
                                           : (uint64_t)bound->receiver << 32 | bound->sender;
}

static int compare_pairs(const void *left, const void *right)
{
    return ORDER(pair_of(left), pair_of(right));
}

static void find_neighbours(struct tree *tree, bound_array *bounds)
{
    ARRAY_SORT(*bounds, compare_pairs);
    for (size_t i = 0, count; i < bounds->count; i += count) {
        const struct bound *first = &bounds->items[i];
        for (count = 1; i + count < bounds->count && pair_of(first + count) == pair_of(first);)
            count++;
        ARRAY_PUSH(tree->branches[first->sender].neighbours,
                   (struct neighbour){first->receiver, first, count});
        ARRAY_PUSH(tree->branches[first->receiver].neighbours,
                   (struct neighbour){first->sender, first, count});
    }
}

static void offer_parent(struct tree *tree, uint32_t parent, const struct neighbour *child)
{
    struct branch *branch = &tree->branches[child->clock];
    struct pair_fit fit = pair_fit(child->bounds, child->count, child->clock,
                                   guesses_line(tree->guesses, child->clock, parent), tree->span);
    double cost_ns = tree->branches[parent].cost_ns + HOP_COST_NS + fmin(fit.width_ns, ONE_WAY_COST_NS);
    bool is_better = cost_ns < branch->cost_ns;
    free((is_better ? branch->fit : fit).correction.items);
    if (!is_better)
        return;
    branch->parent = parent;
    branch->fit = fit;
    branch->cost_ns = cost_ns;
}

static void follow_parent(struct tree *tree, uint32_t index)
{
    struct alignment *alignment = tree->alignment;
    const struct pair_fit *fit = &tree->branches[index].fit;
    const struct aligned_clock *parent = &alignment->clocks[tree->branches[index].parent];
    struct aligned_clock *clock = &alignment->clocks[index];
    ARRAY_EACH (knot, clock->correction)
        knot->added_ns =
            corrected(&parent->correction, corrected(&fit->correction, knot->time_ns)) - knot->time_ns;
    clock->root = parent->root;
    clock->doubt = parent->doubt + fit->doubt;
    alignment->strain = fmax(alignment->strain, fit->steepness);
    alignment->is_straight &= fit->is_straight;
}

/* Dijkstra's tree, by the room that the bounds leave. A clock that it cannot reach is the next root. */
static void grow_tree(struct tree *tree)
{
    struct branch *branches = tree->branches;
    for (size_t placed = 0; placed < tree->alignment->count; placed++) {
        uint32_t next = NO_INDEX;
        for (uint32_t i = 0; i < tree->alignment->count; i++)
            if (!branches[i].is_placed && (next == NO_INDEX || branches[i].cost_ns < branches[next].cost_ns))
                next = i;
        branches[next].is_placed = true;
        tree->alignment->clocks[next].root = next;
        if (isinf(branches[next].cost_ns))
            branches[next].cost_ns = 0;
        else
            follow_parent(tree, next);
        ARRAY_EACH (neighbour, branches[next].neighbours)
            if (!branches[neighbour->clock].is_placed)
                offer_parent(tree, next, neighbour);
    }
}

static void fit_along_tree(struct alignment *alignment, bound_array *bounds, const struct guesses *guesses,
                           struct interval span)
{
    struct tree tree = {alignment, allocate(alignment->count, sizeof(struct branch)), guesses, span};
    for (size_t i = 0; i < alignment->count; i++)
        tree.branches[i].cost_ns = INFINITY;
    find_neighbours(&tree, bounds);
    grow_tree(&tree);
    for (size_t i = 0; i < alignment->count; i++) {
        free(tree.branches[i].neighbours.items);
        free(tree.branches[i].fit.correction.items);
    }
    free(tree.branches);
}

static bool keeps_clear(const struct alignment *alignment, const bound_array *bounds)
{
    ARRAY_EACH (bound, *bounds)
        if (corrected(&alignment->clocks[bound->receiver].correction, bound->received_ns) <
            corrected(&alignment->clocks[bound->sender].correction, bound->sent_ns) + ROUNDING_NS)
            return false;
    return true;
}

static void keep_ends(knot_array *knots)
{
    knots->items[1] = knots->items[knots->count - 1];
    knots->count = 2;
}

/* Rounding could turn time back between two knots that are next to each other. */
static void keep_rising(knot_array *knots)
{
    for (struct knot *knot = knots->items + 1; knot < knots->items + knots->count; knot++)
        knot->added_ns = later(knot->added_ns, knot[-1].added_ns - (knot->time_ns - knot[-1].time_ns));
}

/* Frees the network. */
static void settle(struct alignment *alignment, struct network *network)
{
    double wander = alignment->is_straight ? 0 : network_mend(network);
    alignment->strain = fmax(alignment->strain, wander);
    for (size_t i = 0; i < alignment->count; i++) {
        alignment->clocks[i].doubt += 2 * wander;
        alignment->clocks[i].error_ns = UNKNOWN_ERROR;
    }
    if (!isinf(wander))
        network_measure(network);
    network_free(network);
    for (size_t i = 0; i < alignment->count; i++) {
        if (alignment->is_straight || alignment->clocks[i].root == i)
            keep_ends(&alignment->clocks[i].correction);
        keep_rising(&alignment->clocks[i].correction);
    }
}

struct alignment solve_clocks(size_t count, bound_array *bounds, const struct guesses *guesses,
                              struct interval span)
{
    struct alignment alignment = {allocate(count, sizeof(struct aligned_clock)), count, .is_straight = true};
    struct network *network = network_make(alignment.clocks, count, bounds, span);
    fit_along_tree(&alignment, bounds, guesses, span);
    alignment.is_straight &= keeps_clear(&alignment, bounds);
    settle(&alignment, network);
    return alignment;
}

struct alignment mend_clocks(const struct alignment *old, const bound_array *bounds, struct interval span)
{
    struct alignment alignment = {allocate(old->count, sizeof(struct aligned_clock)), old->count,
                                  old->strain};
    struct network *network = network_make(alignment.clocks, old->count, bounds, span);
    for (size_t i = 0; i < old->count; i++) {
        ARRAY_EACH (knot, alignment.clocks[i].correction)
            knot->added_ns = correction_at(&old->clocks[i].correction, knot->time_ns);
        alignment.clocks[i].root = old->clocks[i].root;
        alignment.clocks[i].doubt = old->clocks[i].doubt;
    }
    settle(&alignment, network);
    return alignment;
}

void alignment_free(struct alignment *alignment)
{
    for (size_t i = 0; i < alignment->count; i++)
        free(alignment->clocks[i].correction.items);
    free(alignment->clocks);
    *alignment = (struct alignment){0};
}
