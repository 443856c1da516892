"""Planted waits for threads, files and time come back at their lines, with their causes."""

import csv
import io
import os
import signal
import time

import pytest

from harness import Experiment, about, assert_error, lockstep, record, running, waited

THREADS = "thread_waits.c"
PARTS = ["running", "barrier", "lock", "condition", "join", "io", "sleep", "idle", "paused", "other"]


@pytest.mark.parametrize(
    "part, kind",
    [
        ("mutex", "lock"),
        ("rwlock", "lock"),
        ("spin", "lock"),
        ("semaphore", "condition"),
        ("condition", "condition"),
        ("barrier", "barrier"),
        ("join", "join"),
        ("once", "condition"),
    ],
)
def test_each_wait_names_its_cause(build, clock, part, kind):
    experiment = record("--clock", clock, build(THREADS), part)
    (row, *_) = experiment.waits(THREADS, f"waits for {part}")
    assert (row["kind"], row["thread"], row["wait_s"]) == (kind, 0, about(0.3))
    assert (row["cause_thread"], row["cause_function"]) == (1, "held_work")
    for thread in experiment.rows("threads"):
        assert sum(thread[f"{name}_s"] for name in PARTS) == pytest.approx(thread["wall_s"], abs=0.001)
    assert experiment.rows("threads")[0]["running_s"] < 0.1


def test_the_second_in_a_queue_blames_the_holder_too(build):
    rows = record(build(THREADS), "convoy").waits(THREADS, "waits for mutex")[:2]
    assert {(row["thread"], row["cause_thread"], row["cause_function"]) for row in rows} == {
        (0, 1, "held_work"),
        (2, 1, "held_work"),
    }


def test_a_signaller_that_keeps_the_mutex(build):
    (row, *_) = record(build(THREADS), "kept").waits(THREADS, "waits for condition")
    assert (row["wait_s"], row["cause_function"]) == (about(0.3), "held_work")


def test_a_holder_that_sleeps(build):
    (row, *_) = record(build(THREADS), "asleep").waits(THREADS, "waits for mutex")
    assert (row["wait_s"], row["cause_function"]) == (about(0.3), "nap_with_lock")


def test_short_waits_share_their_samples(build):
    rows = record(build(THREADS), "turns").waits(THREADS, "waits for turns")
    named = [row for row in rows if row["cause_function"]]
    assert waited(row for row in named if row["cause_function"] == "held_work") >= 0.6 * waited(named)
    assert waited(named) > 0 or len(os.sched_getaffinity(0)) == 1


def test_a_free_lock_writes_nothing(build):
    experiment = record("--no-finalize", build(THREADS), "free")
    assert experiment.rows("waits") == [] and experiment.process_files()[0].stat().st_size < 20000


def test_a_wait_in_progress_outlives_a_kill(build):
    with running("--quiet", build(THREADS), "deadlock") as (process, pid):
        time.sleep(0.5)
        assert waited(Experiment().waits(THREADS, "waits for mutex")) > 0.2
        os.kill(pid, signal.SIGKILL)
        process.wait()
    (row,) = Experiment().waits(THREADS, "waits for mutex")
    assert row["wait_s"] > 0.4 and (row["cause_thread"], row["cause_function"]) == (1, "held_work")


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_the_cxx_library(build, level):
    source = "library_waits.cpp"
    experiment = record(build(source, level))
    for part, kind in {
        "lock": "lock",
        "condition": "condition",
        "join": "join",
        "future": "condition",
    }.items():
        (row, *_) = experiment.waits(source, f"waits for {part}")
        assert (row["kind"], row["wait_s"], row["cause_function"]) == (kind, about(0.2), "held_work(long)")
    assert waited(experiment.waits(source, "/* sleeps")) == about(0.2)
    (row,) = experiment.waits(source, "/* writes")
    assert (row["function"], row["calls"], row["bytes"], row["path"]) == (
        "main",
        1000,
        10000,
        os.path.abspath("stream.txt"),
    )


@pytest.mark.parametrize("flags", [["-O0"], ["-D_FORTIFY_SOURCE=2", "-D_FILE_OFFSET_BITS=64"]])
def test_io_and_sleep(build, flags):
    source = "io_waits.c"
    experiment = record(build(source, *flags))
    for text, expected in {
        "reads pipe": ("io", "[pipe]", 5),
        "reads socket": ("io", "[socket]", 7),
        "waits for child": ("join", None, None),
        "/* naps": ("sleep", None, None),
        "/* polls": ("sleep", None, None),
        "left by a jump": ("sleep", None, None),
    }.items():
        (row,) = experiment.waits(source, text)
        assert (row["wait_s"], (row["kind"], row["path"], row["bytes"])) == (about(0.2), expected)
    assert experiment.waits(source, "does not wait") == []
    assert [row["path"] for row in experiment.waits(source, "/* opens")] == [os.path.abspath("direct.dat")]
    assert [row["calls"] for row in experiment.waits(source, "writes directly")] == [100]
    assert experiment.waits(source, "/* prints")[0]["bytes"] > 50000

    moved = {}
    for row in csv.DictReader(
        io.StringIO(lockstep("report", "--view", "waits", "--format", "csv", experiment.path).stdout)
    ):
        key = os.path.basename(row["path"]), row["call"]
        moved[key] = moved.get(key, 0) + int(row["bytes"] or 0)
    assert (moved["direct.dat", "write"], moved["direct.dat", "read"], moved["zero", "read"]) == (
        409600,
        1000,
        33,
    )
    assert moved['buffered, "odd".txt', "write"] == 100000
    assert experiment.waits(source, "follows a folder")[0]["path"] == "[pipe]"


def test_no_number_is_cut_in_a_narrow_terminal(build, monkeypatch):
    experiment = record(build("library_waits.cpp", "-O2"))
    monkeypatch.setenv("COLUMNS", "60")
    heading, main, *_ = lockstep("report", "--view", "threads", experiment.path).stdout.splitlines()
    assert heading.endswith("other") and "..." not in main and len(main) <= 60


def test_short_threads_can_be_too_many(build):
    core = min(os.sched_getaffinity(0))
    experiment = record("taskset", "-c", core, build("habits/many_threads.c"))
    assert {row["cores"] for row in experiment.rows("concurrency")} == {1}


def test_calls_are_counted_beside_a_handler_on_a_local_stack(build):
    experiment = record(build("habits/local_signal_stack.c"))
    assert waited(experiment.waits("habits/local_signal_stack.c", "is interrupted")) == about(0.2)


def test_a_process_killed_in_its_first_sleep():
    lockstep("run", "-o", "x.lockstep", "--timeout", 0.4, "sleep", 100)
    assert Experiment().rows("threads")[0]["sleep_s"] == about(0.4)


@pytest.mark.parametrize("size", ["1048576", "1M", "1mb", "1MiB", "0.5G"])
def test_sizes(size):
    assert record("--max-size", size, "true").summary()["traced_share"] == 1


@pytest.mark.parametrize(
    "size, part", [("lots", "such as 500M"), ("-1M", "such as"), ("1X", "such as"), ("100", "at least 256K")]
)
def test_wrong_sizes(size, part):
    assert_error(lockstep("run", "--max-size", size, "true"), 125, "--max-size", part)
