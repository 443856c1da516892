"""Short of memory or disk, a command gives its usual result, or one clear line and exit code 2.
Either way the experiment reads as before, and nothing is left lying about."""

import os
import re
import resource
import shutil
from pathlib import Path

import pytest

from harness import BUILD, LOCKSTEP, ROOT, Experiment, assert_error, lockstep, outcome
from soak_harness import PERCENT, chance, rounds
from trace_writers import call, write_clog2

COMMANDS = ["report --view waits --format json", "analyze --jobs 4", "finalize", "export --to pprof -o out"]
COMMANDS_FOR_SOAK = [
    "html -o out",
    "report --format json",
    "report --view source",
    "report --view disassembly",
    "report --view findings",
    "diff x.lockstep",
    "gprof",
    *(f"export --to {format} -o out" for format in ("callgrind", "clog2", "perfetto", "perfsuite", "otf2")),
]


@pytest.fixture(params=COMMANDS + (COMMANDS_FOR_SOAK if PERCENT else []))
def command(request):
    return request.param


@pytest.fixture(scope="module")
def unfinalized(build, tmp_path_factory):
    path = tmp_path_factory.mktemp("shortages") / "x.lockstep"
    program = build("named_regions.c", f"-I{BUILD}/include")
    assert lockstep("run", "-q", "--no-finalize", "-o", path, program, "pause").returncode == 0
    return path


@pytest.fixture(params=["unfinalized", "stored"] if PERCENT else ["unfinalized"])
def original(request, unfinalized, command):
    if request.param == "stored" and "disassembly" in command:
        pytest.skip("its binaries are gone")
    return unfinalized if request.param == "unfinalized" else ROOT / "tests/experiments/format-1-mpi.lockstep"


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


class Trial:
    """Runs a command on fresh copies of an experiment."""

    def __init__(self, original, command):
        self.original, self.command = original, [*command.split(), "x.lockstep"]
        self.usual = outcome(self.run())
        assert self.usual[0] == 0, self.usual
        self.usual_files = self.outputs()
        self.reading = self.read()

    def run(self, variables=(), runner=lockstep, **options):
        shutil.rmtree("trial", ignore_errors=True)
        shutil.copytree(self.original, "trial/x.lockstep")
        os.mkdir("trial/tmp")
        self.before = contents("trial/x.lockstep")
        environment = {**os.environ, "TMPDIR": "tmp", **dict(variables)}
        return runner(*self.command, cwd="trial", env=environment, **options)

    def outputs(self):
        """OTF2 gives each trace an id by chance, and its draft stays if memory runs out."""
        files = contents("trial")
        files = {path: files[path] for path in files if not re.search("x.lockstep|traces.tmp-", str(path))}
        return {path: len(data) if path.suffix == ".otf2" else data for path, data in files.items()}

    def draw_sizes(self, dice):
        """Less than some file needs that the usual run wrote."""
        sizes = sorted(len(data) for path, data in contents("trial").items() if self.before.get(path) != data)
        return [dice.randrange(dice.choice(sizes) + 1) for _ in range(rounds(20) if sizes else 0)]

    def read(self):
        experiment = Experiment("trial/x.lockstep")
        return [experiment.report(view) for view in ("lines", "waits", "findings")]

    def judge(self, result, message, case):
        if result.returncode == 0:
            assert (outcome(result), self.outputs()) == (self.usual, self.usual_files), case
        else:
            assert result.returncode == 2, (case, outcome(result))
            lines = f"(lockstep: warning: .*\n)*lockstep: .*{message}.*\n"
            assert re.fullmatch(lines, result.stderr), (case, result.stderr)
            assert self.usual[1].startswith(result.stdout), case
            assert self.outputs() in ({}, self.usual_files), case
        assert list(Path("trial").rglob("*.tmp")) == [], case
        if contents("trial/x.lockstep") != self.before:
            assert self.read() == self.reading, case
        return result.returncode


def test_failing_allocation(build, original, command):
    trial = Trial(original, command)
    scarce = {"LD_PRELOAD": str(build("scarce_memory.c", "-shared", "-fPIC"))}
    count = int(trial.run(scarce).stderr.split()[-1])
    dice, codes = chance("allocation", command), []
    for number in dice.sample(range(1, count + 1), min(count, rounds(200, quick=4))):
        case = {"FAIL_ALLOCATION": str(number), **dice.choice([{}, {}, {"FAIL_LATER_ONES": "1"}])}
        codes.append(trial.judge(trial.run({**scarce, **case}), "out of memory", case))
    print(f"{command}: failed {len(codes)} of {count} allocations")
    assert 2 in codes


def test_a_trace_is_replaced_whole_or_not_at_all(build, unfinalized):
    def export(**variables):
        environment = {
            **os.environ,
            "LD_PRELOAD": str(build("scarce_memory.c", "-shared", "-fPIC")),
            **variables,
        }
        return lockstep("export", "--to", "otf2", "-o", "out", unfinalized, env=environment)

    def parts():
        return {path for path in contents("out") if "traces.tmp-" not in str(path)}

    export()
    count, whole = int(export().stderr.split()[-1]), parts()
    assert Path("out/traces.otf2") in whole
    codes = set()
    for number in range(count - 80, count + 1):
        codes.add(export(FAIL_ALLOCATION=str(number)).returncode)
        assert parts() == whole, number
    assert 2 in codes


def test_file_size_limit(original, command):
    trial = Trial(original, command)
    for size in trial.draw_sizes(chance("limit", command)):
        result = trial.run(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size)))
        trial.judge(result, "too large", size)


def test_full_disk(original, command, small_disk):
    """It holds the experiment, the output and $TMPDIR."""

    def run_with_room(*arguments, cwd, env):
        ballast = f"fallocate -l $(($(stat -f -c '%a * %S' .) - {room})) .ballast"
        restore = f"rm .ballast; rm -r ../{cwd}; cp -r . ../{cwd}; exit $code"
        script = f'cp -r {cwd}/. small; cd small; {ballast}; code=0; "$0" "$@" || code=$?; {restore}'
        return small_disk(script, LOCKSTEP, *arguments, size="16m", env=env)

    trial = Trial(original, command)
    for room in trial.draw_sizes(chance("disk", command)):
        trial.judge(trial.run(runner=run_with_room), "No space left", room)


def test_full_disk_for_another_tools_file(small_disk):
    log = write_clog2({(0, 0): [event for i in range(5000) for event in call(f"f{i % 9}", i, i + 0.5)]})
    command = ["report", "--view", "regions", log]
    for kilobytes in range(4, 400, 4):  # so that each of its files is the one that fails
        result = small_disk('TMPDIR=small exec "$0" "$@"', LOCKSTEP, *command, size=f"{kilobytes}k")
        if result.returncode == 0:
            break
        assert_error(result, 2, "No space left", "TMPDIR")
    assert kilobytes > 4 and outcome(result) == outcome(lockstep(*command))
