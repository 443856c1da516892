"""A program without MPI that hangs or crashes leaves an experiment that names the place."""

import os
import signal
import time
from pathlib import Path

import pytest

from harness import (
    Experiment,
    compile_program,
    execute,
    find_libomp,
    line_with,
    lockstep,
    outcome,
    record,
    running,
)

HANGS = "lock_hangs.c"


def waits():
    """For each thread that waits for a lock: its line, the holder, and whether that is a cycle."""
    rows = [row for row in Experiment().rows("stuck") if "lock" in row["call"] or "critical" in row["call"]]
    return {row["thread"]: (row["line"], row["peer_thread"], row["in_cycle"]) for row in rows}


def await_waits(expected):
    deadline = time.monotonic() + 20
    while waits() != expected and time.monotonic() < deadline:
        time.sleep(0.05)
    assert waits() == expected


def summary():
    lines = lockstep("report", "x.lockstep", env={**os.environ, "COLUMNS": "80"}).stdout.splitlines()
    assert len(lines) <= 24 and max(map(len, lines)) <= 80
    return lines


@pytest.mark.parametrize(
    "how, expected",
    [
        ("twice", {0: ("locks it again", 0, True)}),
        ("barged", {1: ("wants the first", 2, True), 2: ("has barged in", 1, True)}),
        ("tried", {1: ("wants the first", 2, True), 2: ("has barged in", 1, True)}),
        ("reader", {0: ("wants to write", 1, True), 1: ("wants the first", 0, True)}),
        ("deadline", {0: ("will give up", 1, False), 1: ("wants the first", 0, False)}),
        ("abandoned", {0: ("comes too late", 1, False)}),
        ("handed_over", {0: ("locks it again", None, False)}),
        ("condition", {0: ("locks it again", 0, True)}),
    ],
)
def test_the_holder_of_a_lock(build, how, expected):
    expected = {thread: (line_with(HANGS, text), *rest) for thread, (text, *rest) in expected.items()}
    with running("--quiet", "--no-trace", build(HANGS), how) as (process, pid):
        await_waits(expected)
        os.kill(pid, signal.SIGKILL)
        process.wait()
    assert waits() == expected
    lines = summary()
    assert lines[1].startswith("Deadlock") == any(in_cycle for _, _, in_cycle in expected.values())
    assert "--view stuck" in lines[-1]


def test_a_handler_that_exits_leaves_the_deadlock(build):
    expected = {0: (line_with(HANGS, "locks it again"), 0, True)}
    with running("--quiet", build(HANGS), "twice") as (process, pid):
        await_waits(expected)
        os.kill(pid, signal.SIGTERM)
        assert process.wait() == signal.SIGTERM
    assert waits() == expected
    assert summary()[1] == "Deadlock: thread 0 waits for itself."


def test_locks_of_libomp():
    find_libomp()
    line = line_with("omp_stuck.c", "wants the other lock")
    with running("--quiet", compile_program("omp_stuck.c", "program", compiler="clang"), "omp_lock"):
        await_waits({0: (line, 1, True), 1: (line, 0, True)})


def test_threads_that_outlive_a_normal_end_are_not_stuck(build):
    assert record(build("parked_thread.c")).rows("stuck") == []
    assert "stuck" not in "".join(summary())


def test_a_timeout_says_what_was_running(phases):
    lines = lockstep("run", "--timeout", 0.5, phases, "first:60000").stderr.splitlines()
    assert "The run timed out." in lines and "--view stuck" in lines[-1]
    assert "last ran in" in lines[lines.index("The run timed out.") + 1]


def run_as_alone(*command):
    limited = ["prlimit", "--core=0"]
    result = lockstep("run", "--quiet", "-o", "x.lockstep", *limited, *command)
    alone = execute(*limited, *command)
    assert outcome(result)[:2] == outcome(alone)[:2]
    return [row for row in Experiment().rows("stuck") if row["call"] != "pthread_join"]


@pytest.mark.parametrize(
    "how, handler, call, text",
    [
        ("write", "none", "SIGSEGV", "writes nowhere"),
        ("write", "thread", "SIGSEGV", "writes nowhere"),
        ("write", "once", "SIGSEGV", "writes nowhere"),
        ("write", "raises", "SIGSEGV", "writes nowhere"),
        ("write", "exits", "SIGSEGV", "writes nowhere"),
        ("write", "aborts", "SIGSEGV", "writes nowhere"),
        ("call", "none", "SIGSEGV", "calls nothing"),
        ("divide", "none", "SIGFPE", "// divides"),
        ("trap", "none", "SIGILL", "// traps"),
        ("map", "none", "SIGBUS", "reads past the end"),
        ("assert", "none", "SIGABRT", "// asserts"),
        ("assert", "returns", "SIGABRT", "// asserts"),
        ("throw", "none", "SIGABRT", "// throws"),
        ("overflow", "none", "SIGSEGV", "int recurse"),
        ("overflow", "thread", "SIGSEGV", "int recurse"),
        ("overflow", "exits", "SIGSEGV", "int recurse"),
    ],
)
def test_a_crash(build, how, handler, call, text):
    (row,) = run_as_alone(build("crashes.cpp"), how, handler)
    line = line_with("crashes.cpp", text)
    assert (row["call"], Path(row["file"]).name, row["line"]) == (call, "crashes.cpp", line)
    assert row["thread"] == (handler == "thread")
    lines = summary()
    assert f"crashed with {call}" in lines[1] and f"crashes.cpp:{line}" in lines[1] + lines[2]


@pytest.mark.parametrize("how", ["write", "assert"])
def test_a_signal_that_is_survived_is_not_reported(build, how):
    assert run_as_alone(build("crashes.cpp"), how, "recovers") == []


@pytest.mark.parametrize("how, text", [("error", "gives up"), ("read", "misreads"), ("stop", None)])
def test_an_error_of_fortran(build, how, text):
    rows = run_as_alone(build("fails.f90"), how)
    expected = [("exit", line_with("fails.f90", text))] if text else []
    assert [(row["call"], row["line"]) for row in rows] == expected
