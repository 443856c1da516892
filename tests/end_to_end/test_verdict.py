"""Planted flaws of threads and OpenMP come back on the critical path, in predictions and as findings."""

import os
import shutil
import signal
import sys

import pytest

from harness import (
    ROOT,
    Experiment,
    about,
    assert_error,
    compile_program,
    find_libomp,
    line_with,
    lockstep,
    record,
)

SOURCE = "omp_flaws.c"
VIEWS = ["critical-path", "critical-threads", "what-if", "efficiency", "findings"]
needs_two_cores = pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="one core has nothing to spare")


@pytest.fixture(scope="module")
def flaws(build):
    return build(SOURCE)


@pytest.fixture(scope="module", params=["gcc", "clang"])
def omp_flaws(request, flaws, tmp_path_factory):
    if request.param == "gcc":
        return flaws
    find_libomp()
    return compile_program(SOURCE, tmp_path_factory.mktemp("clang") / "app", compiler="clang")


@pytest.fixture(scope="module")
def uneven(flaws, tmp_path_factory):
    folder = tmp_path_factory.mktemp("uneven")
    record(flaws, "imbalance", cwd=folder)
    return Experiment(folder / "x.lockstep")


def text_of(experiment, view, *options):
    result = lockstep("report", "--view", view, *options, experiment.path)
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout


def assert_whole_path(experiment, *options):
    wall_s = experiment.summary(*options)["wall_s"]
    assert sum(experiment.path_times("self_s", *options).values()) == pytest.approx(wall_s, abs=1e-4)
    (row,) = experiment.rows("what-if", *options)
    assert row["predicted_wall_s"] == row["wall_s"] == pytest.approx(wall_s, abs=1e-4)


@needs_two_cores
def test_imbalance_of_a_region(omp_flaws):
    experiment = record(omp_flaws, "imbalance")
    assert_whole_path(experiment)
    path = experiment.path_times()
    assert (path["heavy_work"], path.get("light_work", 0)) == (about(0.8), about(0))
    assert experiment.path_times("total_s")["heavy_part"] == about(0.8)
    thread = experiment.rows("critical-threads")[0]
    assert (thread["thread"], thread["work_s"]) == (1, about(0.8))

    line = line_with(SOURCE, "uneven region")
    assert experiment.gain("--speed-up", "light_work=2") == about(0)
    assert experiment.gain("--speed-up", "heavy_part=2") == about(0.4)
    assert experiment.gain("--speed-up", "heavy_work=100") == about(0.6)
    assert experiment.gain("--speed-up", "heavy_work=8", "--speed-up", "light_work=2") == about(0.7)
    assert experiment.gain("--speed-up", "heavy_work=0.5") == pytest.approx(-0.8, rel=0.3)
    for place in "imbalance", f"{SOURCE}:{line}", "all":
        assert experiment.gain("--balance", place) == about(0.3)

    assert experiment.efficiencies()["load_balance"] == pytest.approx(0.625, abs=0.1)
    first, *others = experiment.rows("findings")
    assert (first["kind"], first["function"], first["line"]) == ("imbalance", "imbalance", line)
    assert (first["cause_function"], first["cause_thread"], first["gain_s"]) == ("heavy_work", 1, about(0.3))
    assert {other["kind"] for other in others} <= {"hot_spot"}


@needs_two_cores
def test_serial_section(omp_flaws):
    first = record(omp_flaws, "serial").rows("findings")[0]
    assert (first["kind"], first["cause_function"], first["gain_s"]) == ("serial", "serial_work", about(0.3))


@needs_two_cores
def test_contended_lock(omp_flaws):
    experiment = record(omp_flaws, "critical")
    line = line_with(SOURCE, "contended critical")
    assert experiment.path_times()["held_work"] == about(0.6)
    assert experiment.gain("--uncontended", f"{SOURCE}:{line}") == about(0.3)
    (flaw,) = experiment.flaws()
    assert (flaw["kind"], flaw["line"], flaw["cause_function"]) == ("lock", line, "held_work")


@needs_two_cores
def test_regions_without_work_are_too_fine(omp_flaws):
    flaws = record("env", "OMP_WAIT_POLICY=passive", omp_flaws, "fine").flaws()
    assert ("fine_grain", line_with(SOURCE, "empty region")) in [(row["kind"], row["line"]) for row in flaws]


@needs_two_cores
def test_chain_of_tasks_is_serial(omp_flaws):
    first = record(omp_flaws, "task_chain").rows("findings")[0]
    assert (first["kind"], first["cause_function"], first["gain_s"]) == ("serial", "heavy_work", about(0.3))
    assert "dependencies" in first["text"]


def assert_chain(experiment):
    assert_whole_path(experiment)
    path = experiment.path_times()
    assert (path["heavy_work"], path["later_work"]) == (about(0.4), about(0.2))
    assert path.get("light_work", 0) == about(0)
    assert experiment.gain("--speed-up", "light_work=10") == about(0)
    assert experiment.gain("--speed-up", "heavy_work=1000") == about(0.3)


def test_path_goes_through_a_task(omp_flaws):
    assert_chain(record(omp_flaws, "task"))


@pytest.mark.parametrize("part", ["relay", "child", "piped"])
def test_path_goes_through_conditions_joins_processes_and_pipes(flaws, part):
    assert_chain(record(flaws, part))


def test_path_goes_through_the_commands_of_a_script(flaws):
    experiment = record("sh", "-c", f"{flaws} relay; sleep 0.2; exec {flaws} child")
    assert_whole_path(experiment)
    assert experiment.gain("--speed-up", "later_work=2") == about(0.2)
    assert experiment.gain("--speed-up", "later_work=2", "--process", "sleep") == about(0.2)


@pytest.mark.parametrize(
    "wrapper",
    [
        ["timeout", "20"],
        ["sh", "-c", '"$@" & wait', "sh"],
        ["sh", "-c", '"$@" 2>&1 | tee log', "sh"],
        [sys.executable, "-c", "import subprocess, sys; subprocess.run(sys.argv[1:], capture_output=True)"],
        [sys.executable, "-c", "import subprocess, sys; subprocess.run(sys.argv[1:], timeout=20)"],
    ],
    ids=["timeout", "background", "tee", "python_pipes", "python_timeout"],
)
def test_path_goes_through_whatever_looks_after_the_program(flaws, wrapper):
    assert_chain(record(*wrapper, flaws, "relay"))


def test_helper_that_only_slept_makes_no_imbalance(flaws):
    assert record(flaws, "helper").flaws() == []


def test_deadlock_is_no_contention(flaws):
    lockstep("run", "--timeout", 0.5, "-o", "x.lockstep", flaws, "hang")
    assert Experiment().rows("findings") == []
    assert "never ended" in text_of(Experiment(), "findings")


def test_program_without_a_single_call_has_a_hot_spot(phases):
    experiment = record(phases, "first:400")
    assert experiment.path_times("total_s")["first"] == pytest.approx(experiment.summary()["wall_s"], rel=0.3)
    assert experiment.rows("findings")[0]["kind"] == "hot_spot"


def test_output_is_named_with_its_file_as_text(flaws):
    experiment = record(flaws, "output")
    first = experiment.rows("findings")[0]
    assert (first["kind"], first["line"], first["gain_s"]) == ("io", line_with(SOURCE, "writing"), about(0.4))
    assert 'a "<b>" \033[31m.dat' in first["text"]
    assert "\033" not in text_of(experiment, "findings") + text_of(experiment, "summary")


def test_threads_on_one_core(flaws):
    first = record(flaws, "pinned").rows("findings")[0]
    assert first["kind"] == "placement" and "2 busy threads were allowed 1 core" in first["text"]


@needs_two_cores
def test_healthy_run_is_told_so(flaws):
    experiment = record(flaws, "even")
    assert experiment.flaws() == [] and experiment.efficiencies()["parallel"] > 0.85
    assert "healthy" in text_of(experiment, "summary") and "healthy" in text_of(experiment, "findings")


def test_runs_that_cannot_be_judged_are_not_called_healthy(flaws):
    assert "too short to judge" in text_of(record("true"), "findings")
    assert "healthy" not in text_of(record("sleep", "0.3"), "findings")
    untraced = record("--no-trace", flaws, "imbalance")
    assert "no events" in text_of(untraced, "summary")
    assert untraced.rows("critical-path") == untraced.rows("findings") == []
    assert untraced.rows("what-if", "--speed-up", "heavy_work=2")[0]["predicted_wall_s"] is None
    assert "--no-trace" in untraced.warnings("what-if")
    assert_error(lockstep("report", "--view", "what-if", "--speed-up", "fast", untraced.path), 2, "solve=2")
    efficiencies = untraced.efficiencies()
    assert efficiencies["load_balance"] == pytest.approx(0.625, abs=0.1) and efficiencies["transfer"] is None


@needs_two_cores
def test_summary_is_the_verdict_on_one_screen(flaws):
    lines = lockstep(
        "run", flaws, "imbalance", "serial", "critical", env={"COLUMNS": "80"}
    ).stderr.splitlines()
    assert len(lines) <= 24 and max(map(len, lines)) <= 80
    (bar,) = [line for line in lines if line.startswith("[#")]
    assert set(bar) >= set("#OL.") and "compute" in lines[lines.index(bar) + 1]
    headlines = " ".join(line for line in lines if ". Save " in line)
    assert all(title in headlines for title in ["imbalance", "serial section", "lock contention"])
    assert lines[-1].startswith("Next: lockstep report --view findings")


@needs_two_cores
def test_killed_run_has_a_verdict(flaws):
    result = lockstep("run", "--quiet", "-o", "x.lockstep", flaws, "imbalance", "die")
    assert result.returncode == -signal.SIGKILL
    assert_whole_path(Experiment())
    assert Experiment().flaws()[0]["kind"] == "imbalance"


def test_one_name_for_nested_functions_speeds_them_up_once(uneven):
    assert uneven.gain("--speed-up", "heavy=2") == about(0.4)


def test_window_of_time_has_its_own_path(uneven):
    window = "--since", "0.1", "--until", "0.5"
    assert_whole_path(uneven, *window)
    assert uneven.path_times("self_s", *window)["heavy_work"] == about(0.4)
    assert uneven.path_times("self_s", "--thread", "0").get("heavy_work", 0) == 0
    assert "do not narrow" in uneven.warnings("findings", "--thread", "0")


@pytest.mark.parametrize(
    "options, parts",
    [
        *[
            (["--speed-up", text], ["--speed-up", "solve=2"])
            for text in [
                "heavy_work",
                "heavy_work=",
                "=2",
                "heavy_work=0",
                "heavy_work=nan",
                "heavy_work=1,5",
            ]
        ],
        (["--speed-up", "missing=2"], ["missing"]),
        (["--balance", "omp_flaws.c:1"], ["no region", "omp_flaws.c:1"]),
        (["--uncontended", "imbalance"], ["no wait for a lock"]),
    ],
)
def test_bad_questions_are_refused(uneven, options, parts):
    assert_error(lockstep("report", "--view", "what-if", *options, uneven.path), 2, *parts)


def test_replay_is_of_one_run(uneven):
    other = shutil.copytree(uneven.path, "other")
    assert_error(lockstep("report", "--view", "findings", uneven.path, other), 2, "name one experiment")


@pytest.mark.parametrize("name", ["format-1", "format-1-raw", "format-1-mpi"])
def test_stored_experiments_have_every_view_of_the_verdict(name):
    experiment = Experiment(ROOT / "tests" / "experiments" / f"{name}.lockstep")
    assert_whole_path(experiment)
    for view in VIEWS:
        assert text_of(experiment, view)
    assert experiment.rows("critical-threads") and experiment.efficiencies()["parallel"] > 0
