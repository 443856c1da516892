"""Builds the test programs, runs Lockstep, and reads its reports."""

import contextlib
import json
import os
import re
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PROGRAMS = ROOT / "tests" / "programs"
BUILD = Path(os.environ.get("LOCKSTEP_BUILD", ROOT / "build"))
LOCKSTEP = BUILD / "bin" / "lockstep"
LINKS = BUILD / "libexec" / "lockstep"
REPEATS = int(os.environ.get("LOCKSTEP_TEST_REPEATS", "1"))


def compile_program(source, output, *flags, compiler=None):
    source = PROGRAMS / source
    compiler = compiler or {".c": "cc", ".cpp": "c++", ".f90": "gfortran"}[source.suffix]
    command = [compiler, "-O2", "-g", "-pthread", f"-I{PROGRAMS}", "-D_GNU_SOURCE", source, "-o", output]
    openmp = ["-fopenmp"] if source.name.startswith("omp_") else []
    subprocess.run([*command, *openmp, *flags, "-ldl"], check=True)
    return Path(output).absolute()


class Builder:
    """Compiles each program once for each set of flags."""

    def __init__(self, directory):
        self.directory = directory
        self.built = {}

    def __call__(self, source, *flags):
        if (source, flags) not in self.built:
            folder = self.directory / str(len(self.built))
            folder.mkdir(exist_ok=True)
            self.built[source, flags] = compile_program(source, folder / Path(source).stem, *flags)
        return self.built[source, flags]


def execute(*command, **options):
    options.setdefault("env", dict(os.environ))  # readline exports COLUMNS behind the back of os.environ
    return subprocess.run(
        [os.fspath(word) if not isinstance(word, (int, float)) else str(word) for word in command],
        capture_output=True,
        text=True,
        errors="surrogateescape",
        timeout=120,
        **options,
    )


def find_library(compiler, name):
    found = shutil.which(compiler) and execute(compiler, f"-print-file-name={name}").stdout.strip()
    if not found or not os.path.isabs(found):
        pytest.skip(f"{compiler} or {name} is not installed")
    return Path(found)


def find_libomp():
    """Clang's own, unless the loader will find another first."""
    own = find_library("clang", "libomp.so.5")
    others = [Path(folder, own.name) for folder in os.environ.get("LD_LIBRARY_PATH", "").split(":") if folder]
    return next(filter(Path.exists, others), own)


def sample_file(name):
    """One that another tool wrote. The project keeps none."""
    path = Path(os.environ.get("LOCKSTEP_TEST_DATA", "/nonexistent"), name)
    if not path.exists():
        pytest.skip(f"LOCKSTEP_TEST_DATA does not name a folder that has {name}")
    return path


def lockstep(*arguments, **options):
    return execute(LOCKSTEP, *arguments, **options)


def command_names():
    return re.findall(r"^  ([a-z_]+) ", lockstep("--help").stdout.split("Examples")[0], re.M)


def view_names():
    views = lockstep("report", "--help").stdout.split("Views")[1].split("\n\n")[0]
    return re.findall(r"^  ([a-z-]+) ", views, re.M)


def outcome(result):
    return result.returncode, result.stdout, result.stderr


class Experiment:
    def __init__(self, path="x.lockstep"):
        self.path = Path(path)

    def report(self, view, *options):
        result = lockstep("report", "--view", view, "--format", "json", *options, self.path)
        assert (result.returncode, result.stderr) == (0, "")
        report = json.loads(result.stdout)
        report["warnings"] = [text for text in report["warnings"] if "busy machine" not in text]
        return report

    def rows(self, view, *options):
        return self.report(view, *options)["rows"]

    def summary(self, *options):
        (row,) = self.rows("summary", *options)
        return row

    def warnings(self, view="summary", *options):
        return "\n".join(self.report(view, *options)["warnings"])

    def times(self, column="total_s", *options, view="functions"):
        times = {}
        for row in self.rows(view, *options):
            times[row["function"]] = times.get(row["function"], 0) + row[column]
        return times

    def calls(self):
        return {(row["caller"], row["callee"]): row["total_s"] for row in self.rows("callers")}

    def waits(self, source, text, *options):
        """The rows of the source's line that has the text, largest first."""
        line = line_with(source, text)
        rows = self.rows("waits", *options)
        return [row for row in rows if (file_name(row), row["line"]) == (Path(source).name, line)]

    def path_times(self, column="self_s", *options):
        return self.times(column, *options, view="critical-path")

    def gain(self, *options):
        (row,) = self.rows("what-if", *options)
        return row["wall_s"] - row["predicted_wall_s"]

    def efficiencies(self):
        return {row["metric"]: row["value"] for row in self.rows("efficiency")}

    def flaws(self):
        return [row for row in self.rows("findings") if row["kind"] != "hot_spot"]

    def files_of(self, name):
        (pid,) = {row["pid"] for row in self.rows("threads") if row["name"] == name}
        return sorted(self.path.glob(f"processes/*-{pid}-*"))

    def process_files(self):
        return sorted((self.path / "processes").iterdir())


def run_quietly(*arguments, **options):
    return lockstep("run", "--quiet", "--force", "-o", "x.lockstep", *arguments, **options)


def record(*arguments, **options):
    """Records a run that must succeed in silence."""
    result = run_quietly(*arguments, **options)
    assert (result.returncode, result.stderr) == (0, "")
    return Experiment()


@contextlib.contextmanager
def running(*arguments):
    """Yields `lockstep run`, in a group of its own, and the pid that the program prints first."""
    command = [str(word) for word in (LOCKSTEP, "run", "-o", "x.lockstep", *arguments)]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, start_new_session=True
    ) as process:
        try:
            yield process, int(process.stdout.readline())
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def wait_until(condition, pause_s=0.01):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(pause_s)


def state_and_parent(pid):
    try:
        state, parent, *_ = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
        return state, int(parent)
    except OSError:
        return "X", 0


def is_alive(pid):
    """A process's first thread can be a zombie while the others run."""
    try:
        return state_and_parent(pid)[0] not in "XZ" or len(os.listdir(f"/proc/{pid}/task")) > 1
    except OSError:
        return False


def stolen_seconds():
    """The time that a hypervisor has kept from this machine's cores since it started."""
    with open("/proc/stat") as counts:
        return int(counts.readline().split()[8]) / os.sysconf("SC_CLK_TCK")


class Steal:
    before_test = 0.0


def about(seconds):
    """Wide enough for the tick-driven clock on a busy machine. Stolen time can land in any planted time."""
    return pytest.approx(seconds, abs=max(0.3 * seconds, 0.03) + stolen_seconds() - Steal.before_test)


def waited(rows):
    return sum(row["wait_s"] for row in rows)


def file_name(row):
    return Path(row["file"] or "").name


def line_with(source, text):
    lines = (PROGRAMS / source).read_text().splitlines()
    (number,) = [number for number, line in enumerate(lines, 1) if text in line]
    return number


def assert_error(result, code, *parts):
    assert (result.returncode, result.stdout) == (code, "")
    assert result.stderr.startswith("lockstep: ") and result.stderr.count("\n") == 1
    for part in parts:
        assert part in result.stderr
