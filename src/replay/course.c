#include "replay/course.h"

/* A shorter wait is the jitter of two threads, or the cost of the call. */
#define SHORTEST_STALL_NS (5 * NS_PER_US)

#define LEAST_REACH (1 << 12)
#define MOST_REACH (1 << 20)
#define REACH_OF_A_THREAD 64

void course_start(struct course *course)
{
    const struct profile *profile = course->profile;
    course->reach = LEAST_REACH;
    while (course->reach < MOST_REACH && course->reach < REACH_OF_A_THREAD * profile->trace.strands.count)
        course->reach *= 2;
    course->widths = allocate(profile->trace.images.count, sizeof *course->widths);
    course_add_stretch(course, (struct stretch){STRETCH_OUTSIDE, NO_INDEX, NO_INDEX, NO_INDEX});
    ARRAY_RESERVE(course->portions, 1);
    (void)SPILLED_PUSH(course->legs, (struct leg){0, LEG_IS_HUB, OUTSIDE_STRETCH, NO_INDEX});
}

static void free_graph(struct course *course)
{
    spill_free(&course->legs.spill);
    spill_free(&course->links.spill);
    free(course->stretches.items);
    free(course->portions.items);
    stalls_free(&course->stalls);
    free(course->widths);
}

void course_free(struct course *course)
{
    struct course_memory *memory = course->memory;
    free_graph(course);
    if (!memory)
        return;
    if (memory->with_legs)
        free_graph(memory->with_legs);
    derived_close(&memory->derived);
    free(memory->with_legs);
    free(memory);
}

uint32_t course_add_stretch(struct course *course, struct stretch stretch)
{
    return ARRAY_PUSH(course->stretches, stretch);
}

void course_sum_up(struct course *course)
{
    struct stretch *stretches = course->stretches.items;
    for (size_t i = 0, count = course->tally_count; i < count; i++) {
        struct tally_entry entry = course->tally[i];
        struct stretch *stretch = &stretches[entry.stretch];
        int64_t waited_ns = entry.is_new_leg ? 0 : entry.time_ns;
        stretch->legs += entry.is_new_leg;
        stretch->own_ns += entry.time_ns - 2 * waited_ns;
        stretch->waited_ns += waited_ns;
    }
    course->tally_count = 0;
}

static void add_link(struct course *course, uint32_t from, uint32_t to)
{
    struct leg *leg = &course->legs.items[from];
    course->legs.items[to].flags |= from - to < course->reach ? LEG_IS_LINKED : LEG_IS_LINKED_FROM_AFAR;
    if (leg->link == NO_INDEX) {
        leg->link = to;
        return;
    }
    if (!(leg->flags & LEG_HAS_LIST)) {
        uint32_t first = leg->link;
        leg->flags |= LEG_HAS_LIST;
        leg->link = SPILLED_PUSH(course->links, 1);
        (void)SPILLED_PUSH(course->links, first);
    }
    course->links.items[leg->link]++;
    (void)SPILLED_PUSH(course->links, to);
}

NOT_INLINED static void keep_stall(struct course *course, struct stall stall)
{
    const uint32_t *links;
    for (const struct leg *leg = &course->legs.items[stall.awaited_leg];
         (leg->flags & LEG_IS_HUB) && links_of(course, leg, &links) > 0; leg = &course->legs.items[*links])
        stall.awaited_leg = *links;
    stalls_add(&course->stalls, stall);
}

void course_add_stall(struct course *course, struct stall stall)
{
    if (stall.waited_ns >= SHORTEST_STALL_NS)
        keep_stall(course, stall);
}

void course_note_unfinished(struct course *course, uint32_t leg)
{
    course->stretches.items[course->legs.items[leg].stretch].unfinished_ns +=
        (int64_t)course->legs.items[leg].own_ns;
}

static bool comes_before(struct arrival arrival, struct arrival end)
{
    return arrival.mark < end.mark && arrival.time_ns <= end.time_ns;
}

void course_link(struct course *course, struct arrival end, const struct need *needs, size_t count)
{
    const struct need *last = NULL;
    for (const struct need *need = needs; need < needs + count; need++)
        if (comes_before(need->arrival, end) && (!last || need->arrival.time_ns > last->arrival.time_ns))
            last = need;
    if (!last)
        return;
    add_link(course, end.mark, last->arrival.mark);
    for (const struct need *need = needs; need < needs + count; need++)
        if (need != last && comes_before(need->arrival, end))
            add_link(course, end.mark, need->arrival.mark);
    struct leg *leg = &course->legs.items[end.mark];
    int64_t waited_ns = (int64_t)leg->own_ns - (end.time_ns - last->arrival.time_ns);
    if (waited_ns <= 0)
        return;
    leg->own_ns -= (uint64_t)waited_ns;
    leg->flags |= LEG_WAITED;
    course_tally(course, (struct tally_entry){leg->stretch, false, waited_ns});
    /* That a joiner waits is no flaw. The hub of its joins tells whether the threads ended unevenly. */
    if (waited_ns >= SHORTEST_STALL_NS && last->kind != NEED_JOINED)
        keep_stall(course, (struct stall){last->arrival.mark, leg->stretch, last->kind, waited_ns});
}

struct arrival course_add_hub(struct course *course, uint32_t stretch, const arrival_array *members)
{
    const struct arrival *last = members->items;
    ARRAY_EACH (member, *members)
        last = member->time_ns > last->time_ns ? member : last;
    uint32_t hub = SPILLED_PUSH(course->legs, (struct leg){0, LEG_IS_HUB | LEG_WAITED, stretch, NO_INDEX});
    course->stretches.items[stretch].has_hubs = true;
    add_link(course, hub, last->mark);
    ARRAY_EACH (member, *members)
        if (member != last)
            add_link(course, hub, member->mark);
    return (struct arrival){last->strand, hub, last->time_ns};
}
