"""A program prints and ends as it does alone, however it uses MPI, wraps it, looks for it or replaces it."""

import subprocess

import pytest

from harness import PROGRAMS, Experiment, compile_program, execute, line_with, outcome
from mpi_harness import Job, lockstep_run

SHARED = ["-shared", "-fPIC"]
PYTHON = "/usr/bin/python3"


def assert_harmless(mpi, form, ranks, *program, ending, prefix=()):
    alone = outcome(mpi.execute([*prefix, *mpi.command("alone", ranks, program)], "alone"))
    assert alone[0] == 0 and alone[1].endswith(ending)
    assert outcome(mpi.execute([*prefix, *mpi.command(form, ranks, program)])) == alone
    return Job(".")


def assert_harmless_without_mpi(*command, output):
    assert outcome(execute(*command)) == (0, output, "")
    assert outcome(execute(*lockstep_run("--force"), *command)) == (0, output, "")
    return Experiment()


def assert_barrier_is_traced(job, source, text):
    found = job.found_calls()
    for rank in 0, 1:
        assert found.get((source, line_with(f"mpi/{source}", text), "MPI_Barrier", rank)) == (1, 0)


def sends(job, call="MPI_Send"):
    return sorted((row["rank"], row["calls"], row["bytes"]) for row in job.rows("mpi") if row["call"] == call)


def test_errors_callbacks_and_children(mpi):
    job = assert_harmless(mpi, "outside", 2, mpi.build("habits.c"), ending="done\n")
    assert_barrier_is_traced(job, "habits.c", "follows the jumps")
    assert_barrier_is_traced(job, "habits.c", "follows the children")
    assert job.summary()["ranks"] == 2 and job.rows("stuck") == []


def test_exceptions_from_an_error_handler(mpi):
    job = assert_harmless(mpi, "inside", 2, mpi.build("throws.cpp"), ending="caught 100\n")
    assert_barrier_is_traced(job, "throws.cpp", "follows the exceptions")
    assert job.rows("messages") == [] and job.rows("stuck") == []


def test_many_threads_communicators_tags_and_requests(mpi):
    job = mpi.record("outside", 2, mpi.build("multitudes.c"))
    assert job.stdout == "done\n"
    job.assert_messages()
    assert sum(size for _, _, size in sends(job, "MPI_Irecv")) == sum(
        size for _, size in job.true_messages().values()
    )


def test_the_exit_code(mpi):
    result = mpi.execute(mpi.command("inside", 2, [mpi.build("ring.c"), 3]))
    assert result.returncode == 3 and result.stdout.startswith("token 2\n")


@pytest.mark.parametrize("way", ["in the program", "linked", "preloaded"])
def test_a_users_own_wrapper(mpi, way):
    library = mpi.build("own_wrapper.c", *SHARED)
    flags = {"in the program": [PROGRAMS / "mpi" / "own_wrapper.c"], "linked": [library], "preloaded": []}
    prefix = ["env", f"LD_PRELOAD={library}"] if way == "preloaded" else []
    program = mpi.build("ring.c", *flags[way])
    job = assert_harmless(mpi, "inside", 2, program, ending="wrapped 1\n", prefix=prefix)
    assert sends(job) == [(0, 1, 4), (1, 1, 4)]


def test_spawning(mpi):
    program = mpi.build("spawns.c")
    alone = outcome(mpi.execute(["timeout", 20, *mpi.command("alone", 1, [program])]))
    if alone[0] != 0:
        pytest.skip("this MPI cannot spawn")
    assert outcome(mpi.execute(mpi.command("outside", 1, [program]))) == alone == (0, "sum 84\n", "")
    assert "MPI_Allreduce" in {row["call"] for row in Job(".").rows("mpi")}


@pytest.mark.parametrize("recorded", [0, 1])
def test_only_some_ranks_are_recorded(mpi, recorded):
    """The program makes every kind of call, so any added communication would hang."""
    program = mpi.build("calls.c", *sorted((PROGRAMS / "mpi" / "calls").glob("*.c")))
    first, second = ([*(lockstep_run() if half == recorded else []), program] for half in (0, 1))
    assert outcome(mpi.execute([*mpi.launcher(2), *first, ":", "-np", 2, *second])) == (0, "", "")
    job = Job(".")
    assert job.found_calls() == {
        key: value for key, value in job.true_calls().items() if key[3] // 2 == recorded
    }
    assert {row["rank"] // 2 for row in job.rows("waits")} == {recorded}


def test_mpi_loaded_locally(mpi, build):
    command = [build("mpi/runs_plugins.c"), mpi.build("ring.c", *SHARED)]
    job = assert_harmless(mpi, "outside", 2, *command, ending="token 2\n")
    assert job.found_calls() == job.true_calls()


def test_mpi4py(find_mpi):
    try:
        subprocess.run([PYTHON, "-c", "import mpi4py"], check=True, capture_output=True)
    except (OSError, subprocess.CalledProcessError):
        pytest.skip("mpi4py is not installed")
    script = PROGRAMS / "mpi" / "with_mpi4py.py"
    job = assert_harmless(find_mpi("openmpi"), "outside", 2, PYTHON, script, ending="hello\n")
    assert (sends(job, "MPI_Ssend"), sends(job, "MPI_Recv")) == ([(0, 5, 500)], [(1, 5, 500)])
    rows = job.rows("messages")
    assert sorted((row["sender"], row["messages"], row["unmatched"]) for row in rows) == [
        (0, 5, 0),
        (1, 1, 0),
    ]


def probed(*present):
    names = ["MPI_Init", "MPI_Barrier", "PMPI_Init", "MPI_Send_c"]
    return "".join(f"{name} {int(name in present)} {int(name in present)}\n" for name in names)


def test_a_program_without_mpi_finds_none(build):
    source = "mpi/probes_for_mpi.c"
    assert_harmless_without_mpi(build(source), output=probed())
    assert_harmless_without_mpi(build("mpi/runs_plugins.c"), build(source, *SHARED), output=probed())


def test_a_plugin_that_needs_mpi_does_not_load_without_it():
    plugin = compile_program("mpi/uses_stubs.c", "plugin.so", *SHARED)
    script = f"import ctypes\ntry: ctypes.CDLL('{plugin}')\nexcept OSError: print('serial')"
    assert_harmless_without_mpi(PYTHON, "-c", script, output="serial\n")


def test_a_local_library_stays_local():
    stubs = build_stubs("stubs")
    script = f"import ctypes; ctypes.CDLL('{stubs}'); print(hasattr(ctypes.CDLL(None), 'MPI_Init'))"
    assert_harmless_without_mpi(PYTHON, "-c", script, output="False\n")


@pytest.mark.parametrize("scope, found", [("LOCAL", []), ("GLOBAL", ["MPI_Init", "MPI_Barrier"])])
def test_a_later_plugin_finds_only_a_global_library(build, scope, found):
    stubs, prober = build_stubs("stubs"), build("mpi/probes_for_mpi.c", *SHARED, "-DWEAK_ONLY")
    script = f"from ctypes import *; CDLL('{stubs}', RTLD_{scope}); CDLL('{prober}').main()"
    assert_harmless_without_mpi(PYTHON, "-c", script, output=probed(*found))


def test_a_program_finds_only_what_its_mpi_has(mpi):
    program = mpi.build("probes_for_mpi.c", "-Wl,--no-as-needed")
    large_counts = ["MPI_Send_c"] if mpi.family == "mpich" else []
    assert_harmless_without_mpi(program, output=probed("MPI_Init", "MPI_Barrier", "PMPI_Init", *large_counts))


def build_stubs(name):
    return compile_program("mpi/serial_stubs.c", f"libmpi_{name}.so", *SHARED, f'-DNAME="{name}"')


def stubs_output(name):
    steps = ["starts", "ranks 0", "waits 0", "receives 2 1 3 4 0 0", "ends"]
    return "".join(f"{name} {step}\n" for step in steps)


def test_serial_stubs_are_passed_through():
    stubs = build_stubs("stubs")
    program = compile_program("mpi/uses_stubs.c", "program", stubs)
    experiment = assert_harmless_without_mpi(program, output=stubs_output("stubs"))
    assert "libmpi_stubs.so" in experiment.warnings() and "not traced" in experiment.warnings()
    assert experiment.rows("mpi") == []
    prober = compile_program("mpi/probes_for_mpi.c", "prober", "-Wl,--no-as-needed", stubs)
    assert_harmless_without_mpi(prober, output=probed("MPI_Init", "MPI_Barrier"))


def test_a_library_that_is_linked_in_is_named():
    program = compile_program("mpi/uses_stubs.c", "program", PROGRAMS / "mpi" / "serial_stubs.c")
    experiment = assert_harmless_without_mpi(program, output=stubs_output("stubs"))
    assert "the MPI calls of program were not traced" in experiment.warnings()


@pytest.mark.parametrize("binding", ["now", "lazy"])
def test_each_plugin_reaches_its_own_stubs(build, binding):
    """MPI_Finalize is a tail call, so its return address is not in the plugin."""
    plugins = {
        name: compile_program(
            "mpi/uses_stubs.c", f"{name}.so", *SHARED, f"-Wl,-z,{binding}", build_stubs(name)
        )
        for name in "ab"
    }
    command = [build("mpi/runs_plugins.c"), *(plugins[name] for name in "aba")]
    assert_harmless_without_mpi(*command, output="".join(map(stubs_output, "aba")))
