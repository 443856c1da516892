"""Planted OpenMP waits come back at their lines, with their causes, under each compiler and runtime."""

import os
from pathlib import Path

import pytest

from harness import (
    PROGRAMS,
    Experiment,
    about,
    compile_program,
    execute,
    find_libomp,
    find_library,
    line_with,
    lockstep,
    record,
    waited,
)

SOURCE = "omp_planted.c"
LOADING = """
import ctypes, sys
library = ctypes.CDLL(sys.argv[1])
for part in sys.argv[2:]:
    library.run_part(part.encode())
"""
LOADER = ["/usr/bin/python3", "-Sc", LOADING]


@pytest.fixture(autouse=True)
def default_openmp_settings(monkeypatch):
    for name in [name for name in os.environ if name.startswith(("OMP_", "GOMP_", "KMP_"))]:
        monkeypatch.delenv(name)


def with_clang(output, *flags):
    find_libomp()
    return compile_program(SOURCE, output, *flags, compiler="clang")


@pytest.fixture(scope="module", params=["gcc", "gcc-O0", "clang", "dlopen", "gcc-finding-libomp"])
def planted(request, tmp_path_factory):
    """The command, to which the names of parts are added."""
    folder = tmp_path_factory.mktemp(request.param)
    if request.param == "clang":
        return [with_clang(folder / "app")]
    if request.param == "dlopen":
        return [
            *LOADER,
            compile_program(SOURCE, folder / "a.so", "-shared", "-fPIC"),
        ]
    if request.param == "gcc-finding-libomp":
        (folder / "libgomp.so.1").symlink_to(find_libomp())
    return [
        compile_program(SOURCE, folder / "app", f"-Wl,-rpath,{folder}", *["-O0"] * ("O0" in request.param))
    ]


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    return compile_program(SOURCE, tmp_path_factory.mktemp("plain") / "app")


def members(experiment, text, *options, source=SOURCE):
    rows = [row for row in experiment.rows("openmp", *options) if row["line"] == line_with(source, text)]
    assert [row["team_thread"] for row in rows] == list(range(len(rows)))
    assert all(Path(row["file"]).name == source for row in rows)
    return rows


def cause(rows):
    return rows[0]["kind"], rows[0]["thread"], rows[0]["cause_thread"], rows[0]["cause_function"]


def test_imbalance(planted):
    experiment = record(*planted, "imbalance")
    early, late = members(experiment, "imbalance region")
    assert (early["function"], early["calls"], late["calls"]) == ("imbalance", 4, 4)
    assert (early["work_s"], early["imbalance_s"], late["work_s"]) == (about(0.1), about(0.3), about(0.4))
    assert (late["work_min_s"], late["work_max_s"], late["imbalance_s"]) == (about(0.1), about(0.1), about(0))
    assert early["imbalance_min_s"] <= early["imbalance_s"] / 4 <= early["imbalance_max_s"]
    assert cause(experiment.waits(SOURCE, "imbalance region")) == ("barrier", 0, 1, "heavy_work")


def test_barriers(planted):
    experiment = record(*planted, "barrier", "loop")
    assert [row["barrier_s"] for row in members(experiment, "barrier region")] == [about(0), about(0.3)]
    assert sum(row["barrier_s"] for row in members(experiment, "loop region")) == about(0.3)
    rows = experiment.waits(SOURCE, "explicit barrier")
    assert (waited(rows), cause(rows)) == (about(0.3), ("barrier", 1, 0, "heavy_work"))


@pytest.mark.parametrize("part, victim", [("critical", 1), ("lock", 0)])
def test_locks(planted, part, victim):
    experiment = record(*planted, part)
    assert members(experiment, f"{part} region")[victim]["lock_s"] == about(0.3)
    rows = experiment.waits(SOURCE, f"contended {part}")
    assert (waited(rows), cause(rows)) == (about(0.3), ("lock", victim, 1 - victim, "held_work"))


def test_ordered_waits_and_a_failed_test_does_not(planted):
    experiment = record(*planted, "ordered", "tried")
    assert [row["lock_s"] for row in members(experiment, "ordered region")] == [about(0), about(0.3)]
    assert [row["lock_s"] for row in members(experiment, "trying region")] == [0, 0]
    assert cause([row for row in experiment.rows("waits") if row["kind"] == "lock"]) == (
        "lock",
        1,
        0,
        "held_work",
    )


def test_doacross(planted):
    assert [row["lock_s"] for row in members(record(*planted, "doacross"), "doacross region")] == [
        about(0),
        about(0.3),
    ]


def test_doacross_that_is_too_fine_to_time(planted, plain):
    assert "too short to time" in record(*planted, "wavefront2").warnings()
    alone = record(plain, "wavefront1")
    assert "too short" not in alone.warnings() and [row["lock_s"] for row in alone.rows("openmp")] == [0]


def test_teams_are_no_calls_of_the_last_region(planted, monkeypatch):
    monkeypatch.setenv("KMP_TEAMS_THREAD_LIMIT", "16")
    assert [row["calls"] for row in record(*planted, "tried", "league").rows("openmp")] == [1, 1]


def test_regions_of_many_short_threads(plain):
    assert [row["calls"] for row in members(record(plain, "churn"), "short thread's region")] == [9000]


def test_tasks_in_a_barrier_are_work(planted):
    experiment = record(*planted, "tasks", "taskwait")
    rows = members(experiment, "small tasks' region")
    assert sum(row["work_s"] for row in rows) == about(0.8)
    assert sum(row["barrier_s"] + row["imbalance_s"] for row in rows) < sum(row["work_s"] for row in rows) / 3
    small, large = experiment.rows("tasks")
    assert (small["function"], small["calls"], small["mean_s"]) == ("tasks", 10, about(0.08))
    assert (large["calls"], large["total_s"]) == (1, about(0.3))
    assert (small["line"], large["line"]) == (
        line_with(SOURCE, "small task "),
        line_with(SOURCE, "long task"),
    )
    rows = experiment.waits(SOURCE, "awaited task")
    assert (waited(rows), cause(rows)) == (about(0.3), ("join", 0, 1, "task_work"))


def test_a_wait_for_dependences(planted):
    experiment = record(*planted, "dependence")
    rows = [row for row in experiment.rows("waits") if row["kind"] == "join"]
    assert (waited(rows), cause(rows)) == (about(0.3), ("join", 0, 1, "task_work"))
    assert members(experiment, "dependence region")[0]["work_s"] == about(0.1)
    assert [row["calls"] for row in experiment.rows("tasks")] == [1, 1]


@pytest.mark.parametrize("options", [[], ["--no-trace"]])
def test_counts_are_exact(planted, options, monkeypatch):
    monkeypatch.setenv("OMP_WAIT_POLICY", "passive")
    experiment = record(*options, *planted, "counted")
    for text, calls in {"changing": [300, 200, 100], "outer": [1, 1], "inner": [50, 50]}.items():
        assert [row["calls"] for row in members(experiment, f"{text} region")] == calls
    tasks = {row["line"]: row["calls"] for row in experiment.rows("tasks")}
    assert tasks[line_with(SOURCE, "recursive task")] == tasks[line_with(SOURCE, "untied task")] == 986
    assert sum(tasks.values()) == 2 * 986 + 8


def test_a_worker_left_out_of_later_regions_is_idle(planted):
    experiment = record(*planted, "left_out")
    assert [row["imbalance_s"] for row in members(experiment, "large region")] == [
        about(0),
        about(0.3),
        about(0.3),
    ]


def test_serial_stretches(planted):
    experiment = record(*planted, "serial")
    rows = {row["line"]: row for row in experiment.rows("serial")}
    before = rows[line_with(SOURCE, "region after serial work")]
    assert (before["calls"], before["max_s"], rows[None]["total_s"]) == (2, about(0.4), about(0.2))
    assert experiment.rows("threads")[1]["idle_s"] == about(0.6)
    assert "Serial stretches" in lockstep("report", "--view", "openmp", experiment.path).stdout


def test_workers_stacks_go_on_from_the_fork(planted, clock, monkeypatch):
    monkeypatch.setenv("OMP_WAIT_POLICY", "active")
    monkeypatch.setenv("KMP_USE_YIELD", "0")  # or on a busy machine libomp gives all its spinning away
    experiment = record("--clock", clock, *planted, "imbalance", "serial")
    times, calls = experiment.times(), experiment.calls()
    assert calls["imbalance", "heavy_work"] == times["heavy_work"] > 0.05
    assert times["run_part"] >= times["heavy_work"] + times["light_work"] + times["serial_work"]
    assert ("imbalance", "imbalance") not in calls
    if len(os.sched_getaffinity(0)) > 1:  # else the runtimes hardly spin
        assert times["[waiting at a barrier]"] > 0 and times["[idle between regions]"] > 0
    functions = experiment.rows("functions")
    assert all(row["function"][0] == "[" for row in functions if "omp.so" in row["module"])

    raw = experiment.rows("callers", "--raw-stacks", "--thread", 1)
    assert "run_part" not in {row["caller"] for row in raw}
    assert any("omp.so" in row["module"] for row in experiment.rows("functions", "--raw-stacks"))
    assert experiment.summary("--raw-stacks")["sampled_cpu_s"] == experiment.summary()["sampled_cpu_s"]


def test_a_stripped_body_goes_by_its_forker():
    program = compile_program(SOURCE, "app", "-g0", "-O0")
    execute("objcopy", "--wildcard", "--strip-symbol=*_omp_fn*", program, check=True)
    experiment = record(program, "lock")
    assert {(row["function"], row["line"]) for row in experiment.rows("openmp")} == {("lock", None)}
    assert [caller for caller, callee in experiment.calls() if callee == "held_work"] == ["lock"]


def test_fortran(build):
    source = "omp_planted.f90"
    experiment = record(build(source, "-J."))
    _, worker = members(experiment, "uneven region", source=source)
    assert (worker["function"], worker["barrier_s"], worker["imbalance_s"]) == (
        "planted::uneven",
        about(0.2),
        about(0.3),
    )
    for text in "explicit barrier", "contended critical", "contended lock":
        rows = experiment.waits(source, text)
        assert (waited(rows), rows[0]["cause_function"]) == (about(0.2), "planted::busy")
    (task,) = experiment.rows("tasks")
    assert (task["line"], task["calls"], task["total_s"]) == (line_with(source, "small task"), 20, about(0.4))
    assert waited(experiment.waits(source, "! sleeps")) == about(1)
    written = [row for row in experiment.rows("waits") if (row["path"] or "").endswith("/table.txt")]
    assert sum(row["bytes"] for row in written) == 100000
    assert any(row["bytes"] for row in experiment.waits(source, "! writes"))


def test_part_of_a_run(plain):
    experiment = record(plain, "barrier")
    _, worker = members(experiment, "barrier region", "--since", 0.1, "--until", 0.2)
    assert (worker["calls"], worker["barrier_s"], worker["work_s"]) == (1, about(0.1), about(0))
    rows = experiment.waits(SOURCE, "explicit barrier", "--until", 0.2, "--thread", 1)
    assert (waited(rows), cause(rows)) == (about(0.2), ("barrier", 1, 0, "heavy_work"))

    windowed = record("--start-after", 0.1, "--duration", 0.1, plain, "barrier")
    assert members(windowed, "barrier region")[1]["barrier_s"] == about(0.1)


@pytest.mark.parametrize("ending", [[], ["kill"]])
def test_a_ring_keeps_both_ends_and_all_totals(build, ending):
    source = "omp_long_run.c"
    lockstep("run", "-o", "x.lockstep", "--max-size", "256K", "--no-finalize", build(source), *ending)
    experiment = Experiment()
    assert experiment.process_files()[0].stat().st_size < 700000
    for _ in "raw", "finalized":
        assert 0.3 < experiment.summary()["traced_share"] < 0.999
        assert [row["calls"] for row in experiment.rows("tasks")] == [400000]
        for text, function in ("first region", "first_work"), ("last region", "last_work_of_all"):
            rows = experiment.waits(source, text)
            assert waited(rows) == about(0.2)
            assert rows[0]["cause_function"] == function
        assert "causes cover" in experiment.warnings("waits")
        assert lockstep("finalize", experiment.path).returncode == 0


def test_no_trace_keeps_totals_and_says_what_is_missing(plain):
    experiment = record("--no-trace", plain, "barrier")
    (row, *_) = experiment.waits(SOURCE, "explicit barrier")
    assert (row["wait_s"], row["cause_thread"], experiment.summary()["traced_share"]) == (about(0.3), None, 0)
    assert "--no-trace" in experiment.warnings("waits")
    assert experiment.rows("concurrency") == [] and "--no-trace" in experiment.warnings("concurrency")
    assert experiment.rows("openmp", "--since", 0.1) == []
    assert "cover 0%" in experiment.warnings("openmp", "--since", 0.1)


def test_concurrency_and_pinning(plain):
    experiment = record(plain, "barrier")
    levels = {row["working"]: row["time_s"] for row in experiment.rows("concurrency")}
    assert (levels[1], levels[2]) == (about(0.3), about(0.1))
    assert "pinned" not in experiment.warnings() or len(os.sched_getaffinity(0)) == 1

    crowded = record("taskset", "-c", min(os.sched_getaffinity(0)), plain, "tasks")
    assert "2 busy threads were pinned to one core" in crowded.warnings()
    assert "more threads than cores" in crowded.warnings("concurrency")


@pytest.mark.parametrize("way", ["named", "preloaded", "linked", "plugin", "disabled"])
def test_a_users_own_tool_still_loads(way, monkeypatch):
    tool = compile_program("ompt_tool.c", "tool.so", "-shared", "-fPIC")
    command = [with_clang("app", *[PROGRAMS / "ompt_tool.c"] * (way == "linked"))]
    if way == "plugin":
        command = [*LOADER, with_clang("app.so", "-shared", "-fPIC", PROGRAMS / "ompt_tool.c")]
    setting = {"named": "OMP_TOOL_LIBRARIES", "preloaded": "LD_PRELOAD", "disabled": "OMP_TOOL"}.get(
        way, "UNUSED"
    )
    monkeypatch.setenv(setting, "disabled" if way == "disabled" else str(tool))
    monkeypatch.setenv("KMP_USE_YIELD", "0")  # or on a busy machine the runtime gets no sample
    result = lockstep("run", "--quiet", "-o", "x.lockstep", *command, "barrier")
    assert result.stdout == execute(*command, "barrier").stdout
    assert ("tool runs" in result.stdout) == (way != "disabled")
    assert "OpenMP regions of libomp" in Experiment().warnings() and "OMPT tool" in Experiment().warnings()
    assert Experiment().rows("openmp") == [] and Experiment().times()["[OpenMP runtime]"] > 0


def test_a_libomp_from_before_openmp_5_is_only_sampled(monkeypatch):
    program = with_clang("app")
    libomp = find_libomp().read_bytes()
    Path("libomp.so.5").write_bytes(libomp.replace(b"omp_fulfill_event\0", b"omp_unknown_entry\0"))
    monkeypatch.setenv("LD_LIBRARY_PATH", os.getcwd())
    experiment = record(program, "barrier")
    assert "OpenMP regions of libomp" in experiment.warnings() and "before version 9" in experiment.warnings()
    assert experiment.rows("openmp") == [] and experiment.times()["heavy_work"] > 0


@pytest.mark.parametrize("strip", [[], ["-s"]])
def test_a_static_runtime_is_named(strip, monkeypatch):
    monkeypatch.setenv("OMP_WAIT_POLICY", "active")
    experiment = record(compile_program(SOURCE, "app", find_library("gcc", "libgomp.a"), *strip), "barrier")
    assert "app has an OpenMP runtime statically linked in" in experiment.warnings()
    assert not any("gomp" in name.lower() for name in experiment.times())
    assert ("[OpenMP runtime]" in experiment.times()) == (not strip)
    assert record(compile_program(SOURCE, "shared", *strip), "tried").warnings() == ""


@pytest.mark.parametrize(
    "name, flags, label, warning",
    [
        ("libcuda.so.1", [], "[GPU runtime]", "uses a GPU through libcuda.so.1"),
        ("libamdhip64.so.6", [], "[GPU runtime]", "uses a GPU through libamdhip64.so.6"),
        ("libnvomp.so", [], "[OpenMP runtime]", "libnvomp.so were not recorded"),
        ("libnovel.so", ["-DOPENMP"], "[OpenMP runtime]", "libnovel.so were not recorded"),
    ],
)
def test_spinning_in_a_foreign_runtime_is_not_the_users_work(name, flags, label, warning):
    library = compile_program("spinning_runtime.c", name, "-shared", "-fPIC", "-DRUNTIME", *flags)
    experiment = record(compile_program("spinning_runtime.c", "app", library))
    assert warning in experiment.warnings()
    assert experiment.rows("functions")[0]["function"] == label and "spin_inside" not in experiment.times()
    assert "% in main" not in lockstep("report", experiment.path).stdout
