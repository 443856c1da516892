"""How to run one job bare, under Lockstep, and under each of the other tools that is installed."""

import ctypes.util
import functools
import shutil
import subprocess
from pathlib import Path
from typing import NamedTuple, Optional

from common import EXPERIMENT, WORK, Command, compile_c, under_lockstep

BARE = "bare"
LOCKSTEP = "Lockstep"
FLOOR = "an empty handler"
PERF = "perf with DWARF"
GPERFTOOLS = "gperftools"
EZTRACE = "EZTrace"
PEERS = PERF, GPERFTOOLS, EZTRACE

RATE_HZ = 500
OUTPUTS = {
    LOCKSTEP: EXPERIMENT,
    PERF: WORK / "perf",
    GPERFTOOLS: WORK / "gperftools",
    EZTRACE: WORK / "eztrace",
}
PERF_DATA = OUTPUTS[PERF] / "perf.data"


class Job(NamedTuple):
    program: Command
    launcher: Command = ()
    eztrace_module: str = ""
    folder: Optional[Path] = None  # with its inputs; it runs in a copy


@functools.cache
def empty_handler() -> Optional[Path]:
    """None where perf events are denied."""
    if subprocess.run(under_lockstep("--clock", "perf", "true"), capture_output=True).returncode != 0:
        return None
    return compile_c("empty_handler", "-shared", "-fPIC", "-ldl")


def under_gperftools(job: Job, library: str) -> Command:
    profile = f"CPUPROFILE={OUTPUTS[GPERFTOOLS]}/profile"
    rest = [f"LD_PRELOAD={library}", f"CPUPROFILE_FREQUENCY={RATE_HZ}", *job.program]
    if not job.launcher:
        return ["env", profile, *rest]
    # Ranks would write over each other in one file.
    return [*job.launcher, "sh", "-c", 'exec env "$0.$$" "$@"', profile, *rest]


def commands(job: Job, *lockstep_options: str) -> dict[str, Command]:
    """All that sample are asked for Lockstep's default rate."""
    bare = [*job.launcher, *job.program]
    found: dict[str, Command] = {BARE: bare, LOCKSTEP: under_lockstep(*lockstep_options, *bare)}
    if empty_handler():
        found[FLOOR] = [*job.launcher, "env", f"LD_PRELOAD={empty_handler()}", *job.program]
    if FLOOR in found and shutil.which("perf"):
        options = f"--no-buildid-cache -e cpu-clock:u -F {RATE_HZ} --call-graph dwarf".split()
        found[PERF] = ["perf", "record", *options, "-o", PERF_DATA, *bare]
    if library := ctypes.util.find_library("profiler"):
        found[GPERFTOOLS] = under_gperftools(job, library)
    if job.eztrace_module and shutil.which("eztrace"):
        found[EZTRACE] = [
            *job.launcher,
            "eztrace",
            "-o",
            OUTPUTS[EZTRACE],
            "-t",
            job.eztrace_module,
            *job.program,
        ]
    return found


def clear_output() -> None:
    """Before each run, so that none pays for removing the last one's."""
    for folder in OUTPUTS.values():
        shutil.rmtree(folder, ignore_errors=True)
    for peer in PEERS:
        OUTPUTS[peer].mkdir()


def fresh_folder(job: Job, name: str) -> Path:
    folder = WORK / "runs" / name
    shutil.rmtree(folder, ignore_errors=True)
    if job.folder:
        shutil.copytree(job.folder, folder)
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def mpi_launcher(ranks: int) -> list[str]:
    """It must not pass on the SIGCONT that starts each turn."""
    options = "--allow-run-as-root --oversubscribe --mca ess_base_forward_signals none".split()
    return ["mpirun.openmpi", *options, "-np", str(ranks)]
