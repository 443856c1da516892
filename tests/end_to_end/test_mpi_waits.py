"""Planted waits between ranks come back at their lines, with the rank and the function that caused them."""

import pytest

from harness import file_name, line_with, lockstep, waited
from mpi_harness import BINDINGS

SOURCE = "waits.c"
CAUSES = {
    "late_sender": "before_sending",
    "late_receiver": "before_receiving",
    "collective": "before_joining",
}


@pytest.fixture(scope="module")
def job(mpi, tmp_path_factory):
    return mpi.record("outside", 3, mpi.build(SOURCE), folder=tmp_path_factory.mktemp("waits"))


@pytest.mark.parametrize(
    "case, waiters, kind, call",
    [
        ("receive", [0], "late_sender", "MPI_Recv"),
        ("wildcard", [0], "late_sender", "MPI_Recv"),
        ("probe", [1], "late_sender", "MPI_Probe"),
        ("wait_for_all", [0], "late_sender", "MPI_Waitall"),
        ("overtaken", [0], "late_sender", "MPI_Recv"),
        ("intercommunicator", [0], "late_sender", "MPI_Wait"),
        ("persistent", [2], "late_sender", "MPI_Wait"),
        ("synchronous_send", [1], "late_receiver", "MPI_Ssend"),
        ("large_send", [0], "late_receiver", "MPI_Send"),
        ("awaited_send", [2], "late_receiver", "MPI_Wait"),
        ("barrier", [0, 2], "collective", "MPI_Barrier"),
        ("reordered_allreduce", [0, 1], "collective", "MPI_Allreduce"),
        ("late_root", [0, 2], "collective", "MPI_Bcast"),
        ("early_root", [0], "collective", "MPI_Reduce"),
        ("barrier_across", [0], "collective", "MPI_Barrier"),
        ("awaited_allreduce", [1, 2], "collective", "MPI_Wait"),
    ],
)
def test_each_wait_names_its_cause(job, case, waiters, kind, call):
    for waiter in waiters:
        assert job.assert_wait(SOURCE, case, waiter, kind, call, CAUSES[kind])["thread"] == 0


@pytest.mark.parametrize("case, call", [("tight_polls", "MPI_Test"), ("sleepy_polls", "MPI_Iprobe")])
def test_polling_is_waiting(job, case, call):
    job.assert_wait(SOURCE, case, 0, "late_sender", call, "before_sending", share=0.3)


def test_polls_are_counted(job):
    found, true = job.found_calls(), job.true_calls()
    assert len(true) == 3 and {key: found.get(key) for key in true} == true


@pytest.mark.parametrize("case, rank", [("working_polls", 0), ("eager_send", 1)])
def test_a_late_peer_alone_makes_no_wait(job, case, rank):
    line, _, _ = job.planted(case, rank)
    assert waited(job.waits_at(SOURCE, line, rank)) == job.near(0)


def test_the_last_to_arrive_does_not_wait(job):
    line, late, _ = job.planted("barrier", 0)
    assert waited(job.waits_at(SOURCE, line, late)) == job.near(0)


def test_a_calls_time_includes_its_wait(job):
    line, _, seconds = job.planted("receive", 0)
    (row,) = [row for row in job.rows("mpi") if (file_name(row), row["line"]) == (SOURCE, line)]
    assert row["time_s"] == job.near(seconds, share=0.3)


def test_the_librarys_threads_have_no_rows(job):
    assert {(row["rank"], row["thread"]) for row in job.rows("waits")} == {(0, 0), (1, 0), (2, 0)}


def test_samples_are_under_the_call(mpi, monkeypatch):
    # A rank that yields its core to the late one may use no CPU time at all in the call.
    monkeypatch.setitem(mpi.environment, "OMPI_MCA_mpi_yield_when_idle", "0")
    job = mpi.record("outside", 3, mpi.build(SOURCE), "receive", "wildcard", "overtaken", "barrier")
    callers = {caller for caller, callee in job.calls() if callee == "MPI_Recv"}
    assert callers >= {"receive", "wildcard", "overtaken"}
    rows = job.rows("tree")
    functions = {row["id"]: row["function"] for row in rows}
    assert "main" in {functions.get(row["parent"]) for row in rows if row["function"] == "MPI_Barrier"}


def test_polls_take_next_to_no_disk(mpi):
    sizes = {}
    for case in "receive", "tight_polls":
        job = mpi.record("outside", 3, mpi.build(SOURCE), case, options=["--no-finalize"], folder=case)
        (pid,) = {row["pid"] for row in job.rows("threads", "--rank", 0)}
        # Files grow in steps, which are filled with zeros.
        content = b"".join(path.read_bytes() for path in job.path.glob(f"processes/*-{pid}-*"))
        sizes[case] = len(content) - content.count(0)
    ((polls, _),) = job.true_calls().values()
    assert sizes["tight_polls"] - sizes["receive"] < 30000 + polls / 10


def test_under_the_launcher(mpi):
    job = mpi.record("inside", 3, mpi.build(SOURCE), "wildcard", "large_send", "barrier")
    job.assert_wait(SOURCE, "wildcard", 0, "late_sender", "MPI_Recv", "before_sending")
    job.assert_wait(SOURCE, "large_send", 0, "late_receiver", "MPI_Send", "before_receiving")
    job.assert_wait(SOURCE, "barrier", 2, "collective", "MPI_Barrier", "before_joining")


def test_events_of_some_ranks(mpi):
    cases = ["receive", "wildcard", "synchronous_send"]
    job = mpi.record("inside", 3, mpi.build(SOURCE), *cases, options=["--trace-ranks", "0,1"])
    job.assert_wait(SOURCE, "receive", 0, "late_sender", "MPI_Recv", "before_sending")
    job.assert_wait(SOURCE, "synchronous_send", 1, "late_receiver", "MPI_Ssend", "before_receiving")
    assert "--trace-ranks" in job.warnings("waits")


@pytest.mark.parametrize("binding", BINDINGS)
def test_fortran(mpi, form, binding):
    source = "planted.F90"
    job = mpi.record(form, 2, mpi.build_fortran(source, binding))
    job.assert_wait(source, "late_sender", 0, "late_sender", "MPI_Recv", "planted::late_work")
    job.assert_wait(source, "late_receiver", 0, "late_receiver", "MPI_Ssend", "planted::late_work")
    job.assert_wait(source, "collective", 1, "collective", "MPI_Allreduce", "planted::late_work")
    # MPICH's mpi_f08 may choose the large-count forms.
    found = {(*key[:2], key[2].removesuffix("_c"), key[3]): value for key, value in job.found_calls().items()}
    assert found == job.true_calls()
    job.assert_messages()
    assert {"MPI_Recv", "MPI_Recv_c"} & job.times().keys()


def record_long_run(mpi, mode, *options):
    job = mpi.record("outside", 2, mpi.build("long_run.c"), mode, options=options)
    assert_ends_are_matched(job)
    return job


def assert_ends_are_matched(job):
    job.assert_wait("long_run.c", "last", 0, "late_sender", "MPI_Recv", "last_work_of_all")
    job.assert_wait("long_run.c", "last_barrier", 1, "collective", "MPI_Barrier", "last_work_of_all")


def count_calls(calls, name):
    return sum(count for key, (count, _) in calls.items() if key[2] == name)


def test_matching_after_a_late_start(mpi):
    job = record_long_run(mpi, "slow", "--start-after", 1)
    found = job.found_calls()
    if ("long_run.c", line_with("mpi/long_run.c", "MPI_Init"), "MPI_Init", 0) in found:
        pytest.skip("MPI took longer to start than the recording did")
    assert 0 < count_calls(found, "MPI_Recv") < 102


def test_matching_after_a_pause(mpi):
    job = record_long_run(mpi, "pause")
    job.assert_wait("long_run.c", "first", 0, "late_sender", "MPI_Recv", "first_work")
    found = job.found_calls()
    assert (count_calls(found, "MPI_Recv"), count_calls(found, "MPI_Send")) == (102 - 40, 102 - 50)


def test_matching_when_the_middle_is_dropped(mpi):
    job = record_long_run(mpi, "dense", "--max-size", "256K", "--no-finalize")
    assert lockstep("finalize", job.path).returncode == 0
    assert_ends_are_matched(job)
    job.assert_wait("long_run.c", "first", 0, "late_sender", "MPI_Recv", "first_work")
    assert job.summary()["traced_share"] < 1 and job.found_calls() == job.true_calls()
    job.assert_messages()


@pytest.fixture(scope="module")
def tangled(mpi, tmp_path_factory):
    return mpi.record("outside", 2, mpi.build("tangles.c"), folder=tmp_path_factory.mktemp("tangles"))


@pytest.mark.parametrize(
    "text, kind",
    [
        ("behind a wildcard", "late_sender"),
        ("behind a cancelled one", "late_sender"),
        ("between long sleeps", "late_sender"),
        ("after a jump", "collective"),
        ("of a group */", "collective"),
    ],
)
def test_matching_stays_in_step(tangled, text, kind):
    row, *_ = tangled.waits("mpi/tangles.c", text)
    assert (row["kind"], row["rank"], row["cause_rank"], row["cause_function"]) == (kind, 1, 0, "dawdle")
    assert row["wait_s"] == tangled.near(0.2, 0.4)
    assert tangled.warnings("waits") == ""


def test_a_type_that_is_freed_during_its_send(mpi):
    job = mpi.record("outside", 2, mpi.build("tangles.c"), "threads")
    assert [(row["messages"], row["bytes"]) for row in job.rows("messages")] == [(1, 16)]


@pytest.fixture(scope="module")
def hard(mpi, tmp_path_factory):
    return mpi.record("outside", 2, mpi.build("hard_to_follow.c"), folder=tmp_path_factory.mktemp("hard"))


def test_a_jump_through_a_pointer_is_not_guessed(hard):
    functions = {row["function"] for row in hard.rows("mpi") if row["call"] == "MPI_Barrier"}
    assert functions == {"main", "wait_through_a_pause"}


def test_the_events_have_every_poll(hard):
    for options in (), ("--since", "0.000001"):
        assert [row["calls"] for row in hard.rows("mpi", *options) if row["call"] == "MPI_Iprobe"] == [
            900,
            900,
        ]


def test_a_pause_is_no_part_of_a_wait(hard):
    row, *_ = hard.waits("mpi/hard_to_follow.c", "mostly paused")
    assert row["kind"] == "late_sender" and 0.1 < row["wait_s"] < 0.55
