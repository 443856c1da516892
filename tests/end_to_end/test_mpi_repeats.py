"""The short ways of calls that repeat give the same numbers as the long ones."""

import pytest


@pytest.fixture(scope="module")
def job(mpi, tmp_path_factory):
    return mpi.record("outside", 1, mpi.build("repeated_calls.c"), folder=tmp_path_factory.mktemp("repeats"))


def total(job, call, column, *options):
    return sum(row[column] for row in job.rows("mpi", *options) if row["call"] == call)


@pytest.mark.parametrize("options", [(), ("--since", "0.000001")], ids=["totals", "events"])
def test_every_call_counts(job, options):
    counts = [total(job, call, "calls", *options) for call in ("MPI_Iprobe", "MPI_Test", "MPI_Sendrecv")]
    assert counts == [200000, 20 * 2001 + 4000 * 5, 1000]


@pytest.mark.parametrize("options", [(), ("--since", "0.000001")], ids=["totals", "events"])
def test_polls_that_take_turns_count_at_their_own_sites(job, options):
    assert [row["calls"] for row in job.rows("mpi", *options) if row["call"] == "MPI_Testany"] == [120000] * 2


def test_work_between_polls_is_no_part_of_them(job):
    worked_s, rest_s = (int(usec) / 1e6 for usec in job.stdout.split())
    assert total(job, "MPI_Test", "time_s") < rest_s + worked_s / 4


def test_refused_messages_leave_the_rest_in_step(job):
    job.assert_messages()
    assert job.warnings("waits") == "" and job.rows("stuck") == []
