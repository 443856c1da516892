#include "analysis/wall_shares.h"

#include <math.h>
#include <string.h>

#include "format/hash.h"
#include "model/timeline.h"

/* Of the time that the events cover. */
struct seen {
    double thread_ns;
    double wall_ns;
};

struct open_call {
    bool is_working;
    double time_ns, shared_ns; /* at its start */
};

typedef ARRAY(struct open_call) call_stack;

struct sweep {
    const struct crew *crew;
    struct seen *of_nodes, *of_sites;
    const struct site *sites;
    call_stack *stacks; /* by strand */
    size_t working, blind;
    int64_t reached_ns;
    double shared_ns; /* what a thread would have got that had always worked */
};

static bool is_resting(enum call call)
{
    return call_kind(call) == WAIT_IO || call_kind(call) == WAIT_SLEEP;
}

static bool is_working(const call_stack *stack)
{
    return stack->count == 0 || stack->items[stack->count - 1].is_working;
}

/* A leader's sleep may be a poll, so it takes nothing from the workers. */
static void on_event(struct sweep *sweep, const struct step *step, call_stack *stack)
{
    enum happening what = step->event->what;
    if (what == HAPPENS_ENTER) {
        enum call call = step->site->call;
        bool works = call_kind(call) == WAIT_NONE ||
                     (is_resting(call) && sweep->crew->role_of_strand[step->strand] == THREAD_WORKS);
        ARRAY_PUSH(*stack, (struct open_call){works, (double)step->time_ns, sweep->shared_ns});
    } else if (what == HAPPENS_LEAVE && stack->count > 0) {
        const struct open_call *call = &stack->items[--stack->count];
        struct seen *seen = &sweep->of_sites[step->site - sweep->sites];
        seen->thread_ns += sweep->blind ? 0 : (double)step->time_ns - call->time_ns;
        seen->wall_ns += sweep->blind ? 0 : sweep->shared_ns - call->shared_ns;
    } else if (what == HAPPENS_GAP_BEGINS || what == HAPPENS_GAP_ENDS) {
        sweep->blind += what == HAPPENS_GAP_BEGINS ? 1 : (size_t)-1;
    }
}

static void on_step(const struct step *step, void *context)
{
    struct sweep *sweep = context;
    if (sweep->crew->role_of_strand[step->strand] == THREAD_STANDS_BY)
        return;
    double sharers = sweep->working ? (double)sweep->working : 1;
    sweep->shared_ns += (double)later(0, step->time_ns - sweep->reached_ns) / sharers;
    sweep->reached_ns = later(sweep->reached_ns, step->time_ns);
    call_stack *stack = &sweep->stacks[step->strand];
    sweep->working -= step->kind != STEP_THREAD_STARTS && is_working(stack);
    if (step->kind == STEP_EVENT) {
        on_event(sweep, step, stack);
    } else if (step->kind == STEP_SAMPLE && !sweep->blind) {
        sweep->of_nodes[step->node].thread_ns += (double)step->weight_ns;
        sweep->of_nodes[step->node].wall_ns += (double)step->weight_ns / sharers;
    }
    sweep->working += step->kind != STEP_THREAD_ENDS && is_working(stack);
}

/* The events of some workers alone would make them seem serial. */
static bool all_have_events(const struct trace *trace, const struct crew *crew)
{
    for (uint32_t i = 0; i < trace->strands.count; i++)
        if (crew->role_of_strand[i] == THREAD_WORKS &&
            !(image_of_strand(trace, i)->flags & TRACE_KEEPS_EVENTS))
            return false;
    return true;
}

/* What the events show stands for the time without them too. */
static double wall_ns_of(double thread_ns, struct seen seen, double guess_ns)
{
    return seen.thread_ns > 0 ? thread_ns * seen.wall_ns / seen.thread_ns : guess_ns;
}

/* For each node, its innermost function, or NO_INDEX in a wait. Allocated. */
static uint32_t *find_computing_functions(const struct profile *profile)
{
    uint32_t *functions = allocate(profile->nodes.count, sizeof *functions);
    for (uint32_t i = ROOT_NODE + 1; i < profile->nodes.count; i++) {
        const struct location *location = &profile->locations.items[profile->nodes.items[i].location];
        bool waits = functions[profile->nodes.items[i].parent] == NO_INDEX || node_is_mpi_call(profile, i) ||
                     (location->offset >= LABEL_OFFSET(MARKER_AT_BARRIER) &&
                      location->offset <= LABEL_OFFSET(MARKER_IDLE));
        functions[i] =
            waits || location->frame_count == 0
                ? NO_INDEX
                : profile->frames.items[location->first_frame + location->frame_count - 1].function;
    }
    functions[ROOT_NODE] = NO_INDEX;
    return functions;
}

/* For each function of these main threads: its time in the rank that has most, or else in the average
   process. Allocated. */
static double *find_longest_ns(const struct profile *main_threads, size_t processes)
{
    AUTO_FREE uint32_t *functions = find_computing_functions(main_threads);
    double *longest_ns = allocate(main_threads->functions.count, sizeof *longest_ns);
    for (size_t i = 0; i < main_threads->nodes.count; i++)
        if (functions[i] != NO_INDEX)
            longest_ns[functions[i]] += (double)main_threads->nodes.items[i].self_ns / (double)processes;
    AUTO_FREE double *sums_ns = allocate(main_threads->rank_times.count, sizeof *sums_ns);
    struct map sum_by_key = {0};
    ARRAY_EACH (time, main_threads->rank_times) {
        uint32_t function = functions[time->node];
        if (function == NO_INDEX)
            continue;
        uint32_t sum = map_intern(&sum_by_key, (uint64_t)time->rank, function, (uint32_t)sum_by_key.count);
        sums_ns[sum] += (double)time->self_ns;
        longest_ns[function] = fmax(longest_ns[function], sums_ns[sum]);
    }
    map_free(&sum_by_key);
    return longest_ns;
}

/* Two profiles number their functions differently. */
static uint64_t key_of_function(const struct function *function)
{
    return hash_bytes(hash_bytes(0, function->name, strlen(function->name)), function->module_name,
                      strlen(function->module_name));
}

static void add_computing_with_gaps(const struct profile *profile, const struct profile *main_threads,
                                    const struct sweep *sweep, double *shares_ns)
{
    AUTO_FREE uint32_t *functions = find_computing_functions(profile);
    AUTO_FREE struct seen *seen = allocate(profile->functions.count, sizeof *seen);
    AUTO_FREE double *own_ns = allocate(profile->functions.count, sizeof *own_ns);
    for (size_t i = 0; i < profile->nodes.count; i++)
        if (functions[i] != NO_INDEX) {
            own_ns[functions[i]] += (double)profile->nodes.items[i].self_ns;
            seen[functions[i]].thread_ns += sweep->of_nodes[i].thread_ns;
            seen[functions[i]].wall_ns += sweep->of_nodes[i].wall_ns;
        }
    size_t processes = 0;
    ARRAY_EACH (worker, sweep->crew->workers)
        processes += worker->is_first;
    AUTO_FREE double *longest_ns = find_longest_ns(main_threads, processes);
    struct map main_by_key = {0};
    for (uint32_t i = 0; i < main_threads->functions.count; i++)
        map_intern(&main_by_key, key_of_function(&main_threads->functions.items[i]), 0, i);
    for (size_t i = 0; i < profile->functions.count; i++) {
        uint32_t in_main = map_find(&main_by_key, key_of_function(&profile->functions.items[i]), 0);
        double guess_ns = fmax(own_ns[i] / (double)sweep->crew->workers.count,
                               in_main == NO_INDEX ? 0 : fmin(own_ns[i], longest_ns[in_main]));
        shares_ns[i] += wall_ns_of(own_ns[i], seen[i], guess_ns);
    }
    map_free(&main_by_key);
}

static void add_computing(const struct profile *profile, const struct sweep *sweep, double *shares_ns)
{
    AUTO_FREE uint32_t *functions = find_computing_functions(profile);
    for (size_t i = 0; i < profile->nodes.count; i++)
        if (functions[i] != NO_INDEX)
            shares_ns[functions[i]] += sweep->of_nodes[i].wall_ns;
}

double *find_wall_shares_ns(const struct profile *profile, const struct profile *main_threads,
                            const struct crew *crew, const struct user_place *places)
{
    const struct trace *trace = &profile->trace;
    double *shares_ns = allocate(profile->functions.count, sizeof *shares_ns);
    if (crew->workers.count == 0)
        return shares_ns;
    AUTO_FREE struct seen *of_nodes = allocate(profile->nodes.count, sizeof *of_nodes);
    AUTO_FREE struct seen *of_sites = allocate(trace->sites.count, sizeof *of_sites);
    AUTO_FREE call_stack *stacks = allocate(trace->strands.count, sizeof *stacks);
    struct sweep sweep = {crew, of_nodes, of_sites, trace->sites.items, stacks};
    if (all_have_events(trace, crew))
        timeline_walk(profile, WITH_SAMPLES, (struct step_visitor){on_step, &sweep});
    for (size_t i = 0; i < trace->strands.count; i++)
        free(stacks[i].items);

    if (main_threads)
        add_computing_with_gaps(profile, main_threads, &sweep, shares_ns);
    else
        add_computing(profile, &sweep, shares_ns);
    ARRAY_EACH (site, trace->sites) {
        enum thread_role role = crew->role_of_strand[site->strand];
        const struct frame *frame = places[site->place].frame;
        double own_ns = (double)site->own.sum_ns;
        if (frame && role != THREAD_STANDS_BY && site_is_shown(trace, site) && is_resting(site->call))
            shares_ns[frame->function] +=
                wall_ns_of(own_ns, of_sites[site - trace->sites.items],
                           role == THREAD_LEADS ? own_ns : own_ns / (double)crew->workers.count);
    }
    return shares_ns;
}
