"""The analysis under sanitizers, and of a trace so large that it needs $TMPDIR."""

import os
import shutil
import subprocess
import time

import pytest

from harness import (
    BUILD,
    LOCKSTEP,
    ROOT,
    Experiment,
    assert_error,
    compile_program,
    execute,
    is_alive,
    outcome,
    view_names,
    wait_until,
)
from mpi_harness import lockstep_run
from soak_harness import chance, killed_at_end, rounds

FORMATS = ["callgrind", "clog2", "folded", "gvs", "otf2", "perfetto", "perfsuite", "pprof"]
PROGRAMS = ["omp_long_run.c", "habits/lock_kinds.c", "habits/fork_workers.c", "habits/cxx_throw.cpp"]
CROWD = 130, 300  # so many threads that the timeline draws their turns ahead


@pytest.fixture(scope="module", params=["address", "thread"])
def sanitized(request):
    subprocess.run([ROOT / "scripts/build-sanitized", request.param], check=True)
    return BUILD / f"sanitized-{request.param}/bin/lockstep"


def make_synthetic_job(ranks, steps, step_usec):
    execute("make", "-C", BUILD, "synthetic-job", check=True)
    made = execute(BUILD / "bench/synthetic-job", ranks, steps, step_usec, check=True)
    shutil.move(made.stdout.strip(), "x.lockstep")


def assert_as_usual(sanitized, *arguments):
    """A sanitizer's report would be on stderr. Each command works its results out afresh."""
    outcomes = []
    for command in LOCKSTEP, sanitized:
        for name in "x.lockstep/derived", "out":
            execute("rm", "-rf", name)
        outcomes.append(outcome(execute(command, *arguments, "x.lockstep")))
    assert outcomes[1][2] == outcomes[0][2], f"{arguments}\n{outcomes[1][2]}"
    assert outcomes[1] == outcomes[0] and outcomes[0][0] in (0, 2), arguments


def assert_all_as_usual(sanitized, dice):
    commands = [
        ["report", "--view", view, "--format", dice.choice(["text", "json", "csv"])] for view in view_names()
    ]
    commands += [["export", "--to", format, "-o", "out"] for format in FORMATS]
    commands += [["html", "-o", "out"], ["gprof"], ["diff", "x.lockstep"], ["report", "--since", "0.05"]]
    for command in ["analyze", "--jobs", 4], *dice.sample(
        commands, min(len(commands), rounds(len(commands)))
    ):
        assert_as_usual(sanitized, *command)


def test_analysts_of_a_large_trace(sanitized, find_mpi):
    mpi, dice = find_mpi("openmpi"), chance("analysts")
    mpi.record("outside", 4, mpi.build("chatter.c"))
    for jobs in 4, *(dice.randrange(2, 9) for _ in range(rounds(4))):
        assert_as_usual(sanitized, "analyze", "--jobs", jobs)
        assert_as_usual(sanitized, "report", "--view", "waits")


def test_many_ranks(sanitized):
    dice = chance("many ranks")
    make_synthetic_job(dice.randrange(*CROWD), dice.randrange(40, 100), 10000)
    assert_all_as_usual(sanitized, dice)


def test_many_threads(sanitized):
    dice = chance("many threads")
    program = compile_program(ROOT / "bench/thread_traffic.c", "traffic")
    execute(*lockstep_run(), program, dice.randrange(*CROWD), 20, check=True)
    assert_all_as_usual(sanitized, dice)


def test_analysts_that_are_ranks(sanitized, find_mpi):
    mpi, views = find_mpi("mpich"), ["waits", "findings", "critical-path"]
    make_synthetic_job(CROWD[0], 100, 10000)
    usual = [Experiment().report(view) for view in views]
    execute("rm", "-rf", "x.lockstep/derived")
    # What MPI's plugins keep counts as leaked once they are unloaded.
    command = ["env", "ASAN_OPTIONS=detect_leaks=0", sanitized, "analyze", "-q"]
    result = mpi.execute([*mpi.launcher(3), *command], timeout=120)
    assert outcome(result) == (0, "", "")
    assert [Experiment().report(view) for view in views] == usual


@pytest.mark.parametrize(
    "path", sorted((ROOT / "tests/experiments").glob("*.lockstep")), ids=os.path.basename
)
def test_stored_experiment(sanitized, path):
    shutil.copytree(path, "x.lockstep")
    assert_all_as_usual(sanitized, chance("stored", path.name))


@pytest.mark.parametrize("name", PROGRAMS)
def test_killed_experiment(sanitized, build, name):
    dice = chance("sanitized", name)
    with killed_at_end("--no-finalize", "--heap", "--rate", 5000, build(name)):
        time.sleep(dice.uniform(0.2, 1))
    wait_until(lambda: not any(is_alive(row["pid"]) for row in Experiment().rows("threads")))
    assert_as_usual(sanitized, "report", "--view", "tree")
    result = execute(sanitized, "finalize", "x.lockstep")
    assert result.returncode == 0 and "Sanitizer" not in result.stderr, result.stderr
    assert_all_as_usual(sanitized, dice)


def test_full_temporary_directory(small_disk):
    make_synthetic_job(8, 400000, 10000)
    usual, dice = Experiment().report("findings"), chance("spill")
    for megabytes in 1, *(dice.randrange(1, 100) for _ in range(rounds(10))):
        execute("rm", "-rf", "x.lockstep/derived")
        command = dice.choice(
            [["analyze", "--jobs", 4], ["report", "--view", "findings"], ["html", "-o", "out"]]
        )
        script = 'TMPDIR=small exec "$0" "$@" x.lockstep'
        result = small_disk(script, LOCKSTEP, *command, size=f"{megabytes}m")
        if megabytes == 1 or result.returncode != 0:
            assert_error(result, 2, "No space left", "set TMPDIR")
            assert sorted(set(os.listdir()) - {"out"}) == ["small", "x.lockstep"]
        assert Experiment().report("findings") == usual
