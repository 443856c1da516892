"""Builds and launches MPI programs, and reads what they say they did."""

import collections
import contextlib
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest

from harness import (
    BUILD,
    LOCKSTEP,
    Experiment,
    compile_program,
    execute,
    file_name,
    state_and_parent,
    stolen_seconds,
    wait_until,
)

PREFIXES = [prefix for prefix in os.environ.get("LOCKSTEP_TEST_MPI_PREFIXES", "").split(":") if prefix]
INSTALLS = ["openmpi", "mpich", *PREFIXES]
FORMS = ["outside", "inside"]  # where `lockstep run` stands to the launcher
BINDINGS = ["MPIF_H", "USE_MPI", "USE_MPI_F08"]
COMPILERS = {"CC": "gcc", "CXX": "g++", "FC": "gfortran"}
WRAPPERS = {".c": "mpicc", ".cpp": "mpicxx", ".F90": "mpif90"}


class Mpi:
    """One of Debian's MPIs by name, or any other by its prefix."""

    def __init__(self, install, directory):
        self.install, self.directory, self.built = install, directory, {}
        version = execute(self.tool("mpirun"), "--version").stdout
        self.family = "mpich" if "HYDRA" in version else "openmpi"
        options = ["--allow-run-as-root", "--oversubscribe", "--bind-to", "none"]
        self.mpirun = [self.tool("mpirun"), *(options if self.family == "openmpi" else [])]
        self.environment = {**os.environ, "OMP_WAIT_POLICY": "passive"}
        # Open MPI 5 complains of interfaces that lead nowhere, and of UCX where that has no device.
        self.environment["OMPI_MCA_btl_tcp_if_include"] = "lo"
        if install in PREFIXES:
            self.environment["OMPI_MCA_osc"] = "^ucx"
        # A killed job leaves its files behind.
        for setting in "btl_vader_backing_directory", "btl_sm_backing_directory", "orte_tmpdir_base":
            self.environment[f"OMPI_MCA_{setting}"] = str(directory)

    def tool(self, name):
        found = shutil.which(
            f"{self.install}/bin/{name}" if self.install in PREFIXES else f"{name}.{self.install}"
        )
        return found or pytest.skip(f"{name} of {self.install} is not installed")

    def compiler(self, suffix):
        """The wrapper, told to use the system's compilers."""
        path = self.directory / WRAPPERS[suffix]
        settings = [f"{mpi}_{key}={name}" for mpi in ("OMPI", "MPICH") for key, name in COMPILERS.items()]
        path.write_text(f'#!/bin/sh\n{" ".join(settings)} exec "{self.tool(path.name)}" "$@"\n')
        path.chmod(0o755)
        return path

    def build(self, source, *flags):
        """Compiles a file of programs/mpi once for each set of flags."""
        if (source, flags) not in self.built:
            folder = self.directory / str(len(self.built))
            folder.mkdir(exist_ok=True)
            path = Path("mpi", source)
            # GCC takes MPICH's MPI_STATUSES_IGNORE for an array with no room.
            for_c = [f"-I{BUILD}/include", "-Wno-stringop-overflow"]
            extra = [f"-J{folder}"] if path.suffix == ".F90" else for_c
            if self.install in PREFIXES:
                extra.append(f"-Wl,-rpath,{self.install}/lib")
            self.built[source, flags] = compile_program(
                path, folder / path.stem, *flags, *extra, compiler=self.compiler(path.suffix)
            )
        return self.built[source, flags]

    def build_fortran(self, source, binding):
        if self.install in PREFIXES and binding != "MPIF_H":
            command = [self.compiler(".F90"), "-fsyntax-only", "-xf95", "-ffree-form", "-"]
            if execute(*command, input=f"use {binding[4:]}\nend\n").returncode != 0:
                pytest.skip(f"the modules of {self.install} are for another compiler")
        # Without inlining, so that a function's name does not depend on the compiler's choice.
        return self.build(source, f"-D{binding}", "-fno-inline", "-fno-optimize-sibling-calls")

    def launcher(self, ranks):
        return [*self.mpirun, "-np", ranks]

    def command(self, form, ranks, program, options=()):
        run = lockstep_run(*options)
        return {
            "alone": [*self.launcher(ranks), *program],
            "outside": [*run, *self.launcher(ranks), *program],
            "inside": [*self.launcher(ranks), *run, *program],
        }[form]

    @contextlib.contextmanager
    def started(self, command, folder=".", **options):
        """Leaves no rank spinning."""
        Path(folder).mkdir(exist_ok=True)
        options.update(cwd=folder, env=self.environment, stdin=subprocess.DEVNULL, text=True)
        with subprocess.Popen([str(word) for word in command], **options) as process:
            try:
                yield process
            finally:
                if process.poll() is None:
                    kill_family(process.pid)

    def execute(self, command, folder=".", timeout=30):
        with self.started(command, folder, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
            output = process.communicate(timeout=timeout)
        return subprocess.CompletedProcess(command, process.returncode, *output)

    def record(self, form, ranks, *program, options=(), folder="."):
        """Records a run that must succeed in silence."""
        job = Job(folder)
        result = self.execute(self.command(form, ranks, program, options), folder, timeout=30 + 2 * ranks)
        assert (result.returncode, result.stderr) == (0, "")
        job.stdout = result.stdout
        return job

    @contextlib.contextmanager
    def hanging(self, form, ranks, *program, yields=False):
        """Yields a job whose ranks have been stuck for half a second, and then kills every process of it."""
        job = Job(".")
        # On a busy machine a rank that yields gets too little CPU time for a sample, its only sign of life.
        idling = ["env", f"OMPI_MCA_mpi_yield_when_idle={int(yields)}"]
        with self.started([*idling, *self.command(form, ranks, program)]) as process:
            wait_until(lambda: len(job.notes("ready")) == ranks or process.poll() is not None)
            time.sleep(0.5)
            assert process.poll() is None
            yield job


def lockstep_run(*options):
    return [LOCKSTEP, "run", "--quiet", "-o", "x.lockstep", *options]


def kill_family(pid):
    """Ranks have process groups of their own. All are stopped first, so that none sees another die."""
    parents = {int(name): state_and_parent(name)[1] for name in os.listdir("/proc") if name.isdigit()}
    family = [pid]
    for member in family:
        family += [child for child, parent in parents.items() if parent == member]
    for number in signal.SIGSTOP, signal.SIGKILL:
        for member in family:
            with contextlib.suppress(ProcessLookupError):
                os.kill(member, number)
    wait_until(lambda: all(state_and_parent(member)[0] in "XZ" for member in family))


def totals(pairs):
    """Adds up (key, (count, bytes)) by key."""
    sums = collections.defaultdict(lambda: (0, 0))
    for key, (count, size) in pairs:
        sums[key] = sums[key][0] + count, sums[key][1] + size
    return dict(sums)


class Job(Experiment):
    """An experiment, with the notes that its ranks took by means of programs/mpi/truth.h."""

    def __init__(self, folder):
        self.folder = Path(folder).absolute()
        self.stolen_before = stolen_seconds()
        self.stdout = None
        super().__init__(self.folder / "x.lockstep")

    def notes(self, kind):
        lines = [line.split() for path in self.folder.glob("truth*.txt") for line in path.open()]
        return [[int(w) if w.isdigit() else w for w in words[1:]] for words in lines if words[:1] == [kind]]

    def true_calls(self):
        return totals(
            ((Path(file).name, line, call, rank), (calls, size))
            for rank, file, line, _, call, calls, size in self.notes("call")
        )

    def found_calls(self, *options):
        return totals(
            ((file_name(row), row["line"], row["call"], row["rank"]), (row["calls"], row["bytes"]))
            for row in self.rows("mpi", *options)
        )

    def true_messages(self):
        notes = self.notes("message")
        return totals(((sender, receiver), (count, count * size)) for sender, receiver, size, count in notes)

    def true_sizes(self):
        return totals(
            (((1 << size.bit_length()) // 2, (1 << size.bit_length()) - 1), (count, count * size))
            for _, _, size, count in self.notes("message")
        )

    def assert_messages(self):
        rows = self.rows("messages")
        found = {(row["sender"], row["receiver"]): (row["messages"], row["bytes"]) for row in rows}
        assert found == self.true_messages() and len(found) == len(rows)
        assert {row["unmatched"] for row in rows} == {0}
        sizes = [row for row in self.rows("message-sizes") if row["messages"]]
        found = {(row["min_bytes"], row["max_bytes"]): (row["messages"], row["bytes"]) for row in sizes}
        assert found == self.true_sizes()

    def planted(self, case, waiter):
        """The line at which a rank waited, the rank that it waited for, and for how long."""
        ((line, entered),) = [note[2:] for note in self.notes("waits") if note[:2] == [waiter, case]]
        ((cause, _, _, arrived),) = [note for note in self.notes("arrives") if note[1] == case]
        return line, cause, (arrived - entered) / 1e6

    def waits_at(self, source, line, rank):
        rows = [row for row in self.rows("waits") if (file_name(row), row["line"]) == (source, line)]
        return [row for row in rows if row["rank"] == rank and row["kind"] not in ("io", "sleep")]

    def near(self, seconds, share=0.1):
        """A rank can lose its core for a time slice between noting the time and making the call."""
        return pytest.approx(seconds, abs=max(share * seconds, 0.015) + stolen_seconds() - self.stolen_before)

    def assert_wait(self, source, case, waiter, kind, call, cause_function, share=0.1):
        line, cause, seconds = self.planted(case, waiter)
        rows = self.waits_at(source, line, waiter)
        assert sum(row["wait_s"] for row in rows) == self.near(seconds, share)
        row = rows[0]
        assert (row["kind"], row["call"], row["function"].split("::")[-1]) == (kind, call, case)
        assert (row["cause_rank"], row["cause_function"]) == (cause, cause_function)
        return row
