/* The findings and efficiencies of simulated programs are exact. */
#include <math.h>

#include "simulation.h"
#include "verdict/efficiency.h"
#include "verdict/findings.h"

#define ANY 0

/* The run has this flaw and no other. */
static void require_flaw(enum finding_kind kind, uint32_t place, uint32_t cause, int64_t gain_ns)
{
    record_simulation();
    struct findings findings = find_findings(&course);
    const struct finding *first = findings.list.items;
    assert_int_equal(findings.flaw_count, 1);
    assert_string_equal(finding_kind_name(first->kind), finding_kind_name(kind));
    assert_int_equal(first->place.frame->function, function_named(place));
    assert_true(cause == ANY || first->cause_function == function_named(cause));
    assert_int_equal(first->gain_ns, gain_ns);
    findings_free(&findings);
    end_simulation();
}

TEST(the_cause_is_what_the_late_thread_had_in_excess)
{
    begin_simulation(0);
    for (int step = 0; step < 3; step++) {
        fork_team(0, 3, 0);
        WORK(THREAD(0, 1), 1, 60);
        for (int thread = 0; thread < 3; thread++)
            WORK(THREAD(0, thread), 2, 80);
        join_team(0, 3, US(4));
    }
    require_flaw(FINDING_IMBALANCE, AT_REGION, 1, MS(120));
}

TEST(a_serial_section_is_shared_among_the_team)
{
    begin_simulation(0);
    WORK(0, 1, 90);
    fork_team(0, 3, 0);
    for (int thread = 0; thread < 3; thread++)
        WORK(THREAD(0, thread), 2, 100);
    join_team(0, 3, US(4));
    require_flaw(FINDING_SERIAL, 1, 1, MS(60));
}

TEST(a_single_construct_is_serial)
{
    begin_simulation(0);
    fork_team(0, 2, 0);
    WORK(THREAD(0, 1), 1, 100);
    team_barrier(0, 2, CALL_OMP_BARRIER, US(4));
    WORK(0, 2, 100);
    WORK(THREAD(0, 1), 2, 100);
    join_team(0, 2, US(4));
    require_flaw(FINDING_SERIAL, AT_BARRIER, 1, MS(50));
}

TEST(threads_that_are_joined_in_a_row_can_be_balanced)
{
    begin_simulation(0);
    for (int thread = 1; thread < 3; thread++) {
        create_thread(0, THREAD(0, thread));
        WORK(THREAD(0, thread), 1, thread == 1 ? 400 : 8);
    }
    join_thread(0, THREAD(0, 1), US(4));
    join_thread(0, THREAD(0, 2), US(4));
    require_flaw(FINDING_IMBALANCE, AT_JOIN, 1, MS(196) + US(8));
}

TEST(a_sample_does_not_make_a_sleeper_a_worker)
{
    for (int64_t period_ns = MS(2); period_ns <= MS(100); period_ns *= 2) {
        begin_simulation(0);
        create_thread(0, THREAD(0, 1));
        sample_by_chance(THREAD(0, 1), 2, period_ns);
        block(THREAD(0, 1), CALL_SLEEP, MS(50));
        WORK(0, 1, 500);
        join_thread(0, THREAD(0, 1), US(4));
        record_simulation();
        struct findings findings = find_findings(&course);
        assert_int_equal(findings.flaw_count, 0);
        findings_free(&findings);
        end_simulation();
    }
}

/* The first holder then waits at the region's end, for the same reason. */
TEST(a_lock_is_one_finding_with_the_imbalance_that_it_makes)
{
    begin_simulation(0);
    fork_team(0, 2, 0);
    WORK(0, 1, 100);
    hand_over(0, THREAD(0, 1), CALL_CRITICAL, US(4));
    WORK(THREAD(0, 1), 1, 100);
    join_team(0, 2, US(4));
    require_flaw(FINDING_LOCK, AT_LOCK, 1, MS(100) + US(4));
}

TEST(a_chain_of_waits_is_one_finding_with_its_first_cause)
{
    begin_simulation(4);
    WORK(0, 1, 400);
    for (int rank = 1; rank < 4; rank++) {
        WORK(rank, 2, 40);
        pass_message(rank - 1, rank, false, 0);
    }
    meet(CALL_MPI_Allreduce, 0, 0);
    require_flaw(FINDING_LATE_SENDER, AT_RECEIVE, 1, MS(270));
}

TEST(a_late_message_between_equal_ranks_is_mended_by_its_order)
{
    for (int is_large = 0; is_large < 2; is_large++) {
        begin_simulation(2);
        WORK(is_large, 1, 100);
        pass_message(0, 1, is_large, US(4));
        WORK(!is_large, 2, 100);
        meet(CALL_MPI_Allreduce, 0, US(4));
        require_flaw(is_large ? FINDING_LATE_RECEIVER : FINDING_LATE_SENDER, is_large ? AT_SEND : AT_RECEIVE,
                     1, MS(100));
    }
}

TEST(a_single_construct_is_serial_whichever_member_gets_it)
{
    begin_simulation(0);
    fork_team(0, 2, 0);
    for (int step = 0; step < 8; step++) {
        work_ns(THREAD(0, step % 2), 1, MS(20) + US(4));
        work_ns(THREAD(0, 1 - step % 2), 2, US(4));
        team_barrier(0, 2, CALL_OMP_BARRIER, US(4));
    }
    join_team(0, 2, US(4));
    require_flaw(FINDING_SERIAL, AT_BARRIER, 1, MS(80));
}

TEST(a_thread_that_only_joins_adds_no_finding_to_its_workers_barrier)
{
    const int heavy = THREAD(0, 1);
    const int light = THREAD(0, 2);
    begin_simulation(0);
    create_thread(0, heavy);
    create_thread(0, light);
    for (int step = 0; step < 4; step++) {
        WORK(heavy, 1, 80);
        WORK(light, 2, 20);
        int64_t last_ns = later(enter(heavy, CALL_THREAD_BARRIER, AT_BARRIER, 1),
                                enter(light, CALL_THREAD_BARRIER, AT_BARRIER, 1));
        leave(heavy, last_ns, US(4));
        leave(light, last_ns, US(4));
    }
    join_thread(0, light, US(4));
    join_thread(0, heavy, US(4));
    require_flaw(FINDING_IMBALANCE, AT_BARRIER, 1, MS(120));
}

/* The work of each rank's two threads, in milliseconds. */
static void run_hybrid(const int loads[2][2])
{
    begin_simulation(2);
    for (int rank = 0; rank < 2; rank++) {
        fork_team(rank, 2, 0);
        for (int thread = 0; thread < 2; thread++)
            WORK(THREAD(rank, thread), 1, loads[rank][thread]);
        join_team(rank, 2, US(4));
    }
    meet(CALL_MPI_Allreduce, 0, US(4));
}

TEST(an_uneven_team_that_holds_up_other_ranks_is_one_finding)
{
    run_hybrid((const int[2][2]){{200, 40}, {120, 120}});
    require_flaw(FINDING_IMBALANCE, AT_REGION, 1, MS(80));
}

TEST(uneven_teams_and_uneven_ranks_are_two_findings)
{
    run_hybrid((const int[2][2]){{200, 80}, {100, 40}});
    record_simulation();
    struct findings findings = find_findings(&course);
    assert_int_equal(findings.flaw_count, 2);
    assert_int_equal(findings.list.items[0].place.frame->function, function_named(AT_REGION));
    assert_int_equal(findings.list.items[0].gain_ns, MS(60));
    assert_int_equal(findings.list.items[1].place.frame->function, function_named(AT_MEETING));
    assert_int_equal(findings.list.items[1].gain_ns, MS(50));
    findings_free(&findings);
    end_simulation();
}

TEST(small_messages_save_their_transfers)
{
    begin_simulation(2);
    for (int i = 0; i < 2000; i++)
        pass_message(i % 2, 1 - i % 2, false, US(20));
    WORK(0, 1, 40);
    WORK(1, 1, 40);
    require_flaw(FINDING_SMALL_MESSAGES, AT_RECEIVE, ANY, MS(40));
}

TEST(frequent_polls_save_their_own_time_and_not_the_work_between_them)
{
    begin_simulation(2);
    for (int i = 0; i < 1000; i++) {
        poll_while_working(0, 1, US(16), US(48));
        work_ns(0, 2, US(32));
    }
    require_flaw(FINDING_SMALL_MESSAGES, AT_OTHER, ANY, MS(48));
}

TEST(small_regions_save_their_forks_and_joins)
{
    begin_simulation(0);
    for (int i = 0; i < 3000; i++) {
        fork_team(0, 2, US(8));
        work_ns(0, 1, US(4));
        work_ns(THREAD(0, 1), 1, US(4));
        join_team(0, 2, US(12));
    }
    require_flaw(FINDING_FINE_GRAIN, AT_REGION, ANY, MS(60));
}

TEST(output_that_others_wait_for_is_no_imbalance)
{
    begin_simulation(2);
    block(0, CALL_WRITE, MS(70));
    WORK(0, 1, 100);
    WORK(1, 1, 100);
    meet(CALL_MPI_Allreduce, 0, US(4));
    require_flaw(FINDING_IO, AT_OTHER, ANY, MS(70));
}

TEST(a_thread_that_lost_its_core_is_no_flaw_and_leaves_a_hot_spot)
{
    begin_simulation(0);
    fork_team(0, 2, 0);
    actors[0].now_ns += MS(100);
    WORK(0, 1, 200);
    WORK(THREAD(0, 1), 1, 200);
    join_team(0, 2, US(4));
    record_simulation();
    struct findings findings = find_findings(&course);
    assert_int_equal(findings.flaw_count, 0);
    assert_int_equal(findings.list.count, 1);
    assert_int_equal(findings.list.items->cause_function, function_named(1));
    assert_int_equal(findings.list.items->gain_ns, MS(30));
    findings_free(&findings);
    end_simulation();
}

static void require_metrics(const double *values, double mean, double most, double ideal, double wall)
{
    const double expected[METRIC_COUNT] = {mean / wall, mean / most, most / wall, most / ideal, ideal / wall};
    for (int metric = 0; metric < METRIC_COUNT; metric++)
        assert_float_equal(values[metric], expected[metric], 1e-6);
}

TEST(efficiencies_follow_their_formulas_without_the_start_of_mpi)
{
    begin_simulation(2);
    for (int rank = 0; rank < 2; rank++) {
        block(rank, CALL_MPI_Init, MS(300));
        if (rank == 1) {
            pass_message(0, 1, false, MS(20));
            WORK(rank, 2, 10);
        }
        fork_team(rank, 2, 0);
        WORK(rank, 1, rank ? 50 : 120);
        WORK(THREAD(rank, 1), 1, rank ? 50 : 40);
        join_team(rank, 2, 0);
    }
    meet(CALL_MPI_Finalize, 0, US(4));
    record_simulation();
    struct efficiency efficiency = measure_efficiency(&profile, &course);
    assert_int_equal(efficiency.workers, 4);
    require_metrics(efficiency.values[LEVEL_WHOLE], 67.5, 120, 180, 200);
    require_metrics(efficiency.values[LEVEL_MPI], 90, 120, 180, 200);
    require_metrics(efficiency.values[LEVEL_OPENMP], 67.5, 90, 90, 90);
    double shares[TIME_PART_COUNT];
    assert_true(split_time(&profile, shares));
    const double expected_ms[TIME_PART_COUNT] = {270, 140, 80, 0, 0, 310};
    for (int part = 0; part < TIME_PART_COUNT; part++)
        assert_true(fabs(shares[part] - expected_ms[part] / 800) < 1e-9);
    end_simulation();
}

RUN_TESTS(cmocka_unit_test(the_cause_is_what_the_late_thread_had_in_excess),
          cmocka_unit_test(a_serial_section_is_shared_among_the_team),
          cmocka_unit_test(a_single_construct_is_serial),
          cmocka_unit_test(threads_that_are_joined_in_a_row_can_be_balanced),
          cmocka_unit_test(a_sample_does_not_make_a_sleeper_a_worker),
          cmocka_unit_test(a_lock_is_one_finding_with_the_imbalance_that_it_makes),
          cmocka_unit_test(a_chain_of_waits_is_one_finding_with_its_first_cause),
          cmocka_unit_test(a_late_message_between_equal_ranks_is_mended_by_its_order),
          cmocka_unit_test(a_single_construct_is_serial_whichever_member_gets_it),
          cmocka_unit_test(a_thread_that_only_joins_adds_no_finding_to_its_workers_barrier),
          cmocka_unit_test(an_uneven_team_that_holds_up_other_ranks_is_one_finding),
          cmocka_unit_test(uneven_teams_and_uneven_ranks_are_two_findings),
          cmocka_unit_test(small_messages_save_their_transfers),
          cmocka_unit_test(frequent_polls_save_their_own_time_and_not_the_work_between_them),
          cmocka_unit_test(small_regions_save_their_forks_and_joins),
          cmocka_unit_test(output_that_others_wait_for_is_no_imbalance),
          cmocka_unit_test(a_thread_that_lost_its_core_is_no_flaw_and_leaves_a_hot_spot),
          cmocka_unit_test(efficiencies_follow_their_formulas_without_the_start_of_mpi))
