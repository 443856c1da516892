"""What every part of the benchmark needs."""

import os
import subprocess
from pathlib import Path
from typing import NamedTuple, Sequence, Union

HERE = Path(__file__).resolve().parent
BUILD = Path(os.environ.get("LOCKSTEP_BUILD", HERE.parent / "build"))
WORK = BUILD / "bench"
LOCKSTEP = BUILD / "bin" / "lockstep"
EXPERIMENT = WORK / "x.lockstep"

Command = Sequence[Union[str, Path]]


class Figure(NamedTuple):
    name: str
    value: float
    unit: str
    target: Union[float, None] = None
    note: str = ""


def compile_c(name: str, *flags: str, compiler: str = "cc") -> Path:
    output = WORK / f"{name}-{compiler}"
    subprocess.run(
        [
            compiler,
            "-O2",
            "-g",
            "-D_GNU_SOURCE",
            f"-I{HERE.parent}/src",
            HERE / f"{name}.c",
            "-o",
            output,
            *flags,
        ],
        check=True,
    )
    return output


def under_lockstep(*arguments: Union[str, Path]) -> Command:
    return [LOCKSTEP, "run", "--force", "-o", EXPERIMENT, *arguments]


def experiment_bytes() -> int:
    return sum(path.stat().st_size for path in EXPERIMENT.rglob("*") if path.is_file())


def rotated(names: list[str], number: int) -> list[str]:
    """The order for a round, so that the machine's drift favours no variant."""
    return names[number % len(names) :] + names[: number % len(names)]
