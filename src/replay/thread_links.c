#include "replay/thread_links.h"

#include "model/task_ends.h"
#include "replay/lock_links.h"

/* A task that is found sooner than this was there already. */
#define TASK_FETCH_NS (20 * NS_PER_US)
#define BETWEEN_JOINS_NS NS_PER_MS
#define NOTABLE_PARTS 10
#define BYSTANDER_PARTS 20

/* The threads that one thread joins in a row are like the members of a barrier. */
struct joins {
    const struct site *site; /* of the longest; NULL outside such a row */
    int64_t longest_ns;
    int64_t last_ns;
    struct arrival first;
    int64_t first_start_ns;
    arrival_array ends;
};

struct runner {
    struct joins joins;
    uint64_t last_release;
    uint32_t forker; /* of its last region */
    int64_t start_ns;
    struct {
        uint64_t count;
        int64_t sum_ns;
        struct interval last;
    } naps;
};

struct thread_links {
    struct tracks *tracks;
    struct runner *runners;
    struct arrival *creations; /* by image, like the next */
    struct task_ends *task_ends;
    struct map strand_by_tid;
    struct map end_by_handle; /* gives the index in the next */
    index_array ended;
    arrival_array members;
    struct lock_links locks;
};

struct thread_links *thread_links_start(struct tracks *tracks)
{
    struct thread_links *links = allocate(1, sizeof *links);
    *links = (struct thread_links){tracks, allocate(tracks->trace->strands.count, sizeof(struct runner)),
                                   allocate(tracks->trace->images.count, sizeof(struct arrival)),
                                   allocate(tracks->trace->images.count, sizeof(struct task_ends)),
                                   .locks = {tracks}};
    for (uint32_t i = 0; i < tracks->trace->strands.count; i++) {
        const struct strand *strand = &tracks->trace->strands.items[i];
        map_intern(&links->strand_by_tid, strand->image, strand->tid, i);
        links->runners[i] = (struct runner){.forker = i};
        links->creations[strand->image] = NO_ARRIVAL;
    }
    return links;
}

void thread_links_free(struct thread_links *links)
{
    free(links->runners);
    free(links->creations);
    free(links->task_ends);
    lock_links_free(&links->locks);
    map_free(&links->strand_by_tid);
    map_free(&links->end_by_handle);
    free(links->ended.items);
    free(links->members.items);
    free(links);
}

static uint32_t image_index(const struct thread_links *links, uint32_t strand)
{
    return links->tracks->trace->strands.items[strand].image;
}

static struct open_call *innermost_of(const struct thread_links *links, uint32_t strand)
{
    return track_innermost(&links->tracks->of_strand[strand]);
}

static struct task_ends *task_ends_of(const struct thread_links *links, const struct step *step)
{
    return &links->task_ends[image_index(links, step->strand)];
}

#define EACH_NEIGHBOUR(other, links, strand) ARRAY_EACH (other, crowd_of((links)->tracks, strand)->living)

struct arrival thread_links_creation(struct thread_links *links, const struct step *step)
{
    struct arrival creation = links->creations[image_index(links, step->strand)];
    links->creations[image_index(links, step->strand)] = NO_ARRIVAL;
    links->runners[step->strand].start_ns = step->time_ns;
    return creation.strand != NO_INDEX
               ? creation
               : tracks_likely_waker(links->tracks, crowd_of(links->tracks, step->strand), step->strand,
                                     step->time_ns);
}

static int64_t life_until(const struct thread_links *links, struct arrival end)
{
    return end.time_ns - links->runners[end.strand].start_ns;
}

static int64_t awake_until(const struct thread_links *links, struct arrival end)
{
    return life_until(links, end) - links->runners[end.strand].naps.sum_ns;
}

/* Such a thread sleeps until the others are done. Its sleeps would otherwise seem to set the length of the
 * run. */
static bool is_watcher(const struct thread_links *links, uint32_t strand)
{
    struct arrival last = {.strand = strand, .time_ns = links->tracks->of_strand[strand].last.time_ns};
    return links->tracks->trace->strands.items[strand].number > 0 && links->runners[strand].naps.count > 1 &&
           awake_until(links, last) < life_until(links, last) / NOTABLE_PARTS;
}

static struct arrival fork_of(const struct thread_links *links, uint32_t strand,
                              const struct open_call *member)
{
    const struct track *track = &links->tracks->of_strand[strand];
    for (size_t i = track->calls.count; i-- > 0;) {
        const struct open_call *call = &track->calls.items[i];
        if (call->site->call == CALL_REGION &&
            (call->object ? call->object == member->object : call->site->place == member->site->place))
            return call->awaited;
    }
    return NO_ARRIVAL;
}

/* A new worker has not been idle, and waits for its first region in the runtime's own code. */
static void join_team(struct thread_links *links, const struct step *step, const struct open_call *member)
{
    struct runner *runner = &links->runners[step->strand];
    const struct site *idle = links->tracks->of_strand[step->strand].lingering;
    struct arrival fork = fork_of(links, runner->forker, member);
    EACH_NEIGHBOUR (other, links, step->strand) {
        if (fork.strand != NO_INDEX)
            break;
        fork = fork_of(links, *other, member);
    }
    runner->forker = fork.strand == NO_INDEX ? runner->forker : fork.strand;
    tracks_follow(links->tracks, track_add_wait(links->tracks, idle ? idle : member->site, step->time_ns),
                  fork);
    links->tracks->of_strand[step->strand].samples.count = 0;
}

/* One sample stands for a whole period, which may be more than the thread was awake. */
static bool has_run_for(const struct thread_links *links, struct arrival end, int64_t parts_of_life)
{
    int64_t run_ns = earlier(links->tracks->of_strand[end.strand].sampled_ns, awake_until(links, end));
    return run_ns * parts_of_life > life_until(links, end);
}

/* Beside threads that compute, one that mostly slept had no share in the work. */
static void dismiss_bystanders(const struct thread_links *links, struct joins *joins)
{
    bool computes = false;
    ARRAY_EACH (end, joins->ends)
        computes |= has_run_for(links, *end, 2);
    size_t kept = 0;
    ARRAY_EACH (end, joins->ends)
        if (!computes || has_run_for(links, *end, BYSTANDER_PARTS) ||
            2 * awake_until(links, *end) >= life_until(links, *end))
            joins->ends.items[kept++] = *end;
    joins->ends.count = kept;
}

void thread_links_close_joins(struct thread_links *links, const struct step *step)
{
    struct joins *joins = &links->runners[step->strand].joins;
    struct tracks *tracks = links->tracks;
    if (!joins->site)
        return;
    struct arrival last = tracks->of_strand[step->strand].last;
    bool is_of_join = step->kind == STEP_EVENT && step->event->what <= HAPPENS_LEAVE &&
                      step->site->call == CALL_THREAD_JOIN;
    if (is_of_join && (step->event->what == HAPPENS_LEAVE || step->time_ns - last.time_ns < BETWEEN_JOINS_NS))
        return;
    /* The joiner is a member too if it had a share of the work. */
    if ((joins->first.time_ns - joins->first_start_ns) * NOTABLE_PARTS > last.time_ns - joins->first_start_ns)
        ARRAY_PUSH(joins->ends, joins->first);
    dismiss_bystanders(links, joins);
    if (joins->ends.count > 1 && last.time_ns == joins->last_ns) {
        uint32_t stretch = tracks_wait_stretch(tracks, joins->site);
        struct arrival hub = course_add_hub(tracks->course, stretch, &joins->ends);
        int64_t earliest_ns = hub.time_ns;
        ARRAY_EACH (end, joins->ends)
            earliest_ns = earlier(earliest_ns, end->time_ns);
        course_add_stall(tracks->course,
                         (struct stall){hub.mark, stretch, .waited_ns = hub.time_ns - earliest_ns});
        tracks_link(tracks, track_add_wait(tracks, joins->site, last.time_ns), hub);
    }
    free(joins->ends.items);
    *joins = (struct joins){0};
}

/* A worker that leaves its pool has been told to by the thread that forked. */
static void end_idleness(struct thread_links *links, const struct step *step)
{
    const struct track *track = &links->tracks->of_strand[step->strand];
    if (!track->lingering || track->lingering->call != CALL_IDLE)
        return;
    struct arrival forker = track_latest(links->tracks, links->runners[step->strand].forker, step->time_ns);
    tracks_follow(links->tracks, track_add_wait(links->tracks, track->lingering, step->time_ns), forker);
}

static void take_up_task(struct thread_links *links, const struct step *step, const struct open_call *wait)
{
    struct tracks *tracks = links->tracks;
    bool has_waited = step->time_ns - tracks->of_strand[step->strand].last.time_ns > TASK_FETCH_NS;
    struct arrival waker =
        has_waited && call_runs_tasks(wait->site->call)
            ? tracks_likely_waker(tracks, crowd_of(tracks, step->strand), step->strand, step->time_ns)
            : NO_ARRIVAL;
    course_link(tracks->course, track_add_wait(tracks, wait->site, step->time_ns),
                &(struct need){waker, NEED_TASK}, 1);
}

void thread_links_enter(struct thread_links *links, const struct step *step, struct open_call *call)
{
    struct open_call *outer = innermost_of(links, step->strand);
    enum call entered = step->site->call;
    if (entered == CALL_MEMBER && step->site->team_thread > 0 && !outer && !step->event->is_cut) {
        join_team(links, step, call);
        return;
    }
    end_idleness(links, step);
    if (open_call_kind(outer) != WAIT_NONE)
        take_up_task(links, step, outer);
    else
        track_add_work(links->tracks, step->strand, step->site, step->time_ns);
    struct arrival now = links->tracks->of_strand[step->strand].last;
    struct joins *joins = &links->runners[step->strand].joins;
    if (entered == CALL_REGION)
        call->awaited = now;
    else if (entered == CALL_MEMBER && outer && outer->site->call == CALL_REGION)
        outer->object = call->object;
    else if (entered == CALL_THREAD_JOIN && !joins->site)
        *joins = (struct joins){step->site, .first = now, .first_start_ns = now.time_ns};
    call->happenings = links->locks.happenings;
    if (step->event->holder)
        call->holder = map_find(&links->strand_by_tid, image_index(links, step->strand), step->event->holder);
}

void thread_links_release(struct thread_links *links, const struct step *step)
{
    end_idleness(links, step);
    struct arrival now = track_latest(links->tracks, step->strand, step->time_ns);
    links->runners[step->strand].last_release = step->event->object;
    if (step->event->object == NEW_THREAD_OBJECT)
        links->creations[image_index(links, step->strand)] = now;
    lock_links_release(&links->locks, step, now);
}

static struct arrival end_of_hold(struct thread_links *links, const struct step *step,
                                  const struct open_call *call)
{
    struct arrival awaited = lock_links_acquire(&links->locks, step, call);
    bool is_by_chance = open_call_kind(call) == WAIT_LOCK && awaited.strand != NO_INDEX &&
                        is_watcher(links, awaited.strand) &&
                        links->runners[awaited.strand].naps.last.to_ns <= call->entered_ns;
    return is_by_chance ? NO_ARRIVAL : awaited;
}

static struct arrival end_of_joined(struct thread_links *links, const struct step *step,
                                    const struct open_call *call)
{
    uint32_t index = map_find(&links->end_by_handle, call->object, image_index(links, step->strand));
    uint32_t joined = call->holder != NO_INDEX ? call->holder
                      : index != NO_INDEX      ? links->ended.items[index]
                                               : NO_INDEX;
    struct joins *joins = &links->runners[step->strand].joins;
    if (joined == NO_INDEX || joined == step->strand ||
        (is_watcher(links, joined) && links->runners[joined].naps.last.from_ns < joins->first.time_ns))
        return NO_ARRIVAL;
    struct arrival end = track_latest(links->tracks, joined, step->time_ns);
    links->tracks->of_strand[joined].is_joined = true;
    /* A runtime joins its own pool at the exit. */
    if (end.strand == joined && joins->site && links->runners[joined].forker == joined) {
        joins->site = step->time_ns - call->entered_ns > joins->longest_ns ? call->site : joins->site;
        joins->longest_ns = later(joins->longest_ns, step->time_ns - call->entered_ns);
        joins->last_ns = step->time_ns;

        joins->first_start_ns = earlier(joins->first_start_ns, links->runners[joined].start_ns);
        ARRAY_PUSH(joins->ends, end);
    }
    return end;
}

static struct open_call *unopened_barrier(const struct thread_links *links, uint32_t strand, uint64_t object)
{
    struct open_call *call = innermost_of(links, strand);
    return open_call_kind(call) == WAIT_BARRIER && call->object == object && call->awaited.strand == NO_INDEX
               ? call
               : NULL;
}

/* When the first thread leaves, all are there. A thread arrives anew after each task that it runs there. */
static void open_barrier(struct thread_links *links, uint32_t leaver, uint64_t object)
{
    struct arrival first = links->tracks->of_strand[leaver].last;
    links->members.count = 0;
    EACH_NEIGHBOUR (other, links, leaver) {
        struct arrival arrival = links->tracks->of_strand[*other].last;
        if (unopened_barrier(links, *other, object)) {
            ARRAY_PUSH(links->members, arrival);
            first = arrival.time_ns < first.time_ns ? arrival : first;
        }
    }
    uint32_t stretch = tracks_wait_stretch(links->tracks, innermost_of(links, first.strand)->site);
    struct arrival hub = course_add_hub(links->tracks->course, stretch, &links->members);
    ARRAY_EACH (member, links->members)
        innermost_of(links, member->strand)->awaited = hub;
}

static struct arrival find_awaited(struct thread_links *links, const struct step *step,
                                   const struct open_call *call)
{
    if (open_call_kind(call) == WAIT_BARRIER) {
        if (call->awaited.strand == NO_INDEX)
            open_barrier(links, step->strand, call->object);
        return call->awaited;
    }
    return call->site->call == CALL_THREAD_JOIN ? end_of_joined(links, step, call)
           : call_runs_tasks(call->site->call)
               ? task_ends_find(task_ends_of(links, step), call->object, step->strand)
           : open_call_kind(call) == WAIT_LOCK || open_call_kind(call) == WAIT_CONDITION
               ? end_of_hold(links, step, call)
               : NO_ARRIVAL;
}

void thread_links_leave(struct thread_links *links, const struct step *step)
{
    struct tracks *tracks = links->tracks;
    struct track *track = &tracks->of_strand[step->strand];
    struct runner *runner = &links->runners[step->strand];
    const struct open_call *call = track_innermost(track);
    enum wait_kind kind = open_call_kind(call);
    if (kind == WAIT_NONE) {
        track_add_work(tracks, step->strand, call->site, step->time_ns);
        if (call->site->call == CALL_TASK)
            task_ends_add(task_ends_of(links, step), call->object, track->last);
        return;
    }
    if (kind == WAIT_IDLE && !step->event->is_cut) {
        track->lingering = call->site;
        track->left_ns = step->time_ns;
        return;
    }
    if (kind == WAIT_SLEEP || (kind == WAIT_CONDITION && step->event->is_cut)) {
        runner->naps.last = (struct interval){call->entered_ns, step->time_ns};
        runner->naps.sum_ns += interval_length(runner->naps.last);
        runner->naps.count += call->site->call == CALL_SLEEP ? 1 : 2; /* one timeout is a habit already */
    }
    struct arrival awaited =
        call->object && !step->event->is_cut ? find_awaited(links, step, call) : NO_ARRIVAL;
    struct need need = {awaited, call->site->call == CALL_THREAD_JOIN ? NEED_JOINED : NEED_MEMBERS};
    course_link(tracks->course, track_add_wait(tracks, call->site, step->time_ns), &need, 1);
    uint32_t stretch = tracks_wait_stretch(tracks, call->site);
    tracks->course->stretches.items[stretch].object = call->object;
}

void thread_links_end(struct thread_links *links, const struct step *step)
{
    end_idleness(links, step);
    uint32_t index = map_intern(&links->end_by_handle, links->runners[step->strand].last_release,
                                image_index(links, step->strand), (uint32_t)links->ended.count);
    if (index == links->ended.count)
        ARRAY_PUSH(links->ended, step->strand);
    links->ended.items[index] = step->strand;
}
