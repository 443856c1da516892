"""A guide.gvs has the times of the OpenMP views, whether Lockstep writes it or reads it."""

import re
from pathlib import Path

import pytest

from harness import (
    Experiment,
    about,
    assert_error,
    compile_program,
    find_libomp,
    line_with,
    lockstep,
    record,
)

SOURCE = "omp_planted.c"
PARTS = {"Barrier": "barrier", "Imbalance": "imbalance", "Locks": "lock"}
ROUNDING_S = 0.00051

# In the layout of Intel's library: a title that is wrapped, a tiny time, and sections of no use.
SAMPLE = r"""
*** KAI statistics library  k3301


*** Begin Task 0

Environment variables:
  OMP_NUM_THREADS  : 2
  KMP_STATSCOLS    : 80
end

System parameters:
  start      : Mon Mar  1 10:00:00 2010
  host       : node7
end

Program execution time (in seconds):
  cpu              :    14.50 sec
  elapsed          :    10.00 sec
    serial         :     2.00 sec
    parallel       :     8.00 sec
  cpu percent      :   145.00 %
end

Summary over all regions (has 2 threads):
# Thread                #0       #1
  Sum Parallel  :    8.000    7.900
end

Region #1 (has 2 threads) at solve/42 in "C:\work\a folder with a long name\solv
er.c" (has 1 barriers):
# Thread                #0       #1
  Sum Parallel  :    6.000    5.900
  Sum Barrier   :    0.500    2.000
  Sum Imbalance : 7.0e-005    1.000
  Min Parallel  :    1.000    0.900
  Min Imbalance :    0.000    0.125
  Max Parallel  :    3.000    3.000
  Max Imbalance : 4.0e-005    0.750
end

Region #1 (has 2 threads) profile:
# Thread       Incl     Excl Routine
   0,0 :    0.000    0.000 solve/42 "C:\work\a folder with a long name\solver.c"
end

Region #2 (has 2 threads) at Grid::operator//7 in "/src/grid.cpp":
# Thread                #0       #1
  Sum Parallel  :    2.000    2.000
  Sum Imbalance :    1.500    0.000
end

Serial program regions:
  Serial region #1 executes for 1.25 seconds
    begins at START OF PROGRAM
    ends before region #2 (using 2 threads) at Grid::operator//7 in "/src/grid.c
pp"
  Serial region #2 executes for 0.75 seconds
    ends at END OF PROGRAM
end

Program events (total):
# Thread                #0       #1
  mppbeg        :        1        0
end

*** end

"""
TIMES = "work_s", "barrier_s", "imbalance_s", "lock_s"
SAMPLE_MEMBERS = {
    ("solve", 42, 0): (5.49993, 0.5, 0.00007, 0),
    ("solve", 42, 1): (2.9, 2, 1, 0),
    ("Grid::operator/", 7, 0): (0.5, 0, 1.5, 0),
    ("Grid::operator/", 7, 1): (2, 0, 0, 0),
}


@pytest.fixture(scope="module")
def planted(build, tmp_path_factory):
    folder = tmp_path_factory.mktemp("planted")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("OMP_WAIT_POLICY", "passive")
        record(build(SOURCE), "imbalance", "barrier", "critical", "serial", cwd=folder)
    return Experiment(folder / "x.lockstep")


def try_export(*arguments):
    return lockstep("export", "--to", "gvs", "-o", "guide.gvs", *arguments)


class Export:
    def __init__(self, *arguments):
        result = try_export(*arguments)
        assert (result.returncode, result.stdout) == (0, ""), result.stderr
        self.warnings, self.text = result.stderr, Path("guide.gvs").read_text()
        self.regions = {
            int(line): self.table(rows)
            for line, rows in re.findall(
                r"^Region #[^\n]*/(\d+) in [^\n]*:\n(.*?)^end", self.text, re.M | re.S
            )
        }

    @staticmethod
    def table(text):
        rows = re.findall(r"^  (\w+ \w+) *:(.*)", text, re.M)
        return {label: [float(word) for word in words.split()] for label, words in rows}

    def region(self, text):
        return self.regions[line_with(SOURCE, text)]

    def value(self, key):
        return float(re.search(rf"^ +{key} *: *(\S+)", self.text, re.M)[1])


def rounded(seconds):
    return pytest.approx(seconds, abs=ROUNDING_S)


def assert_rows_of_view(export, rows):
    assert set(export.regions) == {row["line"] for row in rows}
    for row in rows:
        times = {label: values[row["team_thread"]] for label, values in export.regions[row["line"]].items()}
        assert times["Sum Parallel"] == rounded(
            row["work_s"] + sum(row[f"{part}_s"] for part in PARTS.values())
        )
        for category, part in PARTS.items():
            for statistic, column in ("Sum", f"{part}_s"), ("Min", f"{part}_min_s"), ("Max", f"{part}_max_s"):
                assert times.get(f"{statistic} {category}", 0) == rounded(row[column])
        assert times["Min Parallel"] - ROUNDING_S <= times["Sum Parallel"] / row["calls"] + ROUNDING_S
        assert times["Max Parallel"] + ROUNDING_S >= times["Sum Parallel"] / row["calls"] - ROUNDING_S


def test_export_has_the_planted_waits(planted):
    export = Export(planted.path)
    assert_rows_of_view(export, planted.rows("openmp"))
    assert export.region("imbalance region")["Sum Imbalance"][0] > 0.15
    assert export.region("barrier region")["Sum Barrier"][1] > 0.15
    assert export.region("critical region")["Sum Locks"][1] > 0.15
    times = export.region("imbalance region")
    assert 0.099 < times["Min Parallel"][1] and times["Max Parallel"][1] < times["Sum Parallel"][1] - 0.297
    assert re.search(
        rf'^Region #2 \(has 2 threads\) at barrier/\d+ in ".*/{SOURCE}" \(has 1 barriers\):$',
        export.text,
        re.M,
    )
    assert export.text.startswith("\n*** KAI statistics library  k3301\n") and export.text.endswith(
        "*** end\n\n"
    )


def test_export_sums_up_the_program(planted):
    export, summary = Export(planted.path), planted.summary()
    overall = export.table(
        re.search(r"^Summary over all regions \(has 2 threads\):(.*?)^end", export.text, re.M | re.S)[1]
    )
    for label, combine in ("Sum Parallel", sum), ("Min Parallel", min), ("Max Imbalance", max):
        by_thread = zip(*(region[label] for region in export.regions.values()))
        assert overall[label] == pytest.approx([combine(times) for times in by_thread], abs=5 * ROUNDING_S)
    assert (export.value("cpu"), export.value("elapsed")) == (
        about(summary["cpu_s"]),
        about(summary["wall_s"]),
    )
    serial = {row["line"]: row["total_s"] for row in planted.rows("serial")}
    assert export.value("serial") == pytest.approx(sum(serial.values()), abs=0.006)
    assert export.value("serial") + export.value("parallel") == pytest.approx(
        export.value("elapsed"), abs=0.011
    )
    found = re.findall(r"executes for (\S+) seconds\n +ends (?:at END|.*/(\d+) in)", export.text)
    assert {int(line) if line else None: float(time) for time, line in found} == pytest.approx(
        serial, abs=0.006
    )
    assert [export.value(f"{kind} regions") for kind in ("serial", "barrier", "parallel")] == [5, 1, 4]


def test_export_of_a_part_of_the_time(planted):
    options = "--since", "0.25", "--until", "0.75"
    export = Export(*options, planted.path)
    assert_rows_of_view(export, planted.rows("openmp", *options))
    assert export.value("elapsed") == 0.5


@pytest.mark.parametrize("compiler", ["cc", "clang"])
def test_export_leaves_out_nested_regions_and_extremes_without_events(compiler):
    if compiler == "clang":
        find_libomp()
    program = compile_program(SOURCE, "app", compiler=compiler)
    export = Export(record("--no-trace", "env", "OMP_WAIT_POLICY=passive", program, "counted").path)
    outermost = "changing region", "outer region", "counting region"
    assert list(export.regions) == [line_with(SOURCE, text) for text in outermost]
    assert ["Max Parallel" in export.region(text) for text in outermost] == [False, True, True]
    assert len(export.region("changing region")["Sum Parallel"]) == 3
    assert "nested regions" in export.warnings and "Max Parallel" in export.warnings


def test_export_needs_one_whole_process_with_regions(planted):
    assert_error(try_export(planted.path, planted.path), 2, "one process", "--rank")
    assert_error(try_export("--thread", "1", planted.path), 2, "whole teams")
    assert_error(try_export(record("true").path), 2, "x.lockstep has no OpenMP regions")
    assert not Path("guide.gvs").exists()


def saved(text):
    Path("in.gvs").write_bytes(text.encode())
    return Experiment("in.gvs")


def changed(old, new):
    assert old in SAMPLE
    return SAMPLE.replace(old, new, 1)


def members(experiment):
    return {
        (row["function"], row["line"], row["team_thread"]): tuple(round(row[name], 6) for name in TIMES)
        for row in experiment.rows("openmp")
    }


def columns(rows, *names):
    return [tuple(row[name] for name in names) for row in rows]


def test_a_file_gives_its_times():
    sample = saved(SAMPLE)
    assert members(sample) == SAMPLE_MEMBERS and sample.warnings() == ""
    assert columns([sample.summary()], "wall_s", "cpu_s", "threads", "complete") == [(10, 14.5, 2, True)]
    worker = sample.rows("openmp")[1]
    assert (worker["imbalance_min_s"], worker["imbalance_max_s"]) == (0.125, 0.75)
    assert worker["file"] == r"C:\work\a folder with a long name\solver.c"
    assert columns(sample.rows("serial"), "line", "total_s") == [(7, 1.25), (None, 0.75)]
    assert columns(sample.rows("waits"), "call", "line", "thread", "wait_s")[:2] == [
        ("omp barrier", 42, 1, 2),
        ("omp end parallel", 7, 0, 1.5),
    ]
    threads = columns(sample.rows("threads"), "host", "running_s", "barrier_s", "idle_s")
    assert threads == [("node7", 7.99993, 2.00007, 0), ("node7", 4.9, 3, 2.1)]
    work = columns(sample.rows("functions"), "function", "self_s")
    assert work == [("solve", 8.39993), ("Grid::operator/", 2.5), ("[serial]", 2)]
    assert sample.efficiencies()["parallel"] == pytest.approx(12.9 / 20, abs=1e-4)


def test_what_a_file_lacks_is_unknown():
    sample = saved(SAMPLE)
    for view, names in {
        "openmp": ["calls", "work_min_s", "work_max_s", "blocked_s"],
        "serial": ["calls", "min_s", "max_s"],
        "threads": ["cpu_s", "samples", "io_s", "pid"],
        "waits": ["calls", "cause_function"],
    }.items():
        assert set(columns(sample.rows(view), *names)) == {(None,) * len(names)}
    assert sample.rows("openmp")[0]["barrier_max_s"] is None
    assert sample.summary("--thread", "1")["cpu_s"] is None
    for view in "waits", "critical-path", "tasks", "tree":
        assert "which a guide.gvs does not have" in sample.warnings(view)
    assert "calls" not in lockstep("report", "--view", "openmp", "in.gvs").stdout


SECOND_TABLE = re.search(r'cpp":\n(.*?)end', SAMPLE, re.S)[1]


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + SAMPLE.replace("\n", "\r\n"),
        SAMPLE.replace("\n", "\r").rstrip(),
        SAMPLE.replace("end\n", "END    \n\n").replace("Sum ", "\tSUM\t"),
        re.sub(r"(\d)\.(\d)", r"\1,\2", SAMPLE),
        changed(SECOND_TABLE, "# Thread #0\n #1\n Sum Parallel : 2\n 2\n Sum Imbalance : 1.5\n 0\n"),
        changed(
            SECOND_TABLE,
            "# Thread #0\n Sum Parallel : 2\n Sum Imbalance : 1.5\n# Thread #1\n Sum Parallel : 2\n",
        ),
    ],
    ids=["windows", "returns", "retyped", "commas", "wrapped-rows", "blocks-of-threads"],
)
def test_other_spellings_read_alike(text):
    sample = saved(text)
    assert members(sample) == SAMPLE_MEMBERS and sample.warnings() == ""


def test_regions_at_one_place_are_added_up():
    region = re.search(r"Region #2 .*?\nend\n", SAMPLE, re.S)[0]
    assert members(saved(changed(region, region + region.replace("#2", "#3"))))["Grid::operator/", 7, 0] == (
        1,
        0,
        3,
        0,
    )


def test_odd_rows_are_told():
    sample = saved(changed("Sum Barrier ", "Sum Overhead"))
    assert "'Sum Overhead'" in sample.warnings() and members(sample)["solve", 42, 1] == (4.9, 0, 1, 0)
    assert "waits exceed their time in it: 1" in saved(changed("1.500", "2.500")).warnings()


@pytest.mark.parametrize("end", ["Region #2", "00\n  Sum Imbalance :    1.5", "00    0.000\nend\n\nSerial"])
@pytest.mark.parametrize("filling", ["", "\0" * 100], ids=["cut", "zeros"])
def test_a_file_that_is_cut_short_gives_its_whole_regions(end, filling):
    sample = saved(SAMPLE[: SAMPLE.index(end)] + filling)
    assert members(sample) == {key: times for key, times in SAMPLE_MEMBERS.items() if key[0] == "solve"}
    assert "cut short" in sample.warnings() and not sample.summary()["complete"]


@pytest.mark.parametrize(
    "old, new, words",
    [
        ("5.900", "nan", "in.gvs:33: this row has what is no time"),
        ("5.900", "-1", "in.gvs:33:"),
        ("5.900", "1e300", "11 days"),
        ("5.900", "5.9 1", "more times than threads"),
        ("5.900", "", "fewer times than threads"),
        ("10.00", "soon", "in.gvs:19:"),
        ("#2 (has 2", "#2 (has 4000000000", "as many threads as its title"),
        (SECOND_TABLE, "# Thread #0 #4000000000\n", "not numbered in order"),
        (SECOND_TABLE, "# Thread" + "".join(f" #{i}" for i in range(9000)) + "\n", "limit of 8192 threads"),
        (SECOND_TABLE, "", "no table"),
        ("*** end", "*** end\n" + SAMPLE, "more than one task or run"),
        (SAMPLE[80:], "", "cut short before its first time"),
    ],
    ids=lambda text: text[:20],
)
def test_damage_is_refused(old, new, words):
    assert_error(lockstep("report", saved(changed(old, new)).path), 2, "in.gvs", words)


def test_round_trip(planted):
    first = Export(planted.path)
    before, after = members(planted), members(saved(first.text))
    assert set(after) == set(before)
    for key, times in before.items():
        assert after[key] == pytest.approx(times, abs=4 * ROUNDING_S)
    again = Export("in.gvs")
    assert again.value("cpu") == first.value("cpu") and again.value("elapsed") == first.value("elapsed")
    for line, table in again.regions.items():
        assert set(first.regions[line]) - set(table) == {"Min Parallel", "Max Parallel"}
        assert all(
            times == pytest.approx(first.regions[line][label], abs=0.002) for label, times in table.items()
        )
