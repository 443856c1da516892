#include "analysis/spread.h"

/* A function's time in the rank that is being added. */
struct account {
    int64_t total_ns;
    int64_t self_ns;
    size_t last_path;      /* a path counts once, however often the function recurs in it */
    uint32_t ranks;        /* that had it so far */
    uint32_t first_absent; /* the position of the first rank that did not, plus 1 */
    struct spread spread;
};

struct sweep {
    const struct profile *profile;
    struct account *accounts;
    index_array touched;
    ARRAY(int32_t) ranks;
};

static int compare_numbers(const void *left, const void *right)
{
    return ORDER(*(const int32_t *)left, *(const int32_t *)right);
}

static void list_ranks(struct sweep *sweep)
{
    struct map seen = {0};
    ARRAY_EACH (thread, sweep->profile->threads)
        if (thread->rank != NO_RANK &&
            map_intern(&seen, (uint64_t)thread->rank, 0, (uint32_t)sweep->ranks.count) == sweep->ranks.count)
            ARRAY_PUSH(sweep->ranks, thread->rank);
    map_free(&seen);
    ARRAY_SORT(sweep->ranks, compare_numbers);
}

static void add_path(struct sweep *sweep, const struct rank_time *time, size_t path)
{
    const struct profile *profile = sweep->profile;
    uint32_t call = ROOT_NODE;
    for (uint32_t node = time->node; node != ROOT_NODE; node = profile->nodes.items[node].parent)
        call = node_is_mpi_call(profile, node) ? node : call;
    bool is_outside_mpi = call == ROOT_NODE;
    for (uint32_t node = time->node; node != ROOT_NODE; node = profile->nodes.items[node].parent) {
        const struct location *location = &profile->locations.items[profile->nodes.items[node].location];
        is_outside_mpi |= node == call;
        for (uint32_t i = 0; i < location->frame_count; i++) {
            uint32_t function = profile->frames.items[location->first_frame + i].function;
            struct account *account = &sweep->accounts[function];
            if (account->total_ns == 0)
                ARRAY_PUSH(sweep->touched, function);
            account->total_ns += account->last_path == path ? 0 : time->self_ns;
            account->self_ns += node == time->node && i + 1 == location->frame_count ? time->self_ns : 0;
            account->last_path = path;
            account->spread.is_outside_mpi |= is_outside_mpi;
        }
    }
}

static void add_time(struct extremes *extremes, bool is_first, int32_t rank, int64_t time_ns)
{
    extremes->sum_ns += time_ns;
    if (is_first || time_ns > extremes->most_ns) {
        extremes->most_ns = time_ns;
        extremes->most_rank = rank;
    }
    if (is_first || time_ns < extremes->least_ns ||
        (time_ns == extremes->least_ns && rank < extremes->least_rank)) {
        extremes->least_ns = time_ns;
        extremes->least_rank = rank;
    }
}

static void close_rank(struct sweep *sweep, uint32_t position)
{
    ARRAY_EACH (function, sweep->touched) {
        struct account *account = &sweep->accounts[*function];
        if (account->ranks < position && !account->first_absent)
            account->first_absent = account->ranks + 1;
        add_time(&account->spread.total, account->ranks == 0, sweep->ranks.items[position],
                 account->total_ns);
        add_time(&account->spread.self, account->ranks == 0, sweep->ranks.items[position], account->self_ns);
        account->ranks++;
        account->total_ns = account->self_ns = 0;
    }
    sweep->touched.count = 0;
}

spread_array find_spreads(const struct profile *profile)
{
    AUTO_FREE struct account *accounts = allocate(profile->functions.count, sizeof *accounts);
    struct sweep sweep = {profile, accounts};
    ARRAY(struct rank_time) times = {0};
    ARRAY_EACH (time, profile->rank_times)
        ARRAY_PUSH(times, *time);
    ARRAY_SORT(times, compare_numbers);
    list_ranks(&sweep);
    for (size_t position = 0, next = 0; position < sweep.ranks.count; position++) {
        for (; next < times.count && times.items[next].rank <= sweep.ranks.items[position]; next++)
            add_path(&sweep, &times.items[next], next + 1);
        close_rank(&sweep, (uint32_t)position);
    }
    spread_array spreads = {0};
    for (uint32_t function = 0; function < profile->functions.count; function++) {
        struct account *account = &accounts[function];
        account->spread.function = function;
        if (account->ranks > 0 && account->ranks < sweep.ranks.count) {
            int32_t absent =
                sweep.ranks.items[account->first_absent ? account->first_absent - 1 : account->ranks];
            add_time(&account->spread.total, false, absent, 0);
            add_time(&account->spread.self, false, absent, 0);
        }
        if (account->ranks > 0)
            ARRAY_PUSH(spreads, account->spread);
    }
    free(times.items);
    free(sweep.touched.items);
    free(sweep.ranks.items);
    return spreads;
}
