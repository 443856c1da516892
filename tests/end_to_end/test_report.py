"""The views agree with one another and with the interface, in each format and under each filter."""

import csv
import io
import os

import pytest

from harness import Experiment, about, assert_error, command_names, lockstep, record

COLUMNS = {
    "summary": "wall_s cpu_s sampled_cpu_s samples whole_stacks lost_records processes threads ranks clock "
    "rate_hz traced_share complete",
    "functions": "function module self_s total_s calls",
    "lines": "file line function module self_s",
    "callers": "caller callee total_s",
    "tree": "id parent function module self_s total_s",
    "modules": "module self_s total_s",
    "threads": "host pid rank thread name cpu_s wall_s",
    "source": "file line source function module self_s total_s",
}
THREAD_NAME = '=helper,"1"\x1b'


@pytest.fixture(scope="module")
def experiment(phases, tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "x.lockstep"
    script = ["first:200", "wait:300", "thread:300", "second:100", "varied:100"]
    assert lockstep("run", "-o", path, phases, *script).returncode == 0
    return Experiment(path)


@pytest.mark.parametrize("view", COLUMNS)
def test_json_and_csv_have_the_same_rows(experiment, view):
    report = experiment.report(view, "--limit", 1)
    assert (report["schema"], report["view"], report["warnings"]) == (1, view, [])
    assert set(COLUMNS[view].split()) <= set(report["rows"][0])
    text = lockstep("report", "--view", view, "--format", "csv", experiment.path).stdout
    rows = list(csv.DictReader(io.StringIO(text)))
    assert len(rows) == len(report["rows"])
    for row, expected in zip(rows, report["rows"]):
        assert all(float(row[column]) == expected[column] for column in row if column.endswith("_s"))


@pytest.mark.parametrize("view", COLUMNS)
@pytest.mark.parametrize("width", [40, 80])
def test_text_fits_the_terminal(experiment, view, width):
    text = lockstep(
        "report", "--view", view, experiment.path, env={**os.environ, "COLUMNS": str(width)}
    ).stdout
    assert 0 < max(map(len, text.splitlines())) <= width and "\x1b" not in text


@pytest.mark.parametrize("view", ["functions", "lines", "tree", "modules"])
def test_self_times_add_up(experiment, view):
    total = sum(row["self_s"] for row in experiment.rows(view))
    assert total == pytest.approx(experiment.summary()["sampled_cpu_s"])


def test_tree_totals_are_self_plus_children(experiment):
    rows = {row["id"]: row for row in experiment.rows("tree")}
    remainder = {key: row["total_s"] - row["self_s"] for key, row in rows.items()}
    for row in rows.values():
        if row["parent"] is not None:
            remainder[row["parent"]] -= row["total_s"]
    assert max(map(abs, remainder.values())) < 1e-9


def test_recursion_counts_once(experiment):
    assert experiment.times()["varied"] == about(0.1) and experiment.calls()["varied", "varied"] == about(0.1)


def test_threads(experiment):
    main, helper = experiment.rows("threads")
    assert (main["thread"], main["name"], main["rank"], main["cpu_s"]) == (0, "phases", None, about(0.4))
    assert (helper["thread"], helper["name"], helper["cpu_s"]) == (1, THREAD_NAME, about(0.3))
    assert 0.29 < helper["wall_s"] < main["wall_s"] - 0.69


def test_users_text_stays_text(experiment, phases):
    text = lockstep("report", "--view", "threads", "--format", "csv", experiment.path).stdout
    assert list(csv.DictReader(io.StringIO(text)))[1]["name"] == '\'=helper,"1"\\x1b'
    result = lockstep("run", "-o", b"it's \xff\x1b", phases, b"\x1b[2J\xfe", "first:50")
    assert "\x1b" not in result.stderr and "\\x1b[2J\\xfe" in result.stderr
    assert Experiment(os.fsdecode(b"it's \xff\x1b")).warnings() == ""


def test_limit(experiment):
    lines = lockstep("report", "--view", "functions", "--limit", 2, experiment.path).stdout.splitlines()
    assert len(lines) == 4 and "hot_work" in lines[1] and "more rows" in lines[3]


def test_thread_filter(experiment):
    times, summary = experiment.times("total_s", "--thread", 1), experiment.summary("--thread", 1)
    assert times["hot_work"] == about(0.3) and "main" not in times
    assert (summary["threads"], summary["cpu_s"]) == (1, about(0.3))
    assert experiment.rows("functions", "--thread", "0-1,5") == experiment.rows("functions")


def test_time_filters_split_the_run(experiment):
    middle = experiment.rows("threads")[1]["start_s"] - 0.1
    early, late = ("--until", middle), ("--since", middle)
    assert "second" not in experiment.times("total_s", *early)
    assert "first" not in experiment.times("total_s", *late)
    assert (experiment.summary(*early)["cpu_s"], experiment.summary(*early)["threads"]) == (about(0.2), 1)
    for column in "samples", "sampled_cpu_s", "wall_s":
        parts = experiment.summary(*early)[column] + experiment.summary(*late)[column]
        assert parts == pytest.approx(experiment.summary()[column])
    assert "nothing was recorded" in experiment.warnings("functions", "--since", 1000)


def test_process_filter(phases):
    experiment = record("sh", "-c", f"{phases} first:200; {phases} second:100; true")
    busiest = max(experiment.rows("threads"), key=lambda row: row["cpu_s"])
    times = experiment.times("total_s", "--process", busiest["pid"])
    assert times["first"] == about(0.2) and "second" not in times
    assert experiment.summary("--process", "phases")["processes"] == 2


def test_callers_of_one_function(experiment):
    pairs = {(row["caller"], row["callee"]) for row in experiment.rows("callers", "--function", "second")}
    assert pairs == {("run_phase", "second"), ("second", "inlined")}


def test_several_experiments_add_up(experiment):
    assert experiment.times("total_s", experiment.path)["first"] == pytest.approx(
        2 * experiment.times()["first"]
    )


@pytest.mark.parametrize(
    "arguments, part",
    [
        ("--view nothing", "functions"),
        ("--format xml", "json"),
        ("--thread x", "0,2-5"),
        ("--thread 9", "no such thread"),
        ("--process 1", "no such process"),
        ("--rank 0", "no MPI ranks"),
        ("--since 2 --until 1", "--until"),
        ("--view source --function absent", "absent"),
        ("--view tree --function first", "does not apply"),
        ("missing.lockstep", "missing.lockstep"),
        ("waits", "use --view waits"),
        ("/dev/null", "not an experiment"),
    ],
)
def test_errors(experiment, arguments, part):
    assert_error(lockstep("report", *arguments.split(), experiment.path), 2, part)


def test_without_any_experiment():
    assert_error(lockstep("report"), 2, "lockstep run")
    assert_error(lockstep("./app"), 2, "lockstep run ./app")


@pytest.mark.parametrize("command", [[], ["run"], ["report"], ["finalize"]])
def test_help_has_examples(command):
    result = lockstep(*command, "--help")
    assert result.returncode == 0 and "Examples:\n  lockstep " in result.stdout


def test_all_help_fits_80_columns():
    texts = [lockstep("help").stdout, *(lockstep("help", name).stdout for name in command_names())]
    assert all(texts) and [line for line in "".join(texts).splitlines() if len(line) > 80] == []
