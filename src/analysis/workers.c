#include "analysis/workers.h"

#include <string.h>

#include "analysis/thread_parts.h"

#define LEAST_ACTIVE_SHARE 0.01 /* of a thread's life, for its effort */
#define LEAST_AWAKE_SHARE 0.1   /* of its work; below it, it is a sleeper */
#define LEAST_LANE_SHARE 0.03   /* of the greatest effort */
#define OVERLAP_SHARE 0.15      /* by which threads that take turns may still overlap */

/* A later one wins when threads share a lane. */
enum activity { IDLES, SLEEPS, COMPUTES };

/* One thread, or several that took turns. */
struct lane {
    struct worker worker;
    uint32_t order;
    struct interval life;
    int64_t length_ns;   /* of the life, without pauses */
    int64_t work_ns;     /* useful, and no wait for a signal or a pipe */
    int64_t resting_ns;  /* the I/O and sleep in that */
    int64_t queued_ns;   /* for locks */
    int64_t engaged_ns;  /* awake, or at a lock, a barrier or an MPI call */
    int64_t effort_ns;   /* engaged or resting, less the time without a core or blocked unseen */
    int64_t awaiting_ns; /* while others may have worked in its place */
    enum activity activity;
    bool joins;
    bool is_in_team; /* of OpenMP */
    bool is_rank;
    bool is_one_of_several; /* lanes of its process, which have been judged */
    bool is_left_out;
    uint32_t packed_into; /* the index of its lane; in the end NO_INDEX if it has none */
};

typedef ARRAY(struct lane) lane_array;

/* What only a thread's sites tell. */
struct habits {
    bool is_in_team;
    int64_t listening_ns; /* for signals and on pipes, as shells and filters do */
};

static bool is_share(int64_t part_ns, double share, int64_t whole_ns)
{
    return (double)part_ns >= share * (double)whole_ns;
}

static uint64_t thread_key(uint32_t pid, uint32_t number)
{
    return (uint64_t)pid << 32 | number;
}

uint32_t *find_threads_of_strands(const struct profile *profile)
{
    const struct trace *trace = &profile->trace;
    uint32_t *indices = allocate(trace->strands.count, sizeof *indices);
    struct map hosts = {0};
    struct map threads = {0};
    ARRAY_EACH (thread, profile->threads)
        map_intern(&threads, thread_key(thread->pid, thread->number),
                   map_intern(&hosts, (uintptr_t)thread->host, 0, (uint32_t)hosts.count),
                   (uint32_t)(thread - profile->threads.items));
    for (uint32_t i = 0; i < trace->strands.count; i++) {
        const struct traced_image *image = image_of_strand(trace, i);
        indices[i] = map_find(&threads, thread_key(image->pid, trace->strands.items[i].number),
                              map_find(&hosts, (uintptr_t)image->host, 0));
    }
    map_free(&hosts);
    map_free(&threads);
    return indices;
}

/* For each of the profile's threads. Allocated. */
static struct habits *find_habits(const struct profile *profile, const uint32_t *thread_of_strand)
{
    struct habits *habits = allocate(profile->threads.count, sizeof *habits);
    ARRAY_EACH (site, profile->trace.sites) {
        uint32_t index = thread_of_strand[site->strand];
        if (index == NO_INDEX || !site_is_shown(&profile->trace, site))
            continue;
        habits[index].is_in_team |= site->call == CALL_MEMBER;
        if (site->call == CALL_SIGNAL ||
            (site->call == CALL_READ && site->name && strcmp(site->name, "[pipe]") == 0))
            habits[index].listening_ns += site->own.sum_ns;
    }
    return habits;
}

static bool always_counts(const struct lane *lane)
{
    return lane->is_in_team || lane->is_rank;
}

static enum activity activity_of(const struct thread_summary *thread, const struct lane *lane)
{
    if (always_counts(lane) || thread->wait_ns[WAIT_BARRIER] > 0)
        return COMPUTES;
    if (!is_share(lane->effort_ns, LEAST_ACTIVE_SHARE, lane->length_ns))
        return IDLES;
    return is_share(lane->resting_ns, 1 - LEAST_AWAKE_SHARE, lane->effort_ns) ? SLEEPS : COMPUTES;
}

static struct lane lane_of_thread(const struct thread_summary *thread, struct habits habits, uint32_t order)
{
    const int64_t *wait_ns = thread->wait_ns;
    struct thread_parts parts = thread_parts_of(thread);
    int64_t awake_ns = parts.running_ns + parts.other_ns;
    int64_t blocked_ns = wait_ns[WAIT_IO] + wait_ns[WAIT_SLEEP];
    struct lane lane = {
        .worker = {thread->host, thread->pid, thread->rank, .useful_ns = awake_ns + blocked_ns},
        .order = order,
        .life = {thread->start_ns, thread->end_ns},
        .length_ns = later(0, thread->end_ns - thread->start_ns - thread->paused_ns),
        .work_ns = awake_ns + blocked_ns - habits.listening_ns,
        .resting_ns = blocked_ns - habits.listening_ns,
        .queued_ns = wait_ns[WAIT_LOCK],
        .engaged_ns = awake_ns + wait_ns[WAIT_LOCK] + wait_ns[WAIT_BARRIER] + wait_ns[WAIT_MPI],
        .awaiting_ns =
            wait_ns[WAIT_JOIN] + wait_ns[WAIT_CONDITION] + wait_ns[WAIT_BARRIER] + habits.listening_ns,
        .joins = wait_ns[WAIT_JOIN] > 0,
        .is_in_team = habits.is_in_team,
        .is_rank = thread->rank != NO_RANK && thread->number == 0,
    };
    lane.effort_ns = lane.engaged_ns + lane.resting_ns - parts.other_ns;
    lane.activity = activity_of(thread, &lane);
    return lane;
}

static void merge(struct lane *lane, const struct lane *other)
{
    int64_t useful_ns = lane->worker.useful_ns + other->worker.useful_ns;
    bool has_rank = lane->worker.rank != NO_RANK;
    if (has_rank != (other->worker.rank != NO_RANK) ? !has_rank : other->work_ns > lane->work_ns)
        lane->worker = other->worker;
    lane->life = (struct interval){earlier(lane->life.from_ns, other->life.from_ns),
                                   later(lane->life.to_ns, other->life.to_ns)};
    lane->worker.useful_ns = earlier(useful_ns, interval_length(lane->life));
    lane->length_ns = earlier(lane->length_ns + other->length_ns, interval_length(lane->life));
    lane->work_ns += other->work_ns;
    lane->resting_ns += other->resting_ns;
    lane->queued_ns += other->queued_ns;
    lane->engaged_ns += other->engaged_ns;
    lane->effort_ns += other->effort_ns;
    lane->awaiting_ns += other->awaiting_ns;
    lane->activity = other->activity > lane->activity ? other->activity : lane->activity;
    lane->joins |= other->joins;
    lane->is_in_team |= other->is_in_team;
    lane->is_rank |= other->is_rank;
    lane->is_one_of_several |= other->is_one_of_several;
}

static bool follows(const struct lane *lane, const struct lane *next)
{
    int64_t shorter_ns = earlier(interval_length(lane->life), interval_length(next->life));
    return (double)(lane->life.to_ns - next->life.from_ns) <= OVERLAP_SHARE * (double)shorter_ns;
}

/* Their count if none is free. Ranks all run at once, and must not each search the others. */
static uint32_t find_free_lane(const lane_array *lanes, const struct lane *item, int64_t *busy_until_ns)
{
    if (lanes->count > 0 && (double)(*busy_until_ns - item->life.from_ns) <=
                                OVERLAP_SHARE * (double)interval_length(item->life)) {
        int64_t earliest_ns = INT64_MAX;
        ARRAY_EACH (lane, *lanes) {
            if (follows(lane, item))
                return (uint32_t)(lane - lanes->items);
            earliest_ns = earlier(earliest_ns, lane->life.to_ns);
        }
        *busy_until_ns = earliest_ns;
    }
    *busy_until_ns = earlier(*busy_until_ns, item->life.to_ns);
    return (uint32_t)lanes->count;
}

typedef bool item_test(const lane_array *items, const struct lane *item);

/* Puts each chosen item into the first lane that is free. The items are in order of their starts. */
static lane_array pack(lane_array *items, item_test *is_chosen)
{
    lane_array lanes = {0};
    int64_t busy_until_ns = INT64_MAX; /* no lane ends earlier */
    ARRAY_EACH (item, *items) {
        if (item->is_left_out || !is_chosen(items, item))
            continue;
        uint32_t index = find_free_lane(&lanes, item, &busy_until_ns);
        if (index < lanes.count)
            merge(&lanes.items[index], item);
        else
            ARRAY_PUSH(lanes, *item);
        item->packed_into = index;
    }
    return lanes;
}

static bool computes(const lane_array *items, const struct lane *item)
{
    (void)items;
    return item->activity == COMPUTES;
}

static bool sleeps(const lane_array *items, const struct lane *item)
{
    (void)items;
    return item->activity == SLEEPS;
}

static bool is_active(const lane_array *items, const struct lane *item)
{
    (void)items;
    return item->activity != IDLES;
}

static bool may_lead(const lane_array *items, const struct lane *item)
{
    return !item->is_in_team && !item->is_one_of_several && (item == items->items || item->joins);
}

static bool is_led(const lane_array *items, const struct lane *item)
{
    return item->activity != IDLES && !may_lead(items, item);
}

static int64_t busy_ns(const struct lane *lane)
{
    return lane->work_ns + lane->queued_ns;
}

static struct lane busiest_of(const lane_array *lanes)
{
    struct lane busiest = {0};
    ARRAY_EACH (lane, *lanes)
        busiest = busy_ns(lane) > busy_ns(&busiest) ? *lane : busiest;
    return busiest;
}

/* Sleep is the program's work only where it fits into the time in which nobody computes. */
static void dismiss_monitors(lane_array *items)
{
    lane_array computing = pack(items, computes);
    lane_array sleeping = pack(items, sleeps);
    int64_t end_ns = 0;
    int64_t engaged_ns = 0;
    int64_t leaders_ns = 0;
    ARRAY_EACH (item, *items)
        end_ns = later(end_ns, item->life.to_ns);
    ARRAY_EACH (lane, computing)
        if (lane == computing.items && may_lead(items, items->items) && items->items->activity == COMPUTES)
            leaders_ns = lane->engaged_ns;
        else
            engaged_ns = later(engaged_ns, lane->engaged_ns);
    int64_t quiet_ns = end_ns - items->items->life.from_ns - engaged_ns - leaders_ns;
    ARRAY_EACH (item, *items)
        if (item->activity == SLEEPS && !item->is_one_of_several &&
            // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a sleeper has a lane
            !is_share(quiet_ns, 1 - OVERLAP_SHARE, sleeping.items[item->packed_into].resting_ns))
            item->activity = IDLES;
    free(computing.items);
    free(sleeping.items);
}

/* One that polls for computing threads waits for them too. */
static bool takes_turns_with(const struct lane *leader, const struct lane *led)
{
    bool led_compute = !is_share(led->resting_ns, 1 - LEAST_AWAKE_SHARE, led->work_ns);
    return led->work_ns > 0 && is_share(leader->awaiting_ns + (led_compute ? leader->resting_ns : 0),
                                        1 - OVERLAP_SHARE, earlier(busy_ns(led), leader->length_ns));
}

/* Only what it can have done while the others did nothing. */
static void add_leader(struct lane *lane, struct lane leader, const struct lane *led)
{
    leader.worker.useful_ns = leader.work_ns =
        earlier(leader.work_ns, later(0, leader.length_ns - earlier(led->work_ns, leader.length_ns)));
    leader.resting_ns = earlier(leader.resting_ns, leader.work_ns);
    leader.engaged_ns = earlier(leader.engaged_ns, later(0, leader.length_ns - lane->engaged_ns));
    leader.effort_ns = earlier(leader.effort_ns, leader.engaged_ns + leader.resting_ns);
    merge(lane, &leader);
    lane->awaiting_ns = later(0, leader.awaiting_ns - busy_ns(led));
}

static int compare_starts(const void *left, const void *right)
{
    const struct lane *a = left;
    const struct lane *b = right;
    return a->life.from_ns != b->life.from_ns ? ORDER(a->life.from_ns, b->life.from_ns)
                                              : ORDER(a->order, b->order);
}

static struct lane *find_keenest(lane_array *items)
{
    struct lane *keenest = items->items;
    ARRAY_EACH (item, *items)
        if (item->activity != IDLES && (keenest->activity == IDLES || item->effort_ns > keenest->effort_ns))
            keenest = item;
    return keenest;
}

/* One that hardly works would push a real worker out of its lane. Returns the greatest effort of any. */
static int64_t dismiss_bystanders(lane_array *items, const struct lane *keenest)
{
    struct lane most = *keenest;
    lane_array lanes = pack(items, is_active);
    ARRAY_EACH (lane, lanes)
        most = lane->effort_ns > most.effort_ns ? *lane : most;
    free(lanes.items);
    double least_share = LEAST_LANE_SHARE * (double)most.effort_ns / (double)later(1, most.length_ns);
    ARRAY_EACH (item, *items)
        if (!item->is_left_out && !always_counts(item) &&
            !is_share(item->effort_ns, least_share, item->length_ns))
            item->activity = IDLES;
    return most.effort_ns;
}

/* Adds the lanes that did enough, and at least one. */
static void keep_lanes(lane_array *result, lane_array *items)
{
    size_t first = result->count;
    struct lane *keenest = find_keenest(items);
    int64_t most_ns = dismiss_bystanders(items, keenest);
    lane_array lanes = pack(items, is_active);
    ARRAY_EACH (lane, lanes) {
        bool counts = always_counts(lane) || is_share(lane->effort_ns, LEAST_LANE_SHARE, most_ns);
        lane->order = counts ? (uint32_t)result->count : NO_INDEX;
        if (counts)
            ARRAY_PUSH(*result, *lane);
    }
    // NOLINTBEGIN(clang-analyzer-core.NullDereference): any other item has a lane
    ARRAY_EACH (item, *items)
        item->packed_into = item->activity == IDLES ? NO_INDEX
                            : item->is_left_out     ? (uint32_t)first
                                                    : lanes.items[item->packed_into].order;
    // NOLINTEND(clang-analyzer-core.NullDereference)
    if (result->count == first) {
        keenest->is_left_out = false;
        keenest->packed_into = ARRAY_PUSH(*result, *keenest);
        result->items[first].order = (uint32_t)first;
    }
    free(lanes.items);
}

/* Adds the lanes of these items, which are a process's threads or, `of_processes`, all processes' lanes. */
static void add_lanes(lane_array *result, lane_array items, bool of_processes)
{
    ARRAY_SORT(items, compare_starts);
    dismiss_monitors(&items);
    lane_array led_lanes = pack(&items, is_led);
    struct lane led = busiest_of(&led_lanes);
    ARRAY_EACH (item, items)
        item->is_left_out = may_lead(&items, item) && !(of_processes && item->is_rank) &&
                            (item->activity == IDLES || takes_turns_with(item, &led));
    size_t first = result->count;
    keep_lanes(result, &items);
    ARRAY_EACH (item, items)
        if (item->is_left_out)
            add_leader(&result->items[first], *item, &led);
    free(led_lanes.items);
}

static bool is_same_process(const struct worker *a, const struct worker *b)
{
    return a->host == b->host && a->pid == b->pid;
}

static int compare_processes(const void *left, const void *right)
{
    const struct worker *a = &((const struct lane *)left)->worker;
    const struct worker *b = &((const struct lane *)right)->worker;
    if (a->rank != b->rank)
        return ORDER(a->rank, b->rank);
    if (!is_same_process(a, b))
        return a->host != b->host ? strcmp(a->host, b->host) : ORDER(a->pid, b->pid);
    return ORDER(((const struct lane *)left)->order, ((const struct lane *)right)->order);
}

static enum thread_role role_of(const struct lane *item)
{
    return item->packed_into == NO_INDEX ? THREAD_STANDS_BY : item->is_left_out ? THREAD_LEADS : THREAD_WORKS;
}

/* A thread has no larger role than its lane has among the processes. */
static enum thread_role *find_roles(const struct profile *profile, const lane_array *threads,
                                    const lane_array *of_processes)
{
    enum thread_role *roles = allocate(profile->threads.count, sizeof *roles);
    AUTO_FREE enum thread_role *of_lanes = allocate(of_processes->count, sizeof *of_lanes);
    ARRAY_EACH (lane, *of_processes)
        of_lanes[lane->order] = role_of(lane);
    ARRAY_EACH (thread, *threads)
        if (role_of(thread) != THREAD_STANDS_BY)
            roles[thread->order] = role_of(thread) < of_lanes[thread->packed_into]
                                       ? role_of(thread)
                                       : of_lanes[thread->packed_into];
    return roles;
}

struct crew find_crew(const struct profile *profile)
{
    AUTO_FREE uint32_t *thread_of_strand = find_threads_of_strands(profile);
    AUTO_FREE struct habits *habits = find_habits(profile, thread_of_strand);
    lane_array threads = {0};
    for (uint32_t i = 0; i < profile->threads.count; i++)
        if (!profile->threads.items[i].is_mpi_helper)
            ARRAY_PUSH(threads, lane_of_thread(&profile->threads.items[i], habits[i], i));
    ARRAY_SORT(threads, compare_processes);

    lane_array of_processes = {0};
    for (size_t first = 0, next = 0; first < threads.count; first = next) {
        while (next < threads.count &&
               is_same_process(&threads.items[first].worker, &threads.items[next].worker))
            next++;
        size_t before = of_processes.count;
        add_lanes(&of_processes, (lane_array){threads.items + first, next - first}, false);
        for (size_t i = before; i < of_processes.count; i++)
            of_processes.items[i].is_one_of_several = of_processes.count - before > 1;
    }
    lane_array lanes = {0};
    if (of_processes.count > 0)
        add_lanes(&lanes, of_processes, true);
    ARRAY_SORT(lanes, compare_processes);

    struct crew crew = {.role_of_thread = find_roles(profile, &threads, &of_processes),
                        .role_of_strand =
                            allocate(profile->trace.strands.count, sizeof *crew.role_of_strand)};
    for (size_t i = 0; i < profile->trace.strands.count; i++)
        if (thread_of_strand[i] != NO_INDEX)
            crew.role_of_strand[i] = crew.role_of_thread[thread_of_strand[i]];
    ARRAY_EACH (lane, lanes) {
        lane->worker.is_first = lane == lanes.items || !is_same_process(&lane[-1].worker, &lane->worker);
        ARRAY_PUSH(crew.workers, lane->worker);
    }
    free(threads.items);
    free(of_processes.items);
    free(lanes.items);
    return crew;
}

void crew_free(struct crew *crew)
{
    free(crew->workers.items);
    free(crew->role_of_thread);
    free(crew->role_of_strand);
}

worker_array find_workers(const struct profile *profile)
{
    struct crew crew = find_crew(profile);
    worker_array workers = crew.workers;
    crew.workers = (worker_array){0};
    crew_free(&crew);
    return workers;
}
