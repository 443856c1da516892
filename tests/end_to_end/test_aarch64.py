"""The build for aarch64, under qemu-user. `make test-aarch64` makes it and runs these."""

import functools
import json
import os
import re
import shutil
from pathlib import Path

import pytest

from harness import (
    PROGRAMS,
    ROOT,
    Experiment,
    about,
    compile_program,
    execute,
    line_with,
    outcome,
    record,
    waited,
)
from mpi_harness import Job, lockstep_run

pytestmark = pytest.mark.skipif("LOCKSTEP_TEST_AARCH64" not in os.environ, reason="run `make test-aarch64`")

BUILD = Path(os.environ.get("LOCKSTEP_TEST_AARCH64", ""))
SYSROOT = BUILD / "root"
LIBRARIES = SYSROOT / "usr/lib/aarch64-linux-gnu"
RUNTIME = BUILD / "lib/lockstep/liblockstep-runtime.so"
# qemu's own way to sign pointers is many times as fast as the architecture's.
QEMU = ["qemu-aarch64", "-cpu", "max,pauth-impdef=on", "-L", SYSROOT]
WITH_SYSROOT = ["--symbol-path", f"{LIBRARIES}:{SYSROOT}/lib/aarch64-linux-gnu"]
PROTECTED = "-mbranch-protection=standard"

HABITS_NOT_EMULATED = {
    "crash_actions.c": "qemu leaves SIGKILL in the mask of an action",
    "fork_in_handler.c": "qemu ignores MADV_DONTFORK",
    "interrupted_calls.c": "qemu does not update the timeout of select",
    "mutex_kinds.c": "qemu has no robust mutexes",
    "reset_signals.c": "it fails alone under qemu, on the mask in a handler",
    "stack_overflow.c": "it fails alone under qemu, on the alternate stack",
}
HABITS = sorted({path.name for path in (PROGRAMS / "habits").iterdir()} - set(HABITS_NOT_EMULATED))


@pytest.fixture(scope="module")
def cross(tmp_path_factory):
    @functools.cache
    def compile_once(source, *flags):
        output = tmp_path_factory.mktemp("aarch64") / Path(source).stem
        compiler = "aarch64-linux-gnu-" + ("g++" if source.endswith(".cpp") else "gcc")
        return compile_program(source, output, "-fomit-frame-pointer", *flags, compiler=compiler)

    return compile_once


@pytest.fixture(scope="module")
def emulated(build):
    """The start of a command that `lockstep run` of this machine's own CPU can record."""
    return [build("emulate.c", "-static"), RUNTIME, *QEMU]


def lockstep_of_aarch64(*arguments):
    return execute(*QEMU, BUILD / "bin/lockstep", *arguments)


def assert_same_on_both_cpus(experiment, *views):
    for view in views:
        result = lockstep_of_aarch64(
            "report", "--view", view, "--format", "json", *WITH_SYSROOT, experiment.path
        )
        assert json.loads(result.stdout)["rows"] == experiment.rows(view, *WITH_SYSROOT) != []


def test_the_hooks_bear_the_versions_of_libc():
    def exports(library):
        listing = execute("aarch64-linux-gnu-nm", "-D", "--defined-only", library, check=True).stdout
        return set(re.findall(r"(\w+)@+(GLIBC_\S+)", listing))

    ours, libcs = exports(RUNTIME), exports(SYSROOT / "lib/aarch64-linux-gnu/libc.so.6")
    names = {name for name, _ in ours} - {"__gmon_start__"}
    assert len(names) > 100
    assert {pair for pair in ours if pair[0] in names} == {pair for pair in libcs if pair[0] in names}


@pytest.mark.parametrize(
    "flags", [(), ("-O0",), (PROTECTED,), ("-mbranch-protection=pac-ret+leaf+b-key", "-no-pie")], ids=str
)
def test_whole_stacks_in_threads(cross, emulated, flags):
    experiment = record(*emulated, cross("phases.c", *flags), "first:300", "thread:200")
    times = experiment.times()
    assert (times["first"], times["in_thread"]) == (about(0.3), about(0.2))
    assert experiment.calls()["run_phase", "first"] == about(0.3)
    assert experiment.summary()["whole_stacks"] > 0.99


def test_code_without_unwind_entries(cross, emulated):
    calls = record(*emulated, cross("bare_assembly.c")).calls()
    for kernel in "realigning", "pushing", "frameless":
        assert calls[f"calls_{kernel}", kernel] == about(0.1)
        assert calls["main", f"calls_{kernel}"] == about(0.1)
        assert ("decoy", kernel) not in calls


@pytest.mark.parametrize("bytes_", [16, 256])
def test_frames_that_hold_scalable_vectors(cross, emulated, bytes_):
    cpu = ["-cpu", f"max,sve-default-vector-length={bytes_}"]
    calls = record(*emulated, *cpu, cross("aarch64/vectors.c", "-march=armv8.2-a+sve")).calls()
    assert calls["main", "keeps_vectors"] == about(0.4)
    assert calls["handle", "hot_work"] == about(0.2)


def test_stacks_pass_through_lazy_binding(cross, emulated):
    calls = record(*emulated, "-E", "LD_BIND_NOT=1", cross("aarch64/short_calls.c", "-fno-builtin")).calls()
    assert calls["main", "calls_abs"] + calls["main", "calls_labs"] > 0.12


@pytest.mark.parametrize("linking", ["lazy", "pac-plt", "force-bti"])
def test_each_stub_of_the_plt_has_its_name(cross, emulated, linking):
    """On a CPU that ignores the protection, since Debian's libraries do not keep to it."""
    program = cross("aarch64/short_calls.c", "-fno-builtin", "-no-pie", f"-Wl,-z,{linking}")
    experiment = record(*emulated, "-cpu", "neoverse-n1", program)
    for name in "abs", "labs":
        rows = experiment.rows("disassembly", "--function", f"calls_{name}")
        assert set(re.findall(r"<(\w+)@plt>", " ".join(row["instruction"] for row in rows))) == {
            name,
            "clock_gettime",
        }


@pytest.mark.parametrize("page", [16384, 65536])
def test_large_pages(cross, emulated, page):
    experiment = record(*emulated, "-p", page, cross("thread_waits.c"), "mutex")
    rows = experiment.waits("thread_waits.c", "waits for mutex")
    assert (waited(rows), rows[0]["cause_function"]) == (about(0.3), "held_work")
    assert "stream" not in experiment.warnings()


@pytest.mark.parametrize("part", ["mutex", "rwlock", "semaphore", "condition", "barrier", "join", "once"])
def test_each_wait_names_its_cause(cross, emulated, part):
    experiment = record(*emulated, cross("thread_waits.c", PROTECTED), part)
    (row, *_) = experiment.waits("thread_waits.c", f"waits for {part}")
    assert (row["thread"], row["wait_s"], row["cause_function"]) == (0, about(0.3), "held_work")


@pytest.fixture(params=["libgomp", "libomp"])
def with_openmp(request, cross, tmp_path):
    if request.param == "libgomp":
        return cross("omp_planted.c")
    (tmp_path / "libomp.so").symlink_to(LIBRARIES / "libomp.so.5")
    flags = ["--target=aarch64-linux-gnu", f"-L{tmp_path}", PROTECTED]
    return compile_program("omp_planted.c", tmp_path / "app", *flags, compiler="clang")


def test_openmp(emulated, with_openmp):
    experiment = record(*emulated, with_openmp, "imbalance", "critical", "doacross", "tasks")

    def members(text):
        return [row for row in experiment.rows("openmp") if row["line"] == line_with("omp_planted.c", text)]

    early, late = members("imbalance region")
    assert (early["function"], early["calls"], early["imbalance_s"]) == ("imbalance", 4, about(0.3))
    assert late["work_s"] == about(0.4)
    assert members("doacross region")[1]["lock_s"] == about(0.3)
    (row, *_) = experiment.waits("omp_planted.c", "contended critical")
    assert (row["wait_s"], row["cause_function"]) == (about(0.3), "held_work")
    assert sum(row["calls"] for row in experiment.rows("tasks")) > 0
    assert_same_on_both_cpus(experiment, "functions", "waits", "openmp", "critical-path", "findings")


@pytest.mark.parametrize(
    "how, handler, call, text",
    [
        ("write", "none", "SIGSEGV", "writes nowhere"),
        ("write", "thread", "SIGSEGV", "writes nowhere"),
        ("write", "raises", "SIGSEGV", "writes nowhere"),
        ("write", "exits", "SIGSEGV", "writes nowhere"),
        ("call", "none", "SIGSEGV", "calls nothing"),
        ("trap", "none", "SIGTRAP", "// traps"),
        ("assert", "none", "SIGABRT", "// asserts"),
        ("throw", "none", "SIGABRT", "// throws"),
        ("overflow", "thread", "SIGSEGV", "int recurse"),
    ],
)
def test_a_crash(cross, emulated, how, handler, call, text):
    command, no_core = [cross("crashes.cpp", PROTECTED), how, handler], ["prlimit", "--core=0"]
    result = execute(*no_core, *lockstep_run(), *emulated, *command)
    # qemu takes a fault that the program sends itself again for one of its own, and gives up.
    if "Bail out" not in result.stdout:
        assert outcome(result)[:2] == outcome(execute(*no_core, *QEMU, *command))[:2]
    (row,) = [row for row in Experiment().rows("stuck") if row["call"] != "pthread_join"]
    assert (row["call"], row["line"]) == (call, line_with("crashes.cpp", text))


@pytest.mark.parametrize("name", HABITS)
def test_habit(cross, emulated, name):
    program = cross(f"habits/{name}", PROTECTED)
    alone = execute(*QEMU, program)
    assert "is false" not in alone.stderr
    assert outcome(execute(*lockstep_run(), *emulated, program))[:2] == outcome(alone)[:2]
    assert Experiment().times()["hot_work"] > 0.15


@pytest.fixture
def run_mpi(cross, emulated, find_mpi):
    """MPICH's launcher for this machine starts the emulated ranks."""

    def run(ranks, source, *parts):
        flags = [
            f"-I{SYSROOT}/usr/include/aarch64-linux-gnu/mpich",
            f"-I{ROOT}/include",
            "-Wno-stringop-overflow",
        ]
        linking = [LIBRARIES / "libmpich.so", "-Wl,--allow-shlib-undefined,-rpath-link,/nonexistent"]
        program = cross(f"mpi/{source}", PROTECTED, *parts, *flags, *linking)
        mpi, job = find_mpi("mpich"), Job(".")
        # Over TCP, which UCX chooses under qemu, MPI_Finalize can hang.
        command = ["env", "UCX_TLS=posix,self", *mpi.command("inside", ranks, [*emulated, program])]
        result = mpi.execute(command, timeout=300)
        assert result.returncode == 0, result.stderr
        return job

    return run


def test_each_mpi_call_is_counted_at_its_line(run_mpi):
    job = run_mpi(4, "calls.c", *sorted((PROGRAMS / "mpi" / "calls").glob("*.c")))
    assert job.found_calls() == job.true_calls() != {}
    job.assert_messages()


def test_each_repeated_poll_counts(run_mpi):
    job = run_mpi(1, "repeated_calls.c")
    polls = [row["calls"] for row in job.rows("mpi") if row["call"] in ("MPI_Iprobe", "MPI_Testany")]
    assert sorted(polls) == [120000, 120000, 200000]
    job.assert_messages()


def test_mpi_waits_name_their_causes(run_mpi):
    job = run_mpi(3, "waits.c")
    job.assert_wait("waits.c", "receive", 0, "late_sender", "MPI_Recv", "before_sending")
    job.assert_wait("waits.c", "barrier", 2, "collective", "MPI_Barrier", "before_joining")


def test_the_command_records_and_names(cross):
    """Without a #! line, since the command refuses to preload into an interpreter of another CPU."""
    script = Path("emulate")
    words = " ".join(map(str, QEMU))
    script.write_text(f'runtime=$LD_PRELOAD; unset LD_PRELOAD; exec {words} -E LD_PRELOAD="$runtime" "$@"\n')
    script.chmod(0o755)
    result = lockstep_of_aarch64("run", "-o", "x.lockstep", "./emulate", cross("phases.c"), "first:300")
    assert result.returncode == 0
    assert Experiment().calls()["run_phase", "first"] == about(0.3)


@pytest.mark.parametrize("name", ["format-1", "format-1-mpi"])
def test_the_command_reads_experiments_of_x86_64(name):
    experiment = Experiment(shutil.copytree(ROOT / "tests/experiments" / f"{name}.lockstep", "copy"))
    assert_same_on_both_cpus(
        experiment, *json.loads((ROOT / f"tests/experiments/{name}.json").read_text()).keys() - {"warnings"}
    )


def test_each_cpu_names_and_disassembles_the_code_of_the_other(build, cross, emulated):
    for command, call in ([build("phases.c")], "call"), ([*emulated, cross("phases.c")], "bl "):
        experiment = record("--no-finalize", *command, "first:200")
        assert_same_on_both_cpus(experiment, "disassembly", "functions", "lines")
        rows = experiment.rows("disassembly", "--function", "first")
        assert any(
            row["instruction"].startswith(call) and "<clock_gettime@plt>" in row["instruction"]
            for row in rows
        )
