#include "analysis/stuck.h"

#include <string.h>

#include "analysis/deadlocks.h"

/* A thread that has run for this long since its last poll has left the loop. Without a core it runs late. */
#define POLL_GAP_NS (5 * NS_PER_MS)
#define LONGEST_WITHOUT_CORE_NS NS_PER_S

struct search {
    const struct profile *profile;
    const struct user_place *places;
    struct stuck *stuck;
};

static int64_t time_of(const struct traced_image *image, uint64_t ticks)
{
    size_t hint = 0;
    return clock_map_ns(&image->clock, ticks, &hint);
}

/* Whether the thread is in a loop of polls that fail, inside one or between two. */
static bool is_polling(const struct trace *trace, const struct strand *strand, const struct open_span *wait)
{
    const struct traced_image *image = &trace->images.items[strand->image];
    const struct awaiting_record *awaiting = strand->ending.awaiting;
    if (!awaiting || !awaiting->polled_until || !strand->lasts_to_end ||
        awaiting->polled_until >= MOST_TICKS || awaiting->since > awaiting->polled_until ||
        awaiting->site >= strand->site_count ||
        !call_is_mpi(trace->sites.items[strand->first_site + awaiting->site].call))
        return false;
    if (wait)
        return call_is_mpi(wait->call) || (wait->flags & SPAN_BETWEEN_POLLS);
    int64_t last_ns = time_of(image, awaiting->polled_until);
    int64_t run_ns = last_ns - time_of(image, awaiting->since);
    /* A running thread has polled on since its spans were read. */
    return awaiting->polled_until >= strand->ending.last_switch &&
           image->end_ns - last_ns < LONGEST_WITHOUT_CORE_NS &&
           strand->ending.last_sample_ns - last_ns < earlier(run_ns, POLL_GAP_NS);
}

static void find_peer(struct stuck *stuck, const struct trace *trace, struct stuck_thread *thread)
{
    const struct strand *strand = &trace->strands.items[thread->strand];
    const struct awaiting_record *awaiting = strand->ending.awaiting;
    thread->unmet = find_unmet(trace, &stuck->memberships, thread->strand);
    const struct channel *channel = thread->unmet.channel;
    if (stuck_in_meeting(thread)) {
        thread->peer = (int32_t)thread->unmet.ranks.items[0];
        return;
    }
    if (channel && channel->record.kind == CHANNEL_RECEIVES)
        thread->near_miss = unreceived_near_miss(&stuck->unreceived, strand->image, channel);
    if (!channel && awaiting->count == 1)
        channel = channel_of(image_of_strand(trace, thread->strand), awaiting->items[0].channel);
    if (channel && channel->record.kind != CHANNEL_MEETINGS) {
        thread->peer = channel->record.peer >= 0 ? channel->record.peer : NO_RANK;
        thread->tag = thread->unmet.channel ? thread->unmet.tag : awaiting->items[0].tag;
    }
}

/* A rank that sleeps in a call leaves no sign of life, but its launcher would have ended the job without it.
 */
static int64_t last_known_alive_ns(const struct profile *profile, const struct traced_image *image)
{
    bool was_killed_with_job = image->is_rank && image->ending.seen_ns < 0 && !image->ending.has_last_act &&
                               profile->experiments.count == 1;
    return was_killed_with_job ? later(image->end_ns, profile->manifest.interrupted_ns) : image->end_ns;
}

static void add_if_waiting(struct search *search, struct strand_range process, uint32_t index)
{
    const struct trace *trace = &search->profile->trace;
    const struct strand *strand = &trace->strands.items[index];
    const struct traced_image *image = image_of_strand(trace, index);
    const struct awaiting_record *awaiting = strand->ending.awaiting;
    const struct open_span *wait = final_wait(strand);
    bool polls = is_polling(trace, strand, wait);
    if (!wait && !polls)
        return;
    const struct site *site = &trace->sites.items[strand->first_site + (polls ? awaiting->site : wait->site)];
    uint64_t since = polls ? awaiting->since : wait->start;
    int64_t since_ns = time_of(image, since);
    bool is_timed = polls ? awaiting->polled_until > since : wait->flags & SPAN_COUNTS;
    struct stuck_thread thread = {
        index,
        site->call == CALL_MPI_Abort ? STUCK_ABORTS : STUCK_WAITS,
        site->call,
        search->places[site->place],
        strand->is_selected,
        .polls = polls,
        .since_ns = since_ns,
        .wait_ns = is_timed ? later(0, last_known_alive_ns(search->profile, image) - since_ns) : -1,
        .peer = NO_RANK,
        .tag = TAG_ANY};
    if (!call_is_mpi(site->call))
        thread.blockers = find_blockers(trace, process, index);
    else if (awaiting && (awaiting->since == since ||
                          (awaiting->since < since && awaiting->site == wait->site &&
                           !awaiting->polled_until))) /* or else the thread has moved on while it was read */
        find_peer(search->stuck, trace, &thread);
    ARRAY_PUSH(search->stuck->threads, thread);
}

static void add_last_act(struct search *search, const struct stuck_process *process, uint32_t actor)
{
    const struct trace *trace = &search->profile->trace;
    uint32_t index = actor == NO_INDEX ? process->strands.first : actor;
    const struct strand *strand = &trace->strands.items[index];
    const struct image_ending *ending = &image_of_strand(trace, index)->ending;
    bool crashed = process->outcome == OUTCOME_CRASHED;
    /* A crash matters even in a thread of the MPI library's. */
    ARRAY_PUSH(search->stuck->threads,
               (struct stuck_thread){index, crashed ? STUCK_CRASHED : STUCK_EXITED, CALL_COUNT,
                                     search->places[ending->place],
                                     crashed ? strand->summary != NO_INDEX : strand->is_selected,
                                     actor == NO_INDEX, .since_ns = (int64_t)ending->last_act.time_ns,
                                     .wait_ns = -1, .peer = NO_RANK, .tag = TAG_ANY});
}

static void add_process(struct search *search, const struct stuck_process *process)
{
    const struct trace *trace = &search->profile->trace;
    struct stuck *stuck = search->stuck;
    bool has_acted = process->outcome == OUTCOME_CRASHED || process->outcome == OUTCOME_GAVE_UP;
    uint32_t actor = has_acted ? strand_of_last_act(trace, process->strands) : NO_INDEX;
    const struct open_span *wait = actor == NO_INDEX ? NULL : final_wait(&trace->strands.items[actor]);
    bool call_says_more = wait && (wait->call == CALL_MPI_Abort ||
                                   (process->outcome == OUTCOME_GAVE_UP && call_is_mpi(wait->call)));
    if (has_acted && !call_says_more)
        add_last_act(search, process, actor);
    for (uint32_t i = process->strands.first; i < process->strands.end; i++) {
        size_t before = stuck->threads.count;
        if (i != actor || call_says_more)
            add_if_waiting(search, process->strands, i);
        if (i == actor && stuck->threads.count > before)
            stuck->threads.items[before].exited_inside = true;
    }
}

static int compare_threads(const void *left, const void *right, void *context)
{
    const struct stuck_thread *a = left;
    const struct stuck_thread *b = right;
    const struct traced_image *a_image = image_of_strand(context, a->strand);
    const struct traced_image *b_image = image_of_strand(context, b->strand);
    if ((a->kind == STUCK_WAITS) != (b->kind == STUCK_WAITS))
        return ORDER(a->kind, b->kind);
    if (a->kind != STUCK_WAITS && a->since_ns != b->since_ns)
        return ORDER(a->since_ns, b->since_ns);
    if (!a->cycle != !b->cycle)
        return ORDER(!a->cycle, !b->cycle);
    if (a_image->world != b_image->world)
        return ORDER(a_image->world, b_image->world);
    return a_image->rank.rank != b_image->rank.rank
               ? ORDER((uint32_t)a_image->rank.rank, (uint32_t)b_image->rank.rank)
               : ORDER(a->strand, b->strand);
}

static void index_threads(struct stuck *stuck, size_t strand_count)
{
    memset(stuck->thread_by_strand, 0xff, strand_count * sizeof *stuck->thread_by_strand);
    ARRAY_EACH (thread, stuck->threads)
        if (!thread->is_unfollowed)
            stuck->thread_by_strand[thread->strand] = (uint32_t)(thread - stuck->threads.items);
}

struct stuck find_stuck(const struct profile *profile)
{
    const struct trace *trace = &profile->trace;
    AUTO_FREE struct user_place *places = find_user_places(profile);
    struct stuck stuck = {.processes = allocate(trace->images.count, sizeof *stuck.processes),
                          .thread_by_strand = allocate(trace->strands.count, sizeof *stuck.thread_by_strand),
                          .unreceived = find_unreceived(trace)};
    struct search search = {profile, places, &stuck};
    for (uint32_t first = 0, end; first < trace->strands.count; first = end) {
        uint32_t image = trace->strands.items[first].image;
        for (end = first + 1; end < trace->strands.count && trace->strands.items[end].image == image;)
            end++;
        struct strand_range strands = {first, end};
        stuck.processes[image] = (struct stuck_process){strands, outcome_of(profile, strands)};
        if (stuck.processes[image].outcome != OUTCOME_FINISHED)
            add_process(&search, &stuck.processes[image]);
    }
    index_threads(&stuck, trace->strands.count);
    if (stuck.threads.count == 0)
        return stuck;
    mark_deadlocks(trace, &stuck);
    qsort_r(stuck.threads.items, stuck.threads.count, sizeof *stuck.threads.items, compare_threads,
            (void *)trace);
    index_threads(&stuck, trace->strands.count);
    return stuck;
}

void stuck_free(struct stuck *stuck)
{
    ARRAY_EACH (thread, stuck->threads) {
        free(thread->blockers.items);
        free(thread->unmet.ranks.items);
    }
    free(stuck->threads.items);
    free(stuck->processes);
    free(stuck->thread_by_strand);
    memberships_free(&stuck->memberships);
    unreceived_free(&stuck->unreceived);
}
