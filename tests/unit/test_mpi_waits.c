/* Synthetic ranks, written by the runtime's own tracer, give exact MPI waits and causes. */
#include "analysis/mpi_waits.h"
#include "exchange/actions.h"
#include "sharing/threads.h"
#include "synthetic.h"
#include "util/queues.h"

#define RANKS 4
#define MANY_RANKS 20
#define FUNCTIONS 4
#define ANYONE NO_INDEX

/* Before it, the rank runs that function. */
struct planned {
    enum call call;
    int64_t in_ns, out_ns;
    uint32_t function;
    struct told facts[3];
    bool is_lost;
    bool is_cut_short;
};

static ARRAY(struct planned) plans[MANY_RANKS];

static struct found_causes waits;

#define SEND(peer, number, request)                                 \
    {                                                               \
        FACT_SEND, channel(CHANNEL_SENDS, peer, 0), number, request \
    }
#define RECEIVE(peer, number, request)                                    \
    {                                                                     \
        FACT_RECEIVE, channel(CHANNEL_RECEIVES, peer, 0), number, request \
    }
#define PLAN(rank, call, in, out, function, ...) \
    ARRAY_PUSH(plans[rank], (struct planned){CALL_MPI_##call, MS(in), MS(out), function, {__VA_ARGS__}})

static void write_call(struct tracer *tracer, const struct planned *plan)
{
    struct moment in = {(uint64_t)plan->in_ns / NS_PER_PLAIN_TICK, !plan->is_lost};
    struct moment out = {(uint64_t)plan->out_ns / NS_PER_PLAIN_TICK, !plan->is_lost};
    struct span span = span_enter(tracer, site_for(&tracer->sites, plan->call, FUNCTIONS, 0), in, 0, 0);
    for (const struct told *fact = plan->facts; fact < plan->facts + COUNT_OF(plan->facts); fact++)
        if (fact->number || fact->request)
            write_fact(tracer, out, *fact, fact->kind == FACT_MEET ? NEEDS_ALL_MEMBERS : 1);
    span_leave(tracer, span, out, plan->is_cut_short);
}

static void write_rank(int rank, int ranks, int64_t end_ns)
{
    static struct tracer tracer;
    static struct sample_log log;
    open_process(rank, 1 << 24, FUNCTIONS);
    make_rank(rank, ranks);
    open_thread(0, (struct thread_record){.tid = 100 + (uint32_t)rank}, &tracer, &log);
    assert_true(tracer_add_awaiting(&tracer));
    int64_t reached_ns = 0;
    ARRAY_EACH (plan, plans[rank]) {
        struct stack stack = {1, {frame_at(1, plan->function)}};
        for (int64_t ns = reached_ns + MS(1) / 2; ns < plan->in_ns; ns += MS(1))
            sample_log_add(&log, (uint64_t)ns, SOURCE_PERF, MS(1), &stack, (struct sample_state){0});
        write_call(&tracer, plan);
        reached_ns = plan->out_ns;
    }
    close_process(rank, end_ns);
}

static void find_in_part(struct analyst *analyst, void *context)
{
    struct found_causes found = find_mpi_waits((struct cause_request){&profile, context, .analyst = analyst});
    if (analyst->index > 0)
        return;
    assert_int_equal(found.unmatched_receives, waits.unmatched_receives);
    for (int kind = 0; kind < MPI_WAIT_KIND_COUNT; kind++) {
        assert_int_equal(found.causes[kind].count, waits.causes[kind].count);
        for (size_t i = 0; i < found.causes[kind].count; i++) {
            const struct cause *a = &found.causes[kind].items[i], *b = &waits.causes[kind].items[i];
            assert_true(a->site == b->site && a->strand == b->strand && a->function == b->function &&
                        a->wait_ns == b->wait_ns);
        }
    }
    found_causes_free(&found);
}

/* Any number of analysts must find the same. */
static void analyse_ranks(int ranks, int64_t end_ns)
{
    create_experiment();
    for (int rank = 0; rank < ranks; rank++) {
        write_rank(rank, ranks, end_ns);
        plans[rank].count = 0;
    }
    load_experiment(&FILTER_ALL);
    AUTO_FREE struct user_place *places = find_user_places(&profile);
    waits = find_mpi_waits((struct cause_request){&profile, places});
    assert_true(waits.is_intact);
    for (unsigned count = 2; count <= RANKS + 1; count++)
        share_among_threads(count, find_in_part, places);
}

static void analyse(int64_t end_ns)
{
    analyse_ranks(RANKS, end_ns);
}

static void clean_up(void)
{
    found_causes_free(&waits);
    profile_free(&profile);
    remove_experiment();
}

/* Function 0 stands for any. */
static int64_t waited(enum mpi_wait_kind kind, uint32_t rank, uint32_t cause_rank, uint32_t function)
{
    AUTO_FREE char *name = format_text("app+0x%x", function);
    int64_t sum_ns = 0;
    ARRAY_EACH (cause, waits.causes[kind])
        if (profile.trace.sites.items[cause->site].strand == rank &&
            (cause_rank == ANYONE || cause->strand == cause_rank) &&
            (function == 0 || (cause->function != NO_INDEX &&
                               strcmp(profile.functions.items[cause->function].name, name) == 0)))
            sum_ns += cause->wait_ns;
    return sum_ns;
}

static void add_up_ends(const struct action *action, void *sum_ns)
{
    if (action->kind == ACTION_SEND || action->kind == ACTION_RECEIVE)
        *(int64_t *)sum_ns += action->time_ns;
    if (action->kind == ACTION_MESSAGE)
        *(int64_t *)sum_ns += action->message->send.time_ns + action->message->received_ns;
}

TEST(no_message_is_exported_whose_receive_was_cut_before_its_send)
{
    PLAN(0, Send, 30, 31, 1, SEND(1, 1, 0));
    PLAN(0, Send, 100, 101, 1, SEND(1, 2, 0));
    PLAN(1, Recv, 20, 20, 2, RECEIVE(0, 1, 0));
    plans[1].items[0].is_cut_short = true;
    PLAN(1, Recv, 90, 102, 2, RECEIVE(0, 2, 0));
    analyse(MS(200));
    for (int is_matched = 0; is_matched < 2; is_matched++) {
        struct actions actions;
        struct error error;
        text_array warnings = {0};
        int64_t sum_ns = 0;
        assert_true(actions_open(&actions, &profile, is_matched ? ACTIONS_MATCHED : 0, &error));
        actions_walk(&actions, add_up_ends, &sum_ns);
        assert_int_equal(sum_ns, MS(100 + 102));
        actions_close(&actions, &warnings);
        text_array_free(&warnings);
    }
    clean_up();
}

TEST(the_transfer_after_a_late_send_is_no_wait)
{
    PLAN(0, Send, 100, 130, 1, SEND(1, 1, 0));
    PLAN(1, Recv, 20, 131, 2, RECEIVE(0, 1, 0));
    analyse(MS(200));
    assert_int_equal(waited(LATE_SENDER, 1, 0, 1), MS(80));
    assert_int_equal(waited(LATE_SENDER, 1, ANYONE, 0), MS(80));
    assert_int_equal(waited(LATE_RECEIVER, 0, ANYONE, 0), 0);
    clean_up();
}

TEST(a_send_waits_only_if_it_lasts_until_the_receive_is_posted)
{
    PLAN(0, Send, 10, 11, 1, SEND(1, 1, 0));
    PLAN(0, Send, 20, 101, 1, SEND(1, 2, 0));
    PLAN(1, Recv, 15, 16, 3, RECEIVE(0, 1, 0));
    PLAN(1, Irecv, 100, 101, 2, {FACT_POST, .request = 7});
    PLAN(1, Wait, 5000, 5001, 3, RECEIVE(0, 2, 7));
    analyse(MS(6000));
    assert_int_equal(waited(LATE_RECEIVER, 0, 1, 2), MS(80));
    assert_int_equal(waited(LATE_RECEIVER, 0, ANYONE, 0), MS(80));
    assert_int_equal(waited(LATE_SENDER, 1, ANYONE, 0), 0);
    clean_up();
}

TEST(each_instant_of_a_waitall_is_charged_once)
{
    PLAN(0, Isend, 1, 2, 1, SEND(3, 1, 3));
    PLAN(0, Waitall, 10, 91, 1, RECEIVE(2, 1, 2), RECEIVE(1, 1, 1), {FACT_FINISH, .request = 3});
    PLAN(1, Send, 30, 31, 1, SEND(0, 1, 0));
    PLAN(2, Send, 60, 61, 2, SEND(0, 1, 0));
    PLAN(3, Recv, 90, 92, 3, RECEIVE(0, 1, 0));
    analyse(MS(100));
    assert_int_equal(waited(LATE_SENDER, 0, 2, 2), MS(50));
    assert_int_equal(waited(LATE_SENDER, 0, ANYONE, 0), MS(50));
    assert_int_equal(waited(LATE_RECEIVER, 0, 3, 3), MS(30));
    clean_up();
}

TEST(a_probe_takes_the_wait_from_its_receive)
{
    PLAN(0, Send, 50, 51, 1, SEND(1, 1, 0));
    PLAN(1, Probe, 10, 52, 2, {FACT_PROBE, channel(CHANNEL_RECEIVES, 0, 0), 1});
    PLAN(1, Recv, 53, 54, 2, RECEIVE(0, 1, 0));
    analyse(MS(100));
    assert_int_equal(waited(LATE_SENDER, 1, 0, 1), MS(40));
    assert_int_equal(waits.unmatched_receives, 0);
    clean_up();
}

TEST(work_between_runs_of_polls_is_no_wait)
{
    struct told wildcard = {FACT_AWAIT, .number = channel(CHANNEL_RECEIVES, 3, 0)};
    PLAN(0, Send, 90, 91, 1, SEND(1, 1, 0));
    PLAN(1, Test, 10, 30, 2, wildcard);
    PLAN(1, Test, 45, 92, 2, wildcard, RECEIVE(0, 1, 0));
    PLAN(2, Test, 10, 30, 2, {FACT_AWAIT, .number = channel(CHANNEL_RECEIVES, 0, 0)});
    analyse(MS(100));
    assert_int_equal(waited(LATE_SENDER, 1, 0, 1), MS(65));
    assert_int_equal(waited(LATE_SENDER, 1, ANYONE, 0), MS(65));
    assert_int_equal(waited(LATE_SENDER, 2, 0, 1), MS(20));
    clean_up();
}

TEST(a_broadcast_waits_for_its_source_and_a_barrier_for_the_last)
{
    PLAN(0, Bcast, 50, 51, 1, {FACT_LEAD, MEETINGS, 1});
    PLAN(1, Bcast, 10, 54, 2, {FACT_MEET, MEETINGS, 1});
    PLAN(2, Bcast, 53, 55, 2, {FACT_MEET, MEETINGS, 1});
    PLAN(3, Bcast, 80, 81, 3, {FACT_MEET, MEETINGS, 1});
    for (int rank = 0; rank < RANKS; rank++)
        PLAN(rank, Barrier, rank == 2 ? 150 : 100, 151, 3, {FACT_MEET, MEETINGS, 2});
    analyse(MS(200));
    assert_int_equal(waited(LATE_MEMBER, 1, 0, 1), MS(40));
    assert_int_equal(waited(LATE_MEMBER, 2, ANYONE, 0), 0);
    for (uint32_t rank = 0; rank < RANKS; rank++)
        assert_int_equal(waited(LATE_MEMBER, rank, 2, 3), rank == 2 ? 0 : MS(50));
    clean_up();
}

/* Every other meeting is left by rank 0 before its last member comes, so that rank waits for the one before.
 */
TEST(a_meeting_of_many_waits_for_the_last_that_came_in_time)
{
    const int meetings = 2100;
    int64_t expected_ns[MANY_RANKS][MANY_RANKS] = {0};
    for (int meeting = 0; meeting < meetings; meeting++) {
        int last = 1 + (int)random_below(MANY_RANKS - 1), before_last = 1 + last % (MANY_RANKS - 1);
        int64_t start_ms = 10 * (int64_t)meeting;
        for (int rank = 0; rank < MANY_RANKS; rank++) {
            bool leaves_early = rank == 0 && meeting % 2;
            int in_ms = rank == last ? 8 : rank == before_last ? 4 : 1;
            PLAN(rank, Reduce, start_ms + in_ms, start_ms + (leaves_early ? 5 : 9), 1,
                 {FACT_MEET, MEETINGS, (uint64_t)meeting + 1});
            expected_ns[rank][leaves_early ? before_last : last] += MS((leaves_early ? 4 : 8) - in_ms);
        }
    }
    analyse_ranks(MANY_RANKS, MS(10) * meetings);
    for (uint32_t pair = 0; pair < MANY_RANKS * MANY_RANKS; pair++)
        assert_int_equal(waited(LATE_MEMBER, pair / MANY_RANKS, pair % MANY_RANKS, 0),
                         expected_ns[pair / MANY_RANKS][pair % MANY_RANKS]);
    clean_up();
}

struct simulation {
    int64_t now_ms[RANKS];
    uint64_t numbers[RANKS][RANKS][TAGS];
    uint64_t meetings;
    int64_t expected_ns[MPI_WAIT_KIND_COUNT][RANKS][RANKS];
    uint64_t lost_sends;
};

static void simulate_message(struct simulation *run, bool may_lose)
{
    int from = (int)random_below(RANKS);
    int to = (from + 1 + (int)random_below(RANKS - 1)) % RANKS;
    int tag = (int)random_below(TAGS);
    uint64_t number = ++run->numbers[from][to][tag];
    int64_t sent = run->now_ms[from] + 1 + (int64_t)random_below(9);
    int64_t posted = run->now_ms[to] + 1 + (int64_t)random_below(9);
    bool is_eager = random_below(2);
    run->now_ms[to] = later(sent, posted) + 1;
    run->now_ms[from] = is_eager ? sent + 1 : run->now_ms[to];
    PLAN(from, Send, sent, run->now_ms[from], 1, {FACT_SEND, channel(CHANNEL_SENDS, to, tag), number});
    PLAN(to, Recv, posted, run->now_ms[to], 2, {FACT_RECEIVE, channel(CHANNEL_RECEIVES, from, tag), number});
    if (may_lose && random_below(10) == 0) {
        plans[from].items[plans[from].count - 1].is_lost = true;
        run->lost_sends++;
        return;
    }
    run->expected_ns[LATE_SENDER][to][from] += MS(later(0, sent - posted));
    run->expected_ns[LATE_RECEIVER][from][to] += is_eager ? 0 : MS(later(0, posted - sent));
}

static void simulate_barrier(struct simulation *run)
{
    int last = (int)random_below(RANKS);
    int64_t last_ms = 0;
    for (int rank = 0; rank < RANKS; rank++)
        last_ms = later(last_ms, ++run->now_ms[rank] + 1);
    run->meetings++;
    for (int rank = 0; rank < RANKS; rank++) {
        int64_t in_ms = rank == last ? last_ms : run->now_ms[rank];
        PLAN(rank, Barrier, in_ms, last_ms + 1, 3, {FACT_MEET, MEETINGS, run->meetings});
        run->expected_ns[LATE_MEMBER][rank][last] += MS(last_ms - in_ms);
        run->now_ms[rank] = last_ms + 1;
    }
}

/* Long enough for lists of several pieces. A send that is missing must not shift the later ones. */
TEST(random_programs_give_their_own_waits)
{
    for (int round = 0; round < 6; round++) {
        struct simulation run = {0};
        for (int step = 0; step < 4000; step++)
            if (random_below(8) == 0)
                simulate_barrier(&run);
            else
                simulate_message(&run, round % 2);
        simulate_barrier(&run);
        analyse(MS(run.now_ms[0] + 1));
        for (int kind = 0; kind < MPI_WAIT_KIND_COUNT; kind++)
            for (uint32_t pair = 0; pair < RANKS * RANKS; pair++)
                assert_int_equal(waited(kind, pair / RANKS, pair % RANKS, 0),
                                 run.expected_ns[kind][pair / RANKS][pair % RANKS]);
        assert_int_equal(waits.unmatched_receives, run.lost_sends);
        clean_up();
    }
}

static void count_item(void *item, void *count)
{
    (void)item;
    ++*(size_t *)count;
}

TEST(queues_keep_their_order_through_removals)
{
    enum { ITEMS = 3000, KEYS = 700 };
    static struct queued items[ITEMS];
    static bool is_in[ITEMS];
    struct queues queues = {0};
    size_t left = ITEMS;
    for (size_t i = 0; i < ITEMS; i++) {
        queues_append(&queues, &items[i], i % KEYS, 5);
        is_in[i] = true;
        size_t victim = random_below(2 * i + 1);
        if (victim <= i && is_in[victim]) {
            queues_remove(&queues, &items[victim]);
            is_in[victim] = false;
            left--;
        }
    }
    for (size_t key = 0; key < KEYS; key++) {
        const struct queued *item = queues_first(&queues, key, 5);
        for (size_t i = key; i < ITEMS; i += KEYS)
            if (is_in[i]) {
                assert_ptr_equal(item, &items[i]);
                item = items[i].behind;
            }
        assert_null(item);
    }
    size_t drained = 0;
    queues_drain(&queues, count_item, &drained);
    assert_int_equal(drained, left);
}

RUN_TESTS(cmocka_unit_test(the_transfer_after_a_late_send_is_no_wait),
          cmocka_unit_test(a_send_waits_only_if_it_lasts_until_the_receive_is_posted),
          cmocka_unit_test(no_message_is_exported_whose_receive_was_cut_before_its_send),
          cmocka_unit_test(each_instant_of_a_waitall_is_charged_once),
          cmocka_unit_test(a_probe_takes_the_wait_from_its_receive),
          cmocka_unit_test(work_between_runs_of_polls_is_no_wait),
          cmocka_unit_test(a_broadcast_waits_for_its_source_and_a_barrier_for_the_last),
          cmocka_unit_test(a_meeting_of_many_waits_for_the_last_that_came_in_time),
          cmocka_unit_test(random_programs_give_their_own_waits),
          cmocka_unit_test(queues_keep_their_order_through_removals))
