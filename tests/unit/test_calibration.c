#include "format/units.h"
#include "model/calibration.h"
#include "runtime/sample/ticks.h"
#include "unit.h"

#define TICK_MS 4

struct times_ms {
    double cpu, ticks, user, kernel, timer;
};

static struct calibration calibration_of(struct times_ms times, uint32_t flags)
{
    struct thread_record thread = {.cpu_end_ns = (uint64_t)(times.cpu * NS_PER_MS),
                                   .tick_end_ns = (uint64_t)(times.ticks * NS_PER_MS),
                                   .weight_ns = {(uint64_t)(times.user * NS_PER_MS),
                                                 (uint64_t)(times.timer * NS_PER_MS),
                                                 (uint64_t)(times.kernel * NS_PER_MS)},
                                   .flags = flags};
    return calibrate(&thread, TICK_MS * NS_PER_MS, 500);
}

static void assert_split(struct times_ms times, double user_ms, double kernel_ms)
{
    struct calibration calibration = calibration_of(times, THREAD_USED_PERF);
    assert_float_equal((times.user * calibration.scale[SOURCE_PERF]), user_ms, 0.1);
    assert_float_equal((times.kernel * calibration.scale[SOURCE_KERNEL]), kernel_ms, 0.1);
}

TEST(clocks_that_agree_are_left_alone)
{
    assert_split((struct times_ms){1000, 1000, 700, 300}, 700, 300);
}

TEST(a_short_thread_keeps_its_weights)
{
    assert_split((struct times_ms){0.1, 4, 2, 4}, 2, 4);
}

TEST(stolen_time_comes_off_evenly)
{
    assert_split((struct times_ms){1000, 1000, 1000, 50}, 1000 / 1.05, 50 / 1.05);
    assert_split((struct times_ms){1000, 1000, 1700, 0}, 1000, 0);
}

TEST(ticks_in_step_with_a_loop_are_overruled)
{
    assert_split((struct times_ms){1000, 1000, 500, 1000}, 500 / 1.08, 580 / 1.08);
}

TEST(time_without_samples_stays_a_gap)
{
    assert_split((struct times_ms){2000, 2000, 600, 400}, 600, 400 * 1.3);
    assert_split((struct times_ms){2000, 2000, 1000, 0}, 1000, 0);
}

TEST(the_time_after_a_rare_last_tick_is_made_up_for)
{
    struct calibration busy = calibration_of((struct times_ms){1000, 100, .timer = 800}, THREAD_USED_TIMER);
    struct calibration idle = calibration_of((struct times_ms){1000, 1000, .timer = 800}, THREAD_USED_TIMER);
    assert_true(busy.missed_by_ticks && !idle.missed_by_ticks);
    assert_float_equal(busy.scale[SOURCE_TIMER], 1.25, 1e-6);
    assert_float_equal(idle.scale[SOURCE_TIMER], 1, 1e-6);
}

TEST(a_tick_is_held_to_the_exact_clock_only_beyond_one_tick)
{
    struct tick_meter meter = {0};
    assert_int_equal(tick_meter_advance(&meter, (struct cpu_reading){4, 0, 7}, 4).missed_ns, 0);
    assert_int_equal(tick_meter_advance(&meter, (struct cpu_reading){8, 4, 8}, 4).missed_ns, 0);
    struct tick_span span = tick_meter_advance(&meter, (struct cpu_reading){12, 4, 48}, 4);
    assert_true(span.missed_ns == 32 && span.kernel_ns == 4 && span.user_ns == 0);
    assert_int_equal(tick_meter_advance(&meter, (struct cpu_reading){24, 16, 49}, 4).missed_ns, -3);
}

RUN_TESTS(cmocka_unit_test(clocks_that_agree_are_left_alone),
          cmocka_unit_test(a_short_thread_keeps_its_weights), cmocka_unit_test(stolen_time_comes_off_evenly),
          cmocka_unit_test(ticks_in_step_with_a_loop_are_overruled),
          cmocka_unit_test(time_without_samples_stays_a_gap),
          cmocka_unit_test(the_time_after_a_rare_last_tick_is_made_up_for),
          cmocka_unit_test(a_tick_is_held_to_the_exact_clock_only_beyond_one_tick))
