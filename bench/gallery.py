"""Sets what the first finding promises for each program of the gallery against what its fix saves."""

import json
import statistics
import subprocess
from typing import Any, NamedTuple

import mpi_costs
from common import EXPERIMENT, HERE, LOCKSTEP, WORK, Command, Figure, measure, under_lockstep

GALLERY = HERE.parent / "examples" / "gallery"
MOST_ERROR_PERCENT = 10
FLAWS = {
    "triangle": ("imbalance", "update_energies"),
    "boundary": ("serial", "edge_value"),
    "columns": ("fine_grain", "sweep_each_column"),
    "quadrature": ("fine_grain", "integrate"),
    "tally": ("lock", "follow_particles"),
    "fractal": ("imbalance", "main"),
    "pinned": ("placement", "simulate"),
    "journal": ("io", "save_record"),
    "mpi_forcing": ("late_sender", "run_ocean"),
    "mpi_snapshot": ("late_receiver", "run_step"),
    "mpi_halo": ("small_messages", "exchange_halo"),
    "mpi_hybrid": ("serial", "compress"),
    "mpi_plume": ("imbalance", "plume"),
}


class Run(NamedTuple):
    wall_s: float
    findings: list[dict[str, Any]]


def rows_of(view: str) -> list[dict[str, Any]]:
    report = subprocess.check_output([LOCKSTEP, "report", "--view", view, "--format", "json", EXPERIMENT])
    return list(json.loads(report)["rows"])


def command_of(name: str, *arguments: str) -> Command:
    launcher = mpi_costs.crowded_launcher(2) if name.startswith("mpi_") else []
    return [*launcher, WORK / "gallery" / name, *arguments]


def seconds_on_two_threads(command: Command) -> float:
    return measure(["env", "OMP_NUM_THREADS=2", *command]).seconds


def record(name: str, *arguments: str) -> Run:
    seconds_on_two_threads(under_lockstep("--quiet", *command_of(name, *arguments)))
    return Run(rows_of("summary")[0]["wall_s"], rows_of("findings"))


def bare_saving(name: str) -> float:
    """Without Lockstep, whose own cost falls too when a fix removes calls."""
    return seconds_on_two_threads(command_of(name)) - seconds_on_two_threads(command_of(name, "fixed"))


def judge(name: str, rounds: int) -> list[Figure]:
    kind, function = FLAWS[name]
    flawed, fixed, bare = zip(
        *[(record(name), record(name, "fixed"), bare_saving(name)) for _ in range(rounds)]
    )
    firsts = [run.findings[0] for run in flawed if run.findings]
    right = [first for first in firsts if (first["kind"], first["function"]) == (kind, function)]
    relapses = sum(any(finding["kind"] == kind for finding in run.findings) for run in fixed)
    wall_s = statistics.median(run.wall_s for run in flawed)
    saved_s = wall_s - statistics.median(run.wall_s for run in fixed)
    predicted_s = statistics.median([first["gain_s"] for first in right] or [0])
    note = f"{kind}; wall {wall_s:.2f} s, predicted {predicted_s:.2f} s, saved {saved_s:.2f} s"
    note += f", or {statistics.median(bare):.2f} s bare"
    return [
        Figure(
            f"{name}: error of the gain",
            100 * abs(predicted_s - saved_s) / wall_s,
            "%",
            MOST_ERROR_PERCENT,
            note,
        ),
        Figure(
            f"{name}: wrong verdicts",
            rounds - len(right) + relapses,
            "",
            0,
            f"of {2 * rounds} runs, {relapses} when fixed",
        ),
    ]


def figures(rounds: int) -> list[Figure]:
    compilers = ["MPICC=mpicc.openmpi", "MPIFC=mpif90.openmpi"]
    subprocess.run(["make", "-s", "-C", str(GALLERY), f"OUT={WORK / 'gallery'}", *compilers], check=True)
    return [figure for name in FLAWS for figure in judge(name, rounds)]
