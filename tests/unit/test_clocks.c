/* Made-up runs on clocks whose truth is known. */
#include <math.h>

#include "clocks/evidence.h"
#include "unit.h"

#define US 1000L
#define MS 1000000L
#define SECOND 1000000000L
#define PPM 1e-6

struct true_clock {
    int64_t offset_ns;
    double drift;
    double later_drift; /* from `change_ns` on */
    int64_t change_ns;
};

enum traffic { CHAIN, RING, ONE_WAY, ANY_PAIR, BARRIERS, SKEWED_BARRIERS, SILENCE };

struct run {
    size_t count;
    enum traffic traffic;
    int64_t length_ns;
    int64_t steps;
    int64_t latency_ns;
    bool has_init_and_finalize;
    int64_t early_finalize_ns; /* by which clock 0 leaves before the others enter */
    bool has_false_match;
    struct true_clock *clocks;
    struct alignment alignment;
    uint64_t seed, draws;
    struct evidence *evidence; /* NULL while the result is judged */
    int passes;
    uint64_t backward;
};

static int64_t draw(struct run *run, int64_t limit)
{
    return (int64_t)(hash_mix(hash_mix(run->seed, ++run->draws), 0) % (uint64_t)later(1, limit));
}

static int64_t reading(const struct run *run, uint32_t index, int64_t true_ns)
{
    const struct true_clock *clock = &run->clocks[index];
    return true_ns + clock->offset_ns +
           llround(clock->drift * (double)earlier(true_ns, clock->change_ns) +
                   clock->later_drift * (double)later(0, true_ns - clock->change_ns));
}

static int64_t aligned(const struct run *run, uint32_t clock, int64_t true_ns)
{
    return corrected(&run->alignment.clocks[clock].correction, reading(run, clock, true_ns));
}

static int64_t delay(struct run *run)
{
    return run->latency_ns + draw(run, run->latency_ns) + (draw(run, 4) ? 0 : draw(run, MS));
}

static void send(struct run *run, uint32_t from, uint32_t to, int64_t sent_ns, int64_t took_ns)
{
    if (run->evidence)
        evidence_add_message(run->evidence, (struct bound){from, to, reading(run, from, sent_ns),
                                                           reading(run, to, sent_ns + took_ns)});
    else
        run->backward += aligned(run, to, sent_ns + took_ns) < aligned(run, from, sent_ns);
}

/* The last clock's member comes last, and the others up to `wait_ns` before, but at least `least_ns`. */
static void meet(struct run *run, int64_t true_ns, int64_t least_ns, int64_t wait_ns, bool is_presumed)
{
    AUTO_FREE struct attendance *members = allocate(run->count, sizeof *members);
    int64_t last_entry_ns = INT64_MIN;
    int64_t first_exit_ns = INT64_MAX;
    for (uint32_t i = 0; i < run->count; i++) {
        int64_t early_ns = is_presumed && i == 0 && true_ns > 0 ? run->early_finalize_ns : 0;
        int64_t entry_ns = true_ns - early_ns - draw(run, wait_ns) - (i + 1 < run->count ? least_ns : 0);
        int64_t exit_ns = true_ns - early_ns + delay(run);
        members[i] = (struct attendance){i, reading(run, i, entry_ns), reading(run, i, exit_ns)};
        last_entry_ns = run->evidence ? 0 : later(last_entry_ns, aligned(run, i, entry_ns));
        first_exit_ns = run->evidence ? 0 : earlier(first_exit_ns, aligned(run, i, exit_ns));
    }
    if (run->evidence)
        evidence_add_meeting(run->evidence, members, run->count, is_presumed);
    run->backward += !is_presumed && first_exit_ns < last_entry_ns;
}

static void take_step(struct run *run, int64_t true_ns)
{
    uint32_t count = (uint32_t)run->count;
    if (run->traffic == BARRIERS || run->traffic == SKEWED_BARRIERS)
        meet(run, true_ns, run->traffic == BARRIERS ? 0 : 100 * MS, 100 * US, false);
    for (uint32_t i = 0; i < count && run->traffic <= ANY_PAIR; i++) {
        uint32_t to = (i + 1 + (run->traffic == ANY_PAIR ? (uint32_t)draw(run, count - 1) : 0)) % count;
        int64_t sent_ns = true_ns + draw(run, 100 * US);
        if (i + 1 < count || run->traffic == RING || run->traffic == ANY_PAIR)
            send(run, i, to, sent_ns, delay(run));
        if (i + 1 < count && run->traffic == CHAIN)
            send(run, to, i, sent_ns, delay(run));
    }
}

static void play(struct evidence *evidence, void *context)
{
    struct run *run = context;
    run->evidence = evidence;
    run->passes += evidence != NULL;
    run->draws = 0;
    if (run->has_init_and_finalize)
        meet(run, 0, 0, 200 * MS, true);
    for (int64_t step = 1; step < run->steps; step++)
        take_step(run, run->length_ns / run->steps * step);
    if (run->has_false_match)
        send(run, 0, 1, run->length_ns / 2, -SECOND);
    if (run->has_init_and_finalize)
        meet(run, run->length_ns + run->early_finalize_ns / 2, 0, 5 * MS, true);
}

static double any_drift(double most)
{
    return most * ((double)random_below(2001) / 1000 - 1);
}

static void align(struct run *run, int64_t most_offset_ns, double most_drift, bool drifts_change)
{
    run->seed = random_below(UINT32_MAX);
    run->clocks = allocate(run->count, sizeof *run->clocks);
    for (size_t i = 1; i < run->count; i++) {
        double drift = any_drift(most_drift);
        run->clocks[i] = (struct true_clock){llround(any_drift((double)most_offset_ns)), drift,
                                             drifts_change ? any_drift(most_drift) : drift,
                                             (int64_t)random_below((uint64_t)run->length_ns)};
    }
    struct interval span = {-most_offset_ns - SECOND, run->length_ns + most_offset_ns + 10 * SECOND};
    run->alignment = align_clocks(run->count, span, play, run);
    play(NULL, run);
}

static int64_t true_error_ns(const struct run *run, uint32_t clock)
{
    int64_t error_ns = 0;
    for (int64_t step = 1; step < run->steps; step += 1 + run->steps / 500) {
        int64_t true_ns = run->length_ns / run->steps * step;
        error_ns = later(error_ns, llabs(aligned(run, clock, true_ns) - true_ns));
    }
    return error_ns;
}

static void finish(struct run *run)
{
    for (size_t i = 0; i < run->count; i++) {
        const knot_array *knots = &run->alignment.clocks[i].correction;
        for (const struct knot *knot = knots->items + 1; knot < knots->items + knots->count; knot++)
            assert_true(knot->time_ns + knot->added_ns >= knot[-1].time_ns + knot[-1].added_ns);
    }
    alignment_free(&run->alignment);
    free(run->clocks);
}

/* Nothing goes backwards, and the stated error covers the true one without being useless. */
static void assert_aligned(struct run *run, int64_t most_true_ns, int64_t most_stated_ns)
{
    assert_int_equal(run->backward, 0);
    assert_int_equal(run->alignment.backward_messages, 0);
    for (uint32_t i = 1; i < run->count; i++) {
        assert_int_equal(run->alignment.clocks[i].root, 0);
        assert_in_range(true_error_ns(run, i), 0, most_true_ns);
        assert_in_range(run->alignment.clocks[i].error_ns, true_error_ns(run, i), most_stated_ns);
    }
    finish(run);
}

TEST(offsets_and_drifts_take_one_pass)
{
    for (int i = 0; i < 8; i++) {
        struct run run = {2, CHAIN, (i % 2 ? 3600 : 2) * SECOND, 20000, 2 * US};
        align(&run, 5 * SECOND, 200 * PPM, false);
        assert_int_equal(run.passes, 1);
        assert_aligned(&run, US, 10 * US);
    }
}

TEST(a_drift_that_changes)
{
    for (int i = 0; i < 6; i++) {
        struct run run = {2 + (size_t)i / 2, CHAIN, 600 * SECOND, 20000, 2 * US, true};
        align(&run, 20 * MS, 200 * PPM, true);
        assert_aligned(&run, 50 * US, MS);
    }
}

TEST(a_chain_of_a_thousand_hosts)
{
    struct run run = {1000, CHAIN, 60 * SECOND, 200, 2 * US};
    align(&run, 20 * MS, 200 * PPM, false);
    assert_aligned(&run, 100 * US, 10 * MS);
}

TEST(a_ring_bounds_both_sides)
{
    for (int i = 0; i < 6; i++) {
        struct run run = {3 + (size_t)i, RING, 50 * SECOND, 5000, 5 * US, i % 3 > 0};
        align(&run, 20 * MS, 200 * PPM, i > 3);
        assert_aligned(&run, 200 * US, MS);
    }
}

TEST(traffic_between_all_pairs)
{
    for (int i = 0; i < 2; i++) {
        struct run run = {i ? 8 : 100, ANY_PAIR, 50 * SECOND, 2500, 5 * US, true};
        align(&run, 20 * MS, 200 * PPM, i);
        assert_aligned(&run, 500 * US, 5 * MS);
    }
}

TEST(barriers_alone)
{
    for (int i = 0; i < 4; i++) {
        struct run run = {i % 2 ? 20 : 2, BARRIERS, 100 * SECOND, 2000, 5 * US, true};
        align(&run, 20 * MS, 200 * PPM, i > 1);
        assert_aligned(&run, 200 * US, MS);
    }
}

TEST(a_member_that_is_always_last_leaves_with_the_others)
{
    for (int i = 0; i < 4; i++) {
        struct run run = {2 + (size_t)i, SKEWED_BARRIERS, 300 * SECOND, 1000, 5 * US};
        align(&run, 20 * MS, 200 * PPM, false);
        assert_aligned(&run, MS, 110 * MS);
    }
}

TEST(one_way_traffic_goes_forwards_with_an_unknown_error)
{
    for (int i = 0; i < 6; i++) {
        struct run run = {3, ONE_WAY, 100 * SECOND, 5000, 5 * US};
        align(&run, SECOND, 200 * PPM, i % 2);
        assert_int_equal(run.backward, 0);
        assert_int_equal(run.alignment.clocks[2].error_ns, UNKNOWN_ERROR);
        finish(&run);
    }
}

TEST(init_and_finalize_bound_one_way_traffic)
{
    for (int i = 0; i < 4; i++) {
        struct run run = {2, ONE_WAY, 100 * SECOND, 5000, 5 * US, true};
        align(&run, 5 * MS, 200 * PPM, false);
        assert_aligned(&run, 30 * MS, 200 * MS);
    }
}

TEST(right_clocks_stay_between_loose_bounds)
{
    struct run run = {2, ONE_WAY, 10 * SECOND, 100, 100 * US, true};
    align(&run, 0, 0, false);
    assert_aligned(&run, 0, 200 * MS);
}

TEST(a_finalize_that_holds_nobody_back_is_passed_over)
{
    struct run run = {3, CHAIN, 10 * SECOND, 5000, 5 * US, true, SECOND};
    align(&run, 20 * MS, 200 * PPM, false);
    assert_aligned(&run, 5 * US, 50 * US);
}

TEST(a_false_match_is_counted_and_makes_the_error_unknown)
{
    struct run run = {2, CHAIN, 10 * SECOND, 5000, 5 * US, .has_false_match = true};
    align(&run, 20 * MS, 200 * PPM, false);
    assert_int_equal(run.alignment.backward_messages, run.backward);
    assert_int_equal(run.backward, 1);
    assert_int_equal(run.alignment.clocks[1].error_ns, UNKNOWN_ERROR);
    assert_in_range(true_error_ns(&run, 1), 0, 50 * US);
    finish(&run);
}

TEST(silent_clocks_are_left_alone)
{
    struct run run = {3, SILENCE, SECOND, 10, US};
    align(&run, SECOND, 0, false);
    for (uint32_t i = 0; i < run.count; i++) {
        assert_int_equal(run.alignment.clocks[i].root, i);
        assert_int_equal(correction_at(&run.alignment.clocks[i].correction, MS), 0);
    }
    finish(&run);
}

TEST(the_kept_bounds_do_not_follow_the_length_of_the_run)
{
    struct bound_store store = {{0, 1000 * SECOND}};
    bound_array kept = {0};
    for (int64_t sent_ns = 1; sent_ns < store.span.to_ns; sent_ns += MS)
        bound_store_add(&store, (struct bound){0, 1, sent_ns, sent_ns + (int64_t)random_below(MS)});
    bound_store_drain(&store, &kept);
    assert_in_range(kept.count, 1000, 20000);
    free(kept.items);
}

RUN_TESTS(cmocka_unit_test(offsets_and_drifts_take_one_pass), cmocka_unit_test(a_drift_that_changes),
          cmocka_unit_test(a_chain_of_a_thousand_hosts), cmocka_unit_test(a_ring_bounds_both_sides),
          cmocka_unit_test(traffic_between_all_pairs), cmocka_unit_test(barriers_alone),
          cmocka_unit_test(a_member_that_is_always_last_leaves_with_the_others),
          cmocka_unit_test(one_way_traffic_goes_forwards_with_an_unknown_error),
          cmocka_unit_test(init_and_finalize_bound_one_way_traffic),
          cmocka_unit_test(right_clocks_stay_between_loose_bounds),
          cmocka_unit_test(a_finalize_that_holds_nobody_back_is_passed_over),
          cmocka_unit_test(a_false_match_is_counted_and_makes_the_error_unknown),
          cmocka_unit_test(silent_clocks_are_left_alone),
          cmocka_unit_test(the_kept_bounds_do_not_follow_the_length_of_the_run))
