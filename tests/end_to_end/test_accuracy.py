"""Planted times come back under the right function, caller, line and thread."""

import math

import pytest

from harness import LOCKSTEP, Experiment, about, compile_program, execute, line_with, record


@pytest.mark.parametrize("cycle_ms", [1, 2, 4, 10])
def test_callers_get_their_time_and_not_their_share_of_calls(build, perf, cycle_ms):
    experiment = record(build("three_callers.c"), cycle_ms * 1000, 2_000_000)
    calls = experiment.calls()
    samples = experiment.summary()["samples"]
    total = experiment.times()["leaf"]
    for caller, share in ("sixty", 0.6), ("thirty", 0.3), ("ten", 0.1):
        five_standard_errors = 5 * math.sqrt(share * (1 - share) / samples)
        assert calls[caller, "leaf"] / total == pytest.approx(share, abs=five_standard_errors)


def test_a_thread_that_no_tick_meets_is_sampled_from_its_start(build, perf):
    experiment = record(build("between_ticks.c"))
    summary = experiment.summary()
    assert summary["clock"] == "perf"
    assert experiment.times()["work_until"] == pytest.approx(summary["sampled_cpu_s"], abs=0.03)
    assert summary["sampled_cpu_s"] == pytest.approx(summary["cpu_s"], abs=0.03)


def test_kernel_time_and_a_large_frame(build, clock):
    experiment = record("--clock", clock, build("kernel_time.c"))
    times = experiment.times()
    for function in "long_calls", "short_calls", "page_faults", "plain_code", "large_frame":
        assert times[function] == about(0.4), function
    assert times["touch"] > 0.1
    summary = experiment.summary()
    assert summary["sampled_cpu_s"] == pytest.approx(summary["cpu_s"], rel=0.1)
    assert summary["whole_stacks"] > 0.99


def test_a_very_deep_stack_keeps_both_ends(build):
    experiment = record(build("habits/deep_recursion.c"))
    calls = experiment.calls()
    for call in ("worker", "descend"), ("descend", "[frames left out]"), ("descend", "hot_work"):
        assert calls[call] == about(0.4)
    assert experiment.times()["descend"] == about(0.4)
    assert experiment.summary()["whole_stacks"] > 0.95
    assert "only their two ends" in experiment.warnings()


def test_cut_stacks_are_marked_and_counted(build):
    experiment = record(build("habits/generated_code.c"))
    calls = experiment.calls()
    assert calls["[cut stack: no unwind table]", "[unknown code]"] == about(0.1)
    assert calls["[cut stack: wrong unwind table]", "misdescribed"] == about(0.1)
    assert experiment.times()["main"] == about(0.3)
    assert experiment.summary()["whole_stacks"] == pytest.approx(0.6, abs=0.15)
    assert "stacks are cut" in experiment.warnings()


@pytest.mark.parametrize("name", ["alt_stack.c", "large_handler.c"])
def test_stacks_go_through_signal_handlers(build, name):
    experiment = record(build(f"habits/{name}"))
    times = experiment.times()
    assert times["main"] >= times["on_request"] > 0.2
    assert experiment.summary()["whole_stacks"] > 0.99


def test_threads_shorter_than_a_period_get_their_share(build, perf):
    total = sum(record("--clock", "perf", build("omp_churn.c")).times().get("brief", 0) for _ in range(20))
    assert total == pytest.approx(20 * 40 * 0.0003, rel=0.5)


def test_lines_and_inlined_frames(phases):
    experiment = record(phases, "first:200", "second:400")
    lines = {(row["function"], row["line"]): row for row in experiment.rows("lines")}
    assert lines["first", line_with("phases.c", "the line of first")]["total_s"] == about(0.2)
    assert lines["inlined", line_with("phases.c", "the line of inlined")]["total_s"] == about(0.4)
    call = lines["second", line_with("phases.c", "the call of inlined")]
    assert (call["self_s"], call["total_s"]) == (0, about(0.4))
    assert call["file"].endswith("tests/programs/phases.c")


def test_libraries_that_take_each_others_addresses(build):
    for name in "alpha", "omega":
        compile_program("plugin.c", f"lib{name}.so", "-shared", "-fPIC", f"-DNAME={name}")
    experiment = record(build("plugin_host.c"), "./libalpha.so", "alpha", 150, "./libomega.so", "omega", 450)
    modules = {row["module"]: row["total_s"] for row in experiment.rows("modules")}
    assert (modules["libalpha.so"], modules["libomega.so"]) == (about(0.15), about(0.45))
    times = experiment.times()
    assert (times["alpha"], times["omega"]) == (about(0.15), about(0.45))


def test_constructors_and_destructors_of_libraries():
    library = compile_program("plugin.c", "libearly.so", "-shared", "-fPIC", "-DWORK_IN_CONSTRUCTOR")
    experiment = record(compile_program("phases.c", "app", "-Wl,--no-as-needed", library))
    times = experiment.times()
    assert (times["constructor"], times["destructor"]) == (about(0.15), about(0.15))
    assert experiment.summary()["whole_stacks"] > 0.97


def test_scripts_are_followed_and_exec_makes_no_new_process(phases):
    experiment = record("sh", "-c", f"{phases} first:200; exec {phases} second:300")
    times, summary = experiment.times(), experiment.summary()
    assert (times["first"], times["second"]) == (about(0.2), about(0.3))
    assert (summary["processes"], summary["threads"], summary["complete"]) == (2, 2, True)
    assert sorted(row["cpu_s"] for row in experiment.rows("threads")) == [about(0.2), about(0.3)]
    assert experiment.warnings() == ""


@pytest.mark.parametrize("name, processes", [("spawn_children.c", 17), ("fork_workers.c", 13)])
def test_every_child_is_counted(build, name, processes):
    assert record(build(f"habits/{name}")).summary()["processes"] == processes


def test_rate(phases, perf):
    summary = record("--rate", 2000, phases, "first:500").summary()
    assert (summary["clock"], summary["rate_hz"]) == ("perf", 2000)
    assert summary["samples"] == pytest.approx(1000, rel=0.3)


def test_the_timer_states_the_rate_that_it_reaches(phases):
    summary = record("--clock", "timer", "--rate", 5000, phases, "first:500").summary()
    assert summary["clock"] == "timer" and 100 <= summary["rate_hz"] <= 1000
    assert summary["sampled_cpu_s"] == about(0.5)


def test_a_window_records_only_its_part(phases, clock):
    script = ["first:100", "wait:1400", "second:200", "wait:1400", "thread:100"]
    experiment = record("--clock", clock, "--start-after", 1, "--duration", 1.7, phases, *script)
    times, summary = experiment.times(), experiment.summary()
    assert times["second"] == about(0.2) and "first" not in times and "in_thread" not in times
    assert (summary["wall_s"], summary["cpu_s"], summary["threads"]) == (1.7, about(0.2), 1)


def test_assembly_without_unwind_entries_gets_its_true_caller(build):
    calls = record("--rate", 2000, build("bare_assembly.c")).calls()
    for kernel in "realigning", "pushing", "frameless":
        assert calls[f"calls_{kernel}", kernel] == about(0.1)
        assert calls["main", f"calls_{kernel}"] == about(0.1)
        assert ("decoy", kernel) not in calls


def test_an_old_kernel_gets_no_signal_in_the_kernel_and_says_so(build, clock):
    old = ["setarch", "--uname-2.6"]
    if execute(*old, "true").returncode != 0:
        pytest.skip("cannot pose as an old kernel here")
    execute(*old, LOCKSTEP, "run", "--clock", clock, "-o", "x.lockstep", build("kernel_time.c"), check=True)
    times = Experiment().times()
    assert times["[kernel, caller unknown]"] > 0.6 and times.get("long_calls", 0) < 0.05
    assert times["plain_code"] == about(0.4) and "before Linux 5.9" in Experiment().warnings()
