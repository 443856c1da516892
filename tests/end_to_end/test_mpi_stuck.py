"""A job that hangs or dies leaves an experiment that names the place."""

import os
import signal
import time

import pytest

from harness import Experiment, file_name, line_with, lockstep, running, wait_until
from mpi_harness import Job

# The launch form varies with the language, since the two have no bearing on each other.
LANGUAGES = {"C": "outside", "MPIF_H": "inside", "USE_MPI": "outside", "USE_MPI_F08": "inside"}


class Program:
    def __init__(self, mpi, language):
        self.source = "stuck.c" if language == "C" else "stuck.F90"
        self.path = mpi.build(self.source) if language == "C" else mpi.build_fortran(self.source, language)
        self.form = LANGUAGES[language]

    def place(self, function, text):
        return function, self.source, line_with(f"mpi/{self.source}", text)


def place(row):
    return row["function"].split("::")[-1], file_name(row), row["line"]


def by_rank(job):
    rows = job.rows("stuck")
    assert {row["thread"] for row in rows} == {0} and len({row["rank"] for row in rows}) == len(rows)
    return {row["rank"]: row for row in rows}


def awaited(row):
    return row["call"].removesuffix("_c"), row["peer"], row["tag"], row["in_cycle"]


def summary_text():
    """By a relative path, since the scratch directory has the test's name."""
    return lockstep("report", "x.lockstep").stdout


def assert_summary_leads_with(*parts):
    lead = "\n".join(summary_text().splitlines()[:12])
    for part in parts:
        assert part in lead or part.capitalize() in lead


def assert_deadlock(job, program):
    rows = by_rank(job)
    assert {rank: awaited(row) for rank, row in rows.items()} == {
        0: ("MPI_Recv", 1, 10, True),
        1: ("MPI_Recv", 0, 11, True),
        2: ("MPI_Probe", 0, 12, False),
    }
    _, file, line = receive = program.place("head_to_head", "receives first")
    assert [place(rows[rank]) for rank in range(3)] == [
        receive,
        receive,
        program.place("head_to_head", "looks on"),
    ]
    assert min(row["wait_s"] for row in rows.values()) > 0.3 and not job.summary()["complete"]
    assert_summary_leads_with("deadlock", f"{file}:{line}")


def test_a_deadlock_of_ranks_that_yield(find_mpi):
    mpi = find_mpi("openmpi")
    program = Program(mpi, "C")
    with mpi.hanging(program.form, 3, program.path, "head_to_head", yields=True) as job:
        assert_deadlock(job, program)
    assert {rank for rank, row in by_rank(job).items() if row["in_cycle"]} == {0, 1}


@pytest.mark.parametrize("language", ["C", "MPIF_H", "USE_MPI_F08"])
def test_a_deadlock_while_it_runs_and_once_killed(mpi, language):
    program = Program(mpi, language)
    with mpi.hanging(program.form, 3, program.path, "head_to_head") as job:
        assert_deadlock(job, program)
    assert_deadlock(job, program)
    assert lockstep("finalize", job.path).returncode == 0
    assert_deadlock(job, program)


@pytest.mark.parametrize("language", ["C", "USE_MPI_F08"])
def test_a_skipped_barrier(mpi, language):
    """Rank 2 has gone on to MPI_Finalize, and rank 3 is still working."""
    program = Program(mpi, language)
    with mpi.hanging(program.form, 4, program.path, "skipped_barrier") as job:
        pass
    rows = by_rank(job)
    _, file, line = barrier = program.place("skipped_barrier", "is skipped")
    for row in rows[0], rows[1]:
        assert (row["call"], row["peer"], row["missing"], place(row)) == ("MPI_Barrier", 2, "2,3", barrier)
    assert rows[2]["call"] == "MPI_Finalize" and 3 not in rows
    assert_summary_leads_with(f"{file}:{line}")


def test_each_way_to_be_stuck(mpi):
    program = Program(mpi, "C")
    with mpi.hanging("inside", 5, program.path, "assorted") as job:
        pass
    assert {rank: (*awaited(row), place(row)) for rank, row in by_rank(job).items()} == {
        0: ("MPI_Recv", None, 21, False, program.place("assorted", "takes any")),
        1: ("MPI_Waitall", 3, 22, False, program.place("assorted", "has one of two")),
        2: ("MPI_Ssend", 3, 23, False, program.place("assorted", "sends to the fourth")),
        4: ("MPI_Test", 3, 24, False, program.place("assorted", "/* polls")),
    }
    assert "deadlock" not in summary_text().lower()


@pytest.mark.parametrize(
    "language, how, text",
    [
        ("C", "MPI_Abort", "gives up"),
        ("C", "SIGSEGV", "faults"),
        ("C", "SIGABRT", "aborts"),
        ("USE_MPI", "MPI_Abort", "gives up"),
        ("MPIF_H", "SIGSEGV", "faults"),
    ],
)
def test_a_rank_that_dies(mpi, language, how, text):
    program = Program(mpi, language)
    result = mpi.execute(["prlimit", "--core=0", *mpi.command(program.form, 2, [program.path, how])])
    assert result.returncode == 7 if how == "MPI_Abort" else result.returncode != 0
    job = Job(".")
    rows = by_rank(job)
    _, file, line = fault = program.place("fail", text)
    assert (rows[1]["call"], place(rows[1])) == (how, fault)
    assert awaited(rows[0]) == ("MPI_Recv", 1, 30, False)
    assert place(rows[0]) == program.place("fail", "is left waiting")
    assert_summary_leads_with(f"{file}:{line}")


@pytest.mark.parametrize(
    "how, first, second",
    [
        ("mutex", "wants the second mutex", "wants the first mutex"),
        ("join", "/* joins", "wants the first mutex"),
        ("omp_lock", "wants the other lock", "wants the other lock"),
        ("omp_barrier", "waits for the team", "wants the other lock"),
    ],
)
def test_threads_deadlock_without_mpi(build, how, first, second):
    source = "omp_stuck.c"
    lines = [line_with(source, text) for text in (first, second)]
    with running("--quiet", build(source), how) as (process, pid):
        time.sleep(0.3)
        live = Experiment().rows("stuck")
        os.kill(pid, signal.SIGKILL)
        process.wait()
    for rows in live, Experiment().rows("stuck"):
        assert sorted((row["thread"], row["peer_thread"], row["line"], row["in_cycle"]) for row in rows) == [
            (0, 1, lines[0], True),
            (1, 0, lines[1], True),
        ]
    assert_summary_leads_with("deadlock", f"{source}:{lines[0]}")


def story():
    return " ".join(lockstep("report", "--view", "stuck", "x.lockstep").stdout.split())


@pytest.mark.parametrize(
    "how, ranks, cycle, words",
    [
        ("wrong_tag", 2, {0, 1}, "it has tag 5, not tag 6"),
        ("ring_of_sends", 5, {0, 1, 2, 3, 4}, "Ranks 0-4 wait in MPI_Send"),
        ("wildcard", 3, {0, 1, 2}, "a message from any rank"),
        ("mismatch", 2, {0, 1}, "for rank 1, which has not called it"),
        ("second_thread", 2, set(), "last ran in endless_work"),
        ("any", 3, set(), "last ran in endless_work"),
        ("polls", 3, set(), "last ran in endless_work"),
        ("healthy", 2, set(), "The run was cut short"),
    ],
)
def test_only_a_real_cycle_is_a_deadlock(mpi, how, ranks, cycle, words):
    def in_cycle():
        return {row["rank"] for row in job.rows("stuck") if row["in_cycle"]}

    with mpi.hanging("outside", ranks, mpi.build("hangs.c"), how) as job:
        wait_until(lambda: in_cycle() >= cycle)
        assert [in_cycle() for _ in range(3)] == [cycle] * 3
    # The last sample may fall where the work reads the clock.
    assert in_cycle() == cycle and words in story().replace("clock_usec", "endless_work")


def test_a_thread_of_the_library_will_not_answer(find_mpi):
    mpi = find_mpi("openmpi")
    library = mpi.build("mca_sleeper.c", "-shared", "-fPIC")
    with mpi.hanging("outside", 2, mpi.build("hangs.c"), "wrong_tag", library) as job:
        wait_until(lambda: len(job.rows("stuck")) == 2)
    assert [(row["rank"], row["in_cycle"]) for row in job.rows("stuck")] == [(0, True), (1, True)]


def test_a_rank_that_exits_without_finalizing(mpi):
    mpi.execute(mpi.command("outside", 2, [mpi.build("hangs.c"), "leave_early"]))
    line = line_with("mpi/hangs.c", "leaves early")
    row = by_rank(Job("."))[1]
    assert (row["call"], place(row)) == ("exit", ("leave_early", "hangs.c", line))
    assert_summary_leads_with("exited with code 3", f"hangs.c:{line}")
