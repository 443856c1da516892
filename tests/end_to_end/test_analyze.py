"""`lockstep analyze`, on threads and over MPI, and the results that an experiment keeps."""

import shutil

import pytest

from harness import LOCKSTEP, ROOT, Experiment, assert_error, lockstep, running
from trace_writers import call, write_clog2

VIEWS = ["waits", "findings", "critical-path", "critical-threads", "efficiency", "concurrency"]
RESULTS = ["course.result", "mpi-waits.result", "thread-waits.result"]


def reports(experiment):
    return {view: experiment.report(view) for view in VIEWS}


def kept(experiment):
    return {path.name: path.stat().st_mtime_ns for path in experiment.path.glob("derived/*")}


@pytest.fixture(scope="module")
def original(find_mpi, tmp_path_factory):
    mpi, folder = find_mpi("openmpi"), tmp_path_factory.mktemp("chatter")
    job = mpi.record("outside", 3, mpi.build("chatter.c"), folder=folder)
    expected = reports(job)
    shutil.rmtree(job.path / "derived")
    return job, expected


@pytest.fixture
def expected(original):
    return original[1]


@pytest.fixture
def experiment(original):
    return Experiment(shutil.copytree(original[0].path, "x.lockstep"))


def test_messages_past_the_limit_of_tags_are_matched(experiment):
    last = experiment.waits("mpi/chatter.c", "/* the last")[0]
    assert (last["kind"], last["cause_rank"], last["cause_function"]) == ("late_sender", 0, "prepare_last")
    assert "no matching send" not in experiment.warnings("waits")


@pytest.mark.parametrize("limit", [1, 2, 3])
def test_the_top_waits_are_the_first_of_all(experiment, expected, limit):
    lines = lockstep("report", "--view", "waits", "--limit", limit).stdout.splitlines()
    rows = expected["waits"]["rows"]
    shown = [float(line.split()[0]) for line in lines[1 : 1 + limit]]
    assert shown == pytest.approx([row["wait_s"] for row in rows[:limit]], abs=0.00051)
    assert len(rows) > 2 * limit + 2 and lines[1 + limit].startswith(f"{len(rows) - limit} more rows")


@pytest.mark.parametrize("jobs", [1, 2, 4])
def test_any_number_of_threads_gives_the_same(experiment, expected, jobs):
    result = lockstep("analyze", "--jobs", jobs)
    assert (result.returncode, result.stderr) == (0, "") and "3 ranks" in result.stdout
    assert result.stdout.endswith("kept in x.lockstep/derived/\n")
    before = kept(experiment)
    assert sorted(before) == RESULTS
    assert reports(experiment) == expected
    assert {name: kept(experiment)[name] for name in RESULTS} == before


@pytest.mark.parametrize("ranks", [2, 5])
def test_any_number_of_ranks_gives_the_same(mpi, experiment, expected, ranks):
    result = mpi.execute([*mpi.launcher(ranks), LOCKSTEP, "analyze", experiment.path])
    assert (result.returncode, result.stderr, result.stdout.count("Lockstep: ")) == (0, "", 1)
    before = kept(experiment)
    assert sorted(before) == RESULTS
    assert reports(experiment) == expected
    assert {name: kept(experiment)[name] for name in RESULTS} == before


def test_a_new_question_is_answered_as_without_kept_results(experiment):
    question = "--speed-up", "prepare_last=3"
    expected = experiment.report("what-if", *question)
    assert lockstep("analyze", "-q").returncode == 0
    assert experiment.report("what-if", *question) == expected
    assert lockstep("html").returncode == 0


def test_a_part_of_the_run_neither_uses_nor_changes_them(experiment):
    expected = experiment.report("waits", "--until", "0.1")
    assert kept(experiment) == {}
    assert lockstep("analyze", "-q").returncode == 0
    assert experiment.report("waits", "--until", "0.1") == expected


def test_damaged_and_stale_results_are_passed_over(experiment, expected):
    assert lockstep("analyze", "-q").returncode == 0
    for path in experiment.path.glob("derived/*"):
        path.write_bytes(path.read_bytes()[:-9] + bytes(9))
    assert reports(experiment) == expected
    experiment.process_files()[-1].unlink()
    with_stale = reports(experiment)
    shutil.rmtree(experiment.path / "derived")
    assert reports(experiment) == with_stale != expected


def test_an_experiment_that_cannot_keep_them_still_opens(experiment, expected):
    (experiment.path / "derived").touch(0o444)  # which stops root too
    assert reports(experiment) == expected
    assert_error(lockstep("analyze"), 2, "cannot keep results")


def test_force_replaces_them(experiment):
    assert lockstep("analyze", "-q").returncode == 0
    assert lockstep("run", "-q", "--force", "-o", experiment.path, "true").returncode == 0
    assert not (experiment.path / "derived").exists()


def test_a_small_experiment_is_left_as_it_is():
    small = Experiment(shutil.copytree(ROOT / "tests/experiments/format-1-mpi.lockstep", "small"))
    expected = reports(small)
    assert kept(small) == {}
    assert lockstep("analyze", "-q", small.path).returncode == 0
    assert reports(small) == expected and sorted(kept(small)) == RESULTS


def test_refusals():
    assert_error(lockstep("analyze", "a", "b"), 2, "one experiment")
    assert_error(lockstep("analyze", write_clog2({(0, 0): call("f", 0, 1)})), 2, "CLOG2")
    with running("sh", "-c", "echo $$; sleep 60"):
        assert_error(lockstep("analyze", "x.lockstep"), 2, "still being recorded")


def test_one_rank_tells_of_a_failure(mpi):
    result = mpi.execute([*mpi.launcher(3), LOCKSTEP, "analyze", "absent"])
    assert result.returncode == 2 and result.stderr.count("lockstep: absent") == 1
    command = [*mpi.launcher(2), "env", "LOCKSTEP_MPI_LIBRARY=nowhere.so", LOCKSTEP, "analyze"]
    assert "nowhere.so" in mpi.execute(command).stderr
