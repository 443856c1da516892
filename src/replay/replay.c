#include "replay/replay.h"

#include <math.h>

#include "format/hash.h"
#include "format/ledger.h"
#include "replay/building.h"
#include "util/sanitizers.h"

/* Scenarios of one pass. Doubles hold a hundred days of nanoseconds exactly, and every CPU has vectors of
 * them. */
#define LANES 8
#define EACH_LANE(lane) _Pragma("GCC unroll 8") for (int(lane) = 0; (lane) < LANES; (lane)++)

#define MOST_CACHED_PLANS 2048
#define LEGS_AHEAD ((int64_t)16)

struct times {
    double ns[LANES];
};

/* Infinite in the lanes of a mask and 0 in the others, so that a time less this drops out of a maximum. */
struct lane_mask {
    double ns[LANES];
};

/* The masks have a bit for each lane. */
struct plan {
    double scale[LANES];
    uint32_t strand;
    uint8_t unlinked;
    uint8_t balanced;
};

struct leg_end {
    struct times times;
    uint8_t balanced;
};

struct pass {
    const struct course *course;
    struct plan *plans;
    const struct lane_mask *masks; /* by their bits */
    struct times *clocks;
    struct leg_end *recent; /* a ring */
    ARRAY(struct leg_end) distant;
    struct map distant_by_leg;
};

static void make_plans(const struct pass *pass, const scenario *scenarios, size_t count)
{
    ARRAY_EACH (stretch, pass->course->stretches) {
        struct plan *plan = &pass->plans[stretch_index(pass->course, stretch)];
        *plan = (struct plan){.strand = stretch->strand};
        EACH_LANE (lane)
            plan->scale[lane] = 1;
    }
    for (size_t lane = 0; lane < count; lane++)
        ARRAY_EACH (edit, scenarios[lane]) {
            struct plan *plan = &pass->plans[edit->stretch];
            plan->scale[lane] *= edit->kind == EDIT_SCALE ? edit->scale : 1;
            plan->unlinked |= (edit->kind == EDIT_UNLINK) << lane;
            plan->balanced |= (edit->kind == EDIT_BALANCE) << lane;
        }
}

static const struct leg_end *end_of(const struct pass *pass, uint32_t from, uint32_t to)
{
    uint32_t reach = pass->course->reach;
    return from - to < reach ? &pass->recent[to & (reach - 1)]
                             : &pass->distant.items[map_find(&pass->distant_by_leg, to, 0)];
}

static inline void keep_later(struct times *restrict times, const struct times *restrict other)
{
    EACH_LANE (lane)
        times->ns[lane] = times->ns[lane] > other->ns[lane] ? times->ns[lane] : other->ns[lane];
}

ALWAYS_INLINE void gather(const struct pass *pass, uint32_t index, uint8_t balanced,
                          struct times *restrict hub)
{
    const uint32_t *links;
    uint32_t count = links_of(pass->course, &pass->course->legs.items[index], &links);
    struct times latest = {0};
    for (uint32_t i = 0; i < count; i++)
        keep_later(&latest, &end_of(pass, index, links[i])->times);
    *hub = latest;
    for (unsigned lanes = balanced; lanes; lanes &= lanes - 1) {
        int lane = __builtin_ctz(lanes);
        double sum_ns = 0;
        for (uint32_t i = 0; i < count; i++)
            sum_ns += end_of(pass, index, links[i])->times.ns[lane];
        hub->ns[lane] = sum_ns / count;
    }
}

/* Balancing moves work between threads, so it may set a clock back. */
static inline void await_link(struct times *restrict clock, const struct times *restrict awaited,
                              const struct lane_mask *unlinked, const struct lane_mask *imposed)
{
    EACH_LANE (lane) {
        double own_ns = clock->ns[lane] - imposed->ns[lane];
        double awaited_ns = awaited->ns[lane] - unlinked->ns[lane];
        clock->ns[lane] = own_ns > awaited_ns ? own_ns : awaited_ns;
    }
}

ALWAYS_INLINE void await_links(const struct pass *pass, uint32_t index, uint8_t unlinked, struct times *clock)
{
    const struct leg *leg = &pass->course->legs.items[index];
    const uint32_t *links;
    uint32_t count = links_of(pass->course, leg, &links);
    for (uint32_t i = 0; i < count; i++) {
        const struct leg_end *awaited = end_of(pass, index, links[i]);
        uint8_t imposed = (leg->flags & LEG_FOLLOWS ? UINT8_MAX : awaited->balanced) & ~unlinked;
        await_link(clock, &awaited->times, &pass->masks[unlinked], &pass->masks[imposed]);
    }
}

static inline void advance(struct times *restrict clock, const double *restrict scale, double own_ns)
{
    EACH_LANE (lane)
        clock->ns[lane] += own_ns * scale[lane];
}

/* With many threads, plans, clocks and ends do not stay in the cache. */
ALWAYS_INLINE void foresee(const struct pass *pass, uint32_t index)
{
    const struct leg *legs = pass->course->legs.items;
    uint32_t far = index + 2 * LEGS_AHEAD, ring = pass->course->reach - 1;
    prefetch(&pass->plans[legs[far].stretch], sizeof *pass->plans);
    prefetch(&pass->clocks[pass->plans[legs[index + LEGS_AHEAD].stretch].strand], sizeof *pass->clocks);
    if (legs[far].flags & LEG_IS_LINKED)
        prefetch(&pass->recent[far & ring], sizeof *pass->recent);
    if (legs[far].link != NO_INDEX)
        prefetch(&pass->recent[legs[far].link & ring], sizeof *pass->recent);
}

/* The loader chooses among the clones before TSan is ready for that code. */
#if defined(__x86_64__) && !defined(HAS_SANITIZER)
__attribute__((target_clones("avx2", "default")))
#endif
static struct times
run_pass(struct pass *pass)
{
    const struct course *course = pass->course;
    const struct leg *legs = course->legs.items;
    const struct plan *plans = pass->plans;
    struct times *clocks = pass->clocks;
    struct times hub = {0};
    int64_t foreseen =
        course->stretches.count > MOST_CACHED_PLANS ? (int64_t)course->legs.count - 2 * LEGS_AHEAD : 0;
    for (uint32_t i = 0, count = (uint32_t)course->legs.count; i < count; i++) {
        struct leg leg = legs[i];
        if (i % STEPS_BETWEEN_RELIEFS == 0)
            spills_relieve();
        if (i < foreseen)
            foresee(pass, i);
        const struct plan *plan = &plans[leg.stretch];
        if (leg.flags == 0 && leg.link == NO_INDEX) {
            advance(&clocks[plan->strand], plan->scale, (double)(int64_t)leg.own_ns);
            continue;
        }
        struct times *clock = leg.flags & LEG_IS_HUB ? &hub : &clocks[plan->strand];
        uint8_t balanced = leg.flags & LEG_IS_HUB ? plan->balanced : 0;
        if (leg.flags & LEG_IS_HUB)
            gather(pass, i, balanced, clock);
        else if (leg.link != NO_INDEX)
            await_links(pass, i, plan->unlinked, clock);
        advance(clock, plan->scale, (double)(int64_t)leg.own_ns);
        if (leg.flags & LEG_IS_LINKED)
            pass->recent[i & (course->reach - 1)] = (struct leg_end){*clock, balanced};
        if (leg.flags & LEG_IS_LINKED_FROM_AFAR)
            map_intern(&pass->distant_by_leg, i, 0,
                       ARRAY_PUSH(pass->distant, (struct leg_end){*clock, balanced}));
    }
    return hub;
}

static void replay_legs(const struct course *course, const scenario *scenarios, size_t count,
                        int64_t *wall_ns)
{
    AUTO_FREE struct plan *plans = allocate(course->stretches.count, sizeof *plans);
    AUTO_FREE struct leg_end *recent = allocate(course->reach, sizeof *recent);
    struct lane_mask masks[1 << LANES];
    for (unsigned bits = 0; bits < COUNT_OF(masks); bits++)
        EACH_LANE (lane)
            masks[bits].ns[lane] = bits >> lane & 1 ? INFINITY : 0;
    for (size_t first = 0; first < count; first += LANES) {
        AUTO_FREE struct times *clocks = allocate(course->profile->trace.strands.count, sizeof *clocks);
        struct pass pass = {course, plans, masks, clocks, recent};
        size_t lanes = count - first < LANES ? count - first : LANES;
        make_plans(&pass, scenarios + first, lanes);
        struct times end = run_pass(&pass);
        for (size_t lane = 0; lane < lanes; lane++)
            wall_ns[first + lane] = llround(end.ns[lane]);
        free(pass.distant.items);
        map_free(&pass.distant_by_leg);
    }
}

static uint64_t question_of(const scenario *edits)
{
    uint64_t hash = hash_mix(1, edits->count);
    ARRAY_EACH (edit, *edits)
        hash = hash_bytes(hash_mix(hash, (uint64_t)edit->stretch << 32 | edit->kind), &edit->scale,
                          sizeof edit->scale);
    return hash;
}

void replay(const struct course *course, const scenario *scenarios, size_t count, int64_t *wall_ns)
{
    struct derived *kept = &course->memory->derived;
    size_t known = 0;
    for (size_t size; known < count; known++) {
        AUTO_FREE int64_t *answer = derived_find(kept, question_of(&scenarios[known]), &size);
        if (!answer)
            break;
        wall_ns[known] = *answer;
    }
    if (known < count)
        replay_legs(course_with_legs(course), scenarios + known, count - known, wall_ns + known);
    for (; known < count; known++)
        derived_add(kept, question_of(&scenarios[known]), &wall_ns[known], sizeof *wall_ns);
}
