/* The run as a graph. Each thread's time is a chain of legs, and a leg of waiting also has links to the legs
   of others that had to end first. A leg comes after all that it depends on, so one pass in either direction
   sees the whole. */
#ifndef LOCKSTEP_REPLAY_COURSE_H
#define LOCKSTEP_REPLAY_COURSE_H

#include "model/derived.h"
#include "replay/stalls.h"

#define START_LEG 0
#define OUTSIDE_STRETCH 0

/* A thread that has a core is awake within this time. */
#define WAKING_NS (100 * NS_PER_US)

enum {
    LEG_WAITED = 1 << 0,   /* its first link ended later than its own thread came */
    LEG_HAS_LIST = 1 << 1, /* `link` is where a count and that many legs stand in `links` */
    LEG_IS_HUB = 1 << 2,   /* the moment when all of its links have ended; it is in no thread's chain */
    LEG_FOLLOWS = 1 << 3,  /* its thread has nothing to do but wait for the link */
    LEG_IS_LINKED = 1 << 4,
    LEG_IS_LINKED_FROM_AFAR = 1 << 5, /* more than `reach` legs later */
};

struct leg {
    uint64_t own_ns : 56; /* from when its thread and all of its links were ready */
    uint64_t flags : 8;
    uint32_t stretch;
    uint32_t link; /* NO_INDEX for none */
};

enum stretch_kind {
    STRETCH_OUTSIDE, /* before a process starts, and after the last has ended */
    STRETCH_WORK,
    STRETCH_WAIT,
    STRETCH_BLOCKED, /* in no recorded call, and on no core */
    STRETCH_UNSEEN,  /* without events, or paused */
};

/* The legs of one thread that are alike: those of one site of waiting, or of like work between two sites. */
struct stretch {
    enum stretch_kind kind;
    uint32_t strand;
    uint32_t site;   /* of the wait, or where the work ended; NO_INDEX for none, like the next */
    uint32_t region; /* the site of the innermost OpenMP member or region */
    bool is_alone;   /* no other thread of the process had anything to do */
    bool is_long;    /* its legs had samples of their own, and are those of one call path */
    bool lacks_core; /* it is the time by which such legs outlasted their samples */
    bool has_hubs;
    uint32_t first_portion, portion_count;
    uint64_t legs;
    uint64_t object; /* that it waited for last */
    int64_t own_ns;
    int64_t waited_ns;
    int64_t sampled_ns;
    int64_t unfinished_ns; /* of `own_ns`, in a wait for others that the record ends in */
};

/* What share of a stretch went to a call path. Of waits only runs of polls have any: for the work between the
 * polls, and a last one with the node NO_INDEX for the polls themselves. */
struct portion {
    uint32_t stretch;
    uint32_t node;
    double share;
};

/* What is kept of a course in its experiment. Any other question is the hash of a scenario. */
enum course_question {
    ASK_FIGURES,
    ASK_STRETCHES,
    ASK_PORTIONS,
    ASK_WIDTHS,
    ASK_PATH_TIMES,
    ASK_IMPACTS,
    ASK_EXCESSES
};

struct course_memory {
    struct derived derived;
    struct course *with_legs; /* or NULL */
};

/* A new leg's length, or a part of one that was waiting after all. Many are added to their stretches at once,
 * so that they wait for memory together. */
struct tally_entry {
    uint32_t stretch;
    bool is_new_leg;
    int64_t time_ns;
};

struct course {
    const struct profile *profile;
    struct course_memory *memory;
    SPILLED_ARRAY(struct leg) legs; /* the first is the start of the run, and the last is its end */
    SPILLED_ARRAY(uint32_t) links;
    ARRAY(struct stretch) stretches;
    ARRAY(struct portion) portions;
    struct stalls stalls;
    double *widths; /* for each image, how many threads it had at work when it had several */
    uint32_t reach; /* a power of two */
    int64_t wall_ns;
    bool is_intact;
    bool sees_all_ranks; /* each has events all through */
    size_t tally_count;
    struct tally_entry tally[256];
};

/* Adds the first leg. */
void course_start(struct course *course);
void course_free(struct course *course);

uint32_t course_add_stretch(struct course *course, struct stretch stretch);

/* Brings the stretches' sums up to date. */
void course_sum_up(struct course *course);

static inline void course_tally(struct course *course, struct tally_entry entry)
{
    course->tally[course->tally_count++] = entry;
    if (course->tally_count == COUNT_OF(course->tally))
        course_sum_up(course);
}

/* The fields are stored one by one, since a whole leg would be put together on the stack and read back too
 * soon. */
static inline uint32_t course_add_leg(struct course *course, uint32_t stretch, int64_t length_ns)
{
    course_tally(course, (struct tally_entry){stretch, true, length_ns});
    SPILLED_RESERVE(course->legs, course->legs.count + 1);
    course->legs.items[course->legs.count] = (struct leg){(uint64_t)length_ns, 0, stretch, NO_INDEX};
    return (uint32_t)course->legs.count++;
}

/* The leg that ended at `end` needed these arrivals, whose marks are legs. Those that seem to come later, by
   an error of the clocks, are left out. A leg gets its links once. */
void course_link(struct course *course, struct arrival end, const struct need *needs, size_t count);

/* It has the strand and time of the last of them. */
struct arrival course_add_hub(struct course *course, uint32_t stretch, const arrival_array *members);

void course_add_stall(struct course *course, struct stall stall);
void course_note_unfinished(struct course *course, uint32_t leg);

/* Gives their count. */
static inline uint32_t links_of(const struct course *course, const struct leg *leg, const uint32_t **links)
{
    bool has_list = leg->flags & LEG_HAS_LIST;
    *links = has_list ? &course->links.items[leg->link + 1] : &leg->link;
    return has_list ? course->links.items[leg->link] : leg->link != NO_INDEX;
}

/* NULL if it has none. */
static inline const struct site *site_of_stretch(const struct course *course, const struct stretch *stretch)
{
    return stretch->site == NO_INDEX ? NULL : &course->profile->trace.sites.items[stretch->site];
}

/* CALL_COUNT unless it is a wait. */
static inline enum call call_of_stretch(const struct course *course, const struct stretch *stretch)
{
    return stretch->kind == STRETCH_WAIT ? site_of_stretch(course, stretch)->call : CALL_COUNT;
}

static inline enum wait_kind wait_of_stretch(const struct course *course, const struct stretch *stretch)
{
    return stretch->kind == STRETCH_WAIT ? call_kind(call_of_stretch(course, stretch)) : WAIT_NONE;
}

static inline double share_of_call(const struct course *course, const struct stretch *wait)
{
    return wait->portion_count ? course->portions.items[wait->first_portion + wait->portion_count - 1].share
                               : 1;
}

/* From the start of a region until a member begins its part. */
static inline bool stretch_is_fork(const struct course *course, const struct stretch *stretch)
{
    return stretch->kind == STRETCH_WORK
               ? stretch->region != NO_INDEX &&
                     course->profile->trace.sites.items[stretch->region].call == CALL_REGION
               : call_of_stretch(course, stretch) == CALL_MEMBER;
}

static inline uint32_t stretch_index(const struct course *course, const struct stretch *stretch)
{
    return (uint32_t)(stretch - course->stretches.items);
}

#endif
