"""The nanoseconds that a tool adds to one call. The programs time themselves."""

import re
import shutil
import statistics
import subprocess
import sys
from pathlib import Path

from common import WORK, Command, Figure, compile_c, rotated, under_lockstep

COMPILERS = {"libgomp": "gcc", "libomp": "clang"}

# Neither needs a special build for a region: "openmp" interposes GOMP_parallel, and "ompt" is an OMPT tool.
# On libgomp it sees barriers, locks and tasks only after a rebuild with eztrace_cc, which is not timed.
EZTRACE_MODULES = {"libgomp": "openmp", "libomp": "ompt"}
TRACE = WORK / "eztrace"


def nanoseconds(command: Command) -> float:
    result = subprocess.run(command, capture_output=True, text=True)
    shutil.rmtree(TRACE, ignore_errors=True)  # EZTrace overwrites no trace
    found = re.search(r"^ns: (\S+)$", result.stdout, re.MULTILINE)
    if result.returncode != 0 or not found:
        sys.exit(f"failed: {' '.join(map(str, command))}\n{result.stderr}")
    return float(found[1])


def added(
    title: str, rounds: int, bare: Command, eztrace_module: str = "", launcher: Command = ()
) -> list[Figure]:
    """Each round runs every variant, and compares it with the bare program of the same round."""
    variants = {
        "bare": [*launcher, *bare],
        "Lockstep": under_lockstep("--quiet", "--no-finalize", *launcher, *bare),
    }
    if eztrace_module and shutil.which("eztrace"):
        variants["EZTrace"] = [*launcher, "eztrace", "-o", TRACE, "-t", eztrace_module, *bare]
    names = list(variants)
    results = [{name: nanoseconds(variants[name]) for name in rotated(names, n)} for n in range(rounds)]

    figures = []
    for name in names:
        values = [result[name] - (0 if name == "bare" else result["bare"]) for result in results]
        low, median, high = statistics.quantiles(values, n=4)
        label = f"{title}, bare" if name == "bare" else f"  added by {name}"
        figures.append(Figure(label, median, "ns", None, f"quartiles {low:.1f} to {high:.1f}"))
    return figures


def openmp_programs() -> dict[str, Path]:
    return {
        runtime: compile_c("omp_calls", "-fopenmp", compiler=compiler)
        for runtime, compiler in COMPILERS.items()
        if shutil.which(compiler)
    }


def regions(rounds: int) -> list[Figure]:
    figures = []
    for runtime, program in openmp_programs().items():
        figures += added(f"Empty region, {runtime}", rounds, [program, "region"], EZTRACE_MODULES[runtime])
    return figures


def locks(rounds: int) -> list[Figure]:
    """One lock and unlock, uncontended."""
    libc = compile_c("libc_calls", "-pthread")
    libgomp = compile_c("omp_calls", "-fopenmp", compiler="gcc")
    return [
        *added("Mutex, one thread", rounds, [libc, "mutex"]),
        *added("Mutex, two threads", rounds, [libc, "threaded-mutex"]),
        *added("omp_set_lock, libgomp", rounds, [libgomp, "lock"]),
        *added("Critical section, libgomp", rounds, [libgomp, "critical"]),
    ]


def tasks(rounds: int) -> list[Figure]:
    figures = []
    for runtime, program in openmp_programs().items():
        figures += added(f"Empty task, {runtime}", rounds, [program, "task"])
    return figures


def io(rounds: int) -> list[Figure]:
    return added("One byte to /dev/null", rounds, [compile_c("libc_calls", "-pthread"), "write"])
