"""Parallel launches: one experiment and one summary for each, however they start and end."""

import contextlib
import json
import os
import shlex
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from harness import LOCKSTEP, Experiment, assert_error, execute, is_alive, lockstep, wait_until
from mpi_harness import FORMS, INSTALLS

RUN = [LOCKSTEP, "run"]
SHELL_RUN = f"{shlex.quote(str(LOCKSTEP))} run"

# Like ssh, it clears the environment. The host's monotonic clock is a day ahead.
REMOTE_SHELL = """#!/bin/sh
while [ "${1#-}" != "$1" ]; do shift; done
host=$1
shift
exec env -i PATH="$PATH" HOME="$HOME" unshare --uts --time --monotonic 86400 --fork \\
    sh -c "hostname $host; $*"
"""


class Launcher:
    def __init__(self, mpi):
        self.is_hydra = mpi.family == "mpich"
        over_tcp = ["--mca", "btl", "self,tcp", "--mca", "btl_tcp_if_include", "lo", "--mca", "pml", "ob1"]
        self.mpirun = [*mpi.mpirun, *([] if self.is_hydra else over_tcp)]
        self.program = mpi.build("ranks.c")

    def command(self, form, *program, options=(), launch=("-np", 2)):
        if form == "outside":
            return [*RUN, *options, *self.mpirun, *launch, *program]
        return [*self.mpirun, *launch, *RUN, *options, *program]

    def on_two_hosts(self):
        if execute("unshare", "--uts", "--time", "--fork", "true").returncode != 0:
            pytest.skip("namespaces cannot be made here")
        shell = script("remote-shell", REMOTE_SHELL)
        if self.is_hydra:
            reach = ["-launcher", "ssh", "-launcher-exec", shell, "-localhost", "127.0.0.1"]
            return [*reach, "-hosts", "127.0.0.1,far", "-np", 2]
        return ["--mca", "plm_rsh_agent", shell, "--host", "localhost,far", "-np", 2]


@pytest.fixture(scope="module", params=INSTALLS, ids=os.path.basename)
def mpi(request, find_mpi):
    return Launcher(find_mpi(request.param))


def script(name, text):
    Path(name).write_text(text)
    Path(name).chmod(0o755)
    return Path(name).absolute()


def launch(command):
    """Its input stays open: MPICH's launcher dies of SIGPIPE if it passes the end to a finished job."""
    reading, writing = os.pipe()
    with open(reading) as silence, open(writing, "w"):
        return execute(*command, stdin=silence)


def experiments():
    return sorted(path.name for path in Path().iterdir() if "lockstep" in path.name)


def manifest(path):
    return json.loads(Path(path, "experiment.json").read_text())


def endings(path):
    found = [json.loads(file.read_text()) for file in Path(path, "job").glob("*.end")]
    return {ending["rank"]: (ending["exit_code"], ending["signal"]) for ending in found}


def summaries(text):
    return text.count("Lockstep: ")


def is_finalized(path):
    return all(file.read_bytes()[24] & 1 for file in Experiment(path).process_files())


def slurm(rank, size, step=0, **more):
    variables = {"JOB_ID": 41, "STEP_ID": step, "PROCID": rank, "STEP_NUM_TASKS": size, **more}
    return {**os.environ, **{f"SLURM_{name}": str(value) for name, value in variables.items()}}


def start_ranks(environments, *command):
    words = [str(word) for word in command]
    return [subprocess.Popen(words, env=each, stderr=subprocess.PIPE, text=True) for each in environments]


def gather(ranks):
    text = "".join(rank.communicate(timeout=60)[1] for rank in ranks)
    return [rank.returncode for rank in ranks], text


def srun(size, *command, **variables):
    return gather(start_ranks([slurm(rank, size, **variables) for rank in range(size)], *command))


@contextlib.contextmanager
def deadlock(command):
    """Yields the command's process and the ranks' pids, once both ranks are about to hang."""
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([str(w) for w in command], text=True, start_new_session=True, **pipes) as process:
        pids = []
        try:
            pids += [int(process.stdout.readline()) for _ in range(2)]
            yield process, pids
        finally:
            for pid in filter(is_alive, [process.pid, *pids]):
                os.kill(pid, signal.SIGKILL)


def assert_ended_with_report(process, pids):
    text = process.communicate(timeout=60)[1]
    assert summaries(text) == 1 and "still running" not in text
    assert not any(map(is_alive, pids))
    assert is_finalized("x.lockstep")
    assert 0 < manifest("x.lockstep")["interrupted_ns"] <= manifest("x.lockstep")["wall_ns"]
    assert not Experiment().summary()["complete"]


@pytest.mark.parametrize("form", FORMS)
def test_one_experiment_of_the_ranks_alone(mpi, form):
    result = launch(mpi.command(form, mpi.program))
    assert (result.returncode, summaries(result.stderr), experiments()) == (0, 1, ["ranks.1.lockstep"])
    experiment = Experiment("ranks.1.lockstep")
    summary, threads = experiment.summary(), experiment.rows("threads")
    assert {row["pid"] for row in threads} == set(map(int, result.stdout.split()))
    assert (summary["processes"], summary["complete"], summary["traced_share"]) == (2, True, 1)
    assert summary["cpu_s"] == pytest.approx(sum(row["cpu_s"] for row in threads), abs=0.02)
    assert "no profile" not in experiment.warnings() and is_finalized(experiment.path)


def test_the_daemon_of_a_singleton_stays_out(mpi):
    assert launch([*RUN, "-o", "x.lockstep", mpi.program]).returncode == 0
    assert (Experiment().summary()["processes"], Experiment().summary()["complete"]) == (1, True)


def test_launches_at_once_and_different_programs(mpi):
    command = [str(word) for word in [*mpi.mpirun, "-np", 2, *RUN, "true", ":", "-np", 1, *RUN, "echo"]]
    codes, text = gather(start_ranks([os.environ] * 2, *command))
    assert (codes, summaries(text)) == ([0, 0], 2)
    assert [endings(path) for path in experiments()] == [dict.fromkeys(range(3), (0, 0))] * 2


def test_a_run_inside_a_run_yields(mpi):
    result = launch(mpi.command("outside", *RUN, mpi.program, options=["-o", "x.lockstep"]))
    assert (result.returncode, summaries(result.stderr), experiments()) == (0, 1, ["x.lockstep"])
    assert Experiment().summary()["processes"] == 2 and Experiment().times()["hot_work"] > 0


def test_a_rank_with_its_own_preload_is_recorded(mpi):
    setting = ["-genv", "LD_PRELOAD", "libm.so.6"] if mpi.is_hydra else ["-x", "LD_PRELOAD=libm.so.6"]
    result = launch(mpi.command("outside", "printenv", "LD_PRELOAD", launch=[*setting, "-np", 1]))
    assert result.stdout.startswith("libm.so.6:")
    assert Experiment("printenv.1.lockstep").summary()["processes"] == 1


def test_a_static_rank_is_named(mpi, build):
    launch(mpi.command("outside", build("habits/plain.c", "-static"), options=["-o", "x.lockstep"]))
    assert "statically linked" in Experiment().warnings()


@pytest.mark.parametrize("form", FORMS)
def test_settings_reach_another_host(mpi, form):
    show = "echo $LOCKSTEP_TRACE_RANKS $OWN; i=0; while [ $i -lt 50000 ]; do i=$((i + 1)); done"
    own = ["-genv", "OWN", "kept"] if mpi.is_hydra else ["-x", "OWN=kept"]
    options = ["-o", "it's x.lockstep", "--duration", 1000, "--trace-ranks", "0,2-5"]
    result = launch(mpi.command(form, "sh", "-c", show, options=options, launch=own + mpi.on_two_hosts()))
    assert (result.returncode, result.stdout, summaries(result.stderr)) == (0, "0,2-5 kept\n" * 2, 1)
    experiment = Experiment("it's x.lockstep")
    threads = experiment.rows("threads")
    assert sorted(row["host"] for row in threads) == sorted(["far", os.uname().nodename])
    assert all(row["cpu_s"] > 0 for row in threads)
    assert experiment.summary()["complete"] and experiment.summary()["wall_s"] < 1000


def test_a_remote_shell_that_keeps_the_environment_stays_out(mpi):
    hosts = mpi.on_two_hosts()
    script("remote-shell", REMOTE_SHELL.replace("env -i", "env"))
    assert launch(mpi.command("outside", "true", options=["-o", "x.lockstep"], launch=hosts)).returncode == 0
    assert [row["name"] for row in Experiment().rows("threads")] == ["true"] * 2


def test_the_users_fork_agent_and_list_of_variables_still_work(mpi):
    if mpi.is_hydra:
        pytest.skip("these are settings of Open MPI")
    agent = ["--mca", "orte_fork_agent", "env A=1", "--mca", "odls_base_exec_agent", "env A=1"]
    words = [*agent, "--mca", "mca_base_env_list", "B=2", *mpi.on_two_hosts()]
    result = launch(
        mpi.command("outside", "sh", "-c", "echo $A$B", options=["-o", "x.lockstep"], launch=words)
    )
    assert result.stdout == "12\n" * 2 and Experiment().summary()["processes"] == 2


@pytest.mark.parametrize("ending", ["crash", "abort"])
def test_a_failed_rank_leaves_one_summary(mpi, ending):
    result = launch(mpi.command("inside", mpi.program, ending, options=["-o", "x.lockstep"]))
    assert result.returncode != 0 and summaries(result.stderr) == 1
    assert len(endings("x.lockstep")) == 2 and is_finalized("x.lockstep")
    assert Experiment().times()["hot_work"] > 0 and not Experiment().summary()["complete"]
    if ending == "crash":
        assert endings("x.lockstep")[1] == (0, signal.SIGSEGV)
        assert manifest("x.lockstep")["signal"] == signal.SIGSEGV


@pytest.mark.parametrize("form", FORMS)
def test_ctrl_c_ends_a_deadlock_with_a_report(mpi, form):
    with deadlock(mpi.command(form, mpi.program, "hang", options=["-o", "x.lockstep"])) as (process, pids):
        os.killpg(process.pid, signal.SIGINT)
        assert_ended_with_report(process, pids)


@pytest.mark.parametrize("form", FORMS)
def test_sigterm_to_every_process_ends_with_a_report(mpi, form):
    with deadlock(mpi.command(form, mpi.program, "hang", options=["-o", "x.lockstep"])) as (process, pids):
        family = [process.pid]
        for pid in family:
            for children in Path(f"/proc/{pid}/task").glob("*/children"):
                family += map(int, children.read_text().split())
        for pid in family:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGTERM)
        assert_ended_with_report(process, pids)


def test_sigterm_to_run_alone_ends_the_launcher_of_a_script(mpi):
    job = shlex.join(map(str, [*mpi.mpirun, "-np", 2, mpi.program, "hang"]))
    with deadlock([*RUN, "-o", "x.lockstep", "sh", "-c", f"{job}; true"]) as (process, pids):
        process.terminate()
        assert_ended_with_report(process, pids)


@pytest.mark.parametrize("form", FORMS)
def test_the_timeout_ends_with_a_report(mpi, form):
    options = ["-o", "x.lockstep", "--timeout", 1]
    result = launch(mpi.command(form, mpi.program, "hang", options=options))
    assert summaries(result.stderr) == 1 and "still running" not in result.stderr
    assert not any(is_alive(line) for line in result.stdout.splitlines() if line.isdigit())
    assert manifest("x.lockstep")["timed_out"] and manifest("x.lockstep")["interrupted_ns"] >= 1e9


@pytest.mark.parametrize("options", [[], ["-o", "true.1.lockstep"]])
def test_many_ranks_share_one_experiment(options):
    codes, text = srun(64, *RUN, *options, "true")
    assert (set(codes), summaries(text), experiments()) == ({0}, 1, ["true.1.lockstep"])
    assert Experiment("true.1.lockstep").summary()["processes"] == 64
    assert manifest("true.1.lockstep")["process_files"] == 64 and is_finalized("true.1.lockstep")


def test_each_run_ends_as_its_program_did():
    codes, _ = srun(3, *RUN, "-o", "x.lockstep", "sh", "-c", "[ $SLURM_PROCID = 2 ] && exit 5; exit 0")
    assert codes == [0, 0, 5] and manifest("x.lockstep")["exit_code"] == 5
    assert endings("x.lockstep") == {0: (0, 0), 1: (0, 0), 2: (5, 0)}


def test_steps_and_restarts_do_not_mix():
    halves = [slurm(0, 2), slurm(1, 2, step=1), slurm(1, 2, RESTART_COUNT=1)]
    codes, text = gather(start_ranks(halves, *RUN, "false"))
    assert (codes, summaries(text), len(experiments())) == ([1] * 3, 3, 3)
    assert "only 1 of the job's 2 ranks" in Experiment("false.1.lockstep").warnings()


@pytest.mark.parametrize(
    "rank, job",
    [
        ("PMIX_RANK", "PMIX_NAMESPACE"),
        ("PALS_RANKID", "PALS_APID"),
        ("ALPS_APP_PE", "ALPS_APP_ID"),
        ("FLUX_TASK_RANK", "FLUX_JOB_ID"),
        ("JSM_NAMESPACE_RANK", "PMIX_NAMESPACE"),
        ("PMI_RANK", "I_MPI_HYDRA_UUID"),
        ("PMI_RANK", "PMI_JOBID"),
    ],
)
def test_other_launchers_are_known(rank, job):
    sizes = dict.fromkeys(["PMI_SIZE", "FLUX_JOB_SIZE", "JSM_NAMESPACE_SIZE"], "2")
    ranks = [{**os.environ, **sizes, rank: number, job: name} for name in "ab" for number in "01"]
    gather(start_ranks(ranks, *RUN, "-q", "true"))
    assert [sorted(endings(path)) for path in experiments()] == [[0, 1]] * 2


def test_a_batch_script_is_no_rank():
    batch = {**os.environ, "SLURM_JOB_ID": "41", "SLURM_PROCID": "0", "SLURM_NTASKS": "4"}
    assert lockstep("run", "true", env=batch).returncode == 0
    assert not Path("true.1.lockstep/job").exists()


def test_a_launcher_inside_a_step_counts_its_own_ranks(mpi):
    step = [f"{name}={value}" for name, value in slurm(0, 1).items() if name.startswith("SLURM_")]
    launch([*mpi.mpirun, "-np", 2, "env", *step, *RUN, "true"])
    assert [sorted(endings(path)) for path in experiments()] == [[0, 1]]


def test_a_rank_that_starts_after_the_summary_is_added():
    first = lockstep("run", "false", env=slurm(0, 2))
    second = lockstep("run", "false", env=slurm(1, 2))
    assert (summaries(first.stderr + second.stderr), experiments()) == (1, ["false.1.lockstep"])
    assert "now shows all 2" in second.stderr
    assert manifest("false.1.lockstep")["process_files"] == 2 and is_finalized("false.1.lockstep")


def test_a_second_run_in_each_rank_makes_a_second_experiment():
    codes, text = srun(8, "sh", "-c", f"{SHELL_RUN} true && {SHELL_RUN} true")
    assert (set(codes), summaries(text)) == ({0}, 2)
    assert [len(endings(path)) for path in experiments()] == [8, 8]


def test_force_in_a_second_run_replaces_the_first():
    run = f"{SHELL_RUN} --force -o x.lockstep"
    codes, text = srun(8, "sh", "-c", f"{run} sleep 0.0$SLURM_PROCID && {run} true")
    assert (set(codes), summaries(text)) == ({0}, 2)
    assert [row["name"] for row in Experiment().rows("threads")] == ["true"] * 8


@pytest.mark.parametrize("step", [0, 1], ids=["same key", "other key"])
def test_an_existing_experiment_is_replaced_once_and_only_with_force(step):
    srun(8, *RUN, "-o", "x.lockstep", "true")
    before = Experiment().process_files()
    codes, text = srun(8, *RUN, "-o", "x.lockstep", "true", step=step)
    assert (set(codes), Experiment().process_files()) == ({125}, before) and "--force" in text
    codes, text = srun(8, *RUN, "--force", "-o", "x.lockstep", "true", step=step)
    after = Experiment().process_files()
    assert (set(codes), summaries(text), len(after)) == ({0}, 1, 8) and not set(before) & set(after)


def test_each_rank_can_have_its_own_experiment():
    codes, text = srun(2, "sh", "-c", f"{SHELL_RUN} -o $SLURM_PROCID.lockstep false")
    assert (codes, summaries(text)) == ([1, 1], 2)
    assert [list(endings(path)) for path in experiments()] == [[0], [1]]


def test_ranks_spool():
    Path("spool").mkdir()
    codes, text = srun(4, *RUN, "--spool", "spool", "-o", "x.lockstep", "true")
    assert (set(codes), summaries(text), os.listdir("spool")) == ({0}, 1, [])
    assert Experiment().summary()["processes"] == 4 and Experiment().warnings() == ""


def test_a_host_without_the_spool_writes_to_the_experiment():
    elsewhere = ["sh", "-c", "LOCKSTEP_DIRECTORY=$PWD/missing exec sleep 0"]
    assert lockstep("run", "--spool", ".", "-o", "x.lockstep", *elsewhere).returncode == 0
    assert len(Experiment().process_files()) == 2 and Experiment().summary()["complete"]


def test_killing_a_ranks_run_kills_its_program():
    (rank,) = start_ranks([slurm(0, 1)], *RUN, "-o", "x.lockstep", "sh", "-c", ": >ready; exec sleep 100")
    wait_until(Path("ready").exists)
    rank.kill()
    assert summaries(gather([rank])[1]) == 1
    assert endings("x.lockstep") == {0: (0, signal.SIGKILL)} and is_finalized("x.lockstep")


def test_trace_ranks_is_checked_and_not_inherited():
    assert_error(lockstep("run", "--trace-ranks", "3-", "true"), 125, "--trace-ranks", "0,2-5")
    assert_error(lockstep("run", "--trace-ranks", "0", "--no-trace", "true"), 125, "--trace-ranks")
    stale = {**os.environ, "LOCKSTEP_TRACE_RANKS": "1"}
    assert lockstep("run", "printenv", "LOCKSTEP_TRACE_RANKS", env=stale).stdout == ""


def test_a_program_with_a_launchers_name():
    shutil.copy("/bin/true", "prun")
    assert launch([*RUN, "./prun"]).returncode == 0
    assert "taken for a launcher" in Experiment(experiments()[0]).warnings()
