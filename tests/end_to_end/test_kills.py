"""After SIGKILL at any moment, the experiment holds what the program itself noted that it had done."""

import collections
import os
import re
import shutil
import signal
import struct
import time
from pathlib import Path

import pytest

from harness import BUILD, Experiment, is_alive, lockstep, record
from soak_harness import await_briefly, chance, killed_at_end, rounds

NOTES = struct.Struct("5q")
DIGITS = 16
MOST_UNSAMPLED_STEPS = 10  # of a millisecond each
EARLY_STEPS = 60
VICTIMS = ["the program", "the whole job", "the program, then run as it finalizes"]


def read_notes():
    pid, *done = NOTES.unpack(Path("notes").read_bytes())
    return pid, done[0::2], done[1::2]


def run_and_kill(program, victim, dice):
    Path("notes").write_bytes(bytes(NOTES.size))
    with killed_at_end(program, "notes") as run:
        if victim != "the whole job":
            await_briefly(lambda: read_notes()[0])
        if dice.random() < 0.5:
            await_briefly(lambda: min(read_notes()[1]) >= EARLY_STEPS)
        time.sleep(dice.uniform(0, dice.choice([0.01, 0.1])))
        if victim != "the whole job":
            os.kill(read_notes()[0], signal.SIGKILL)
        if victim == "the program":
            assert run.wait(60) == -signal.SIGKILL
        elif victim != "the whole job":
            time.sleep(dice.uniform(0, 0.05))
    await_briefly(lambda: not is_alive(read_notes()[0]))


def last_sampled_steps():
    result = lockstep("export", "--to", "folded", "-o", "-", "x.lockstep")
    assert result.returncode == 0, result.stderr
    last = [0, 0]
    for stack in result.stdout.splitlines():
        digits = "".join(re.findall(r"digit_(\d)", stack))
        if len(digits) == DIGITS:
            last[int(digits[0])] = max(last[int(digits[0])], int(digits[1:], 2))
    return last


def assert_counts(rows, column, noted):
    """A thread may have begun one more than it noted."""
    for thread, count in enumerate(noted):
        assert sum(row["calls"] for row in rows if int(row[column]) == thread) - count in (0, 1)


def compare_with_notes(experiment):
    """Gives the most steps that a thread finished after its last sample, and whether it had just begun."""
    pid, steps, sleeps = read_notes()
    assert_counts(experiment.rows("regions"), "name", steps)
    assert_counts(experiment.rows("regions", "--since", "0.000001"), "name", steps)  # from the events
    assert_counts([row for row in experiment.rows("waits") if row["kind"] == "sleep"], "thread", sleeps)
    summary = experiment.summary()
    assert not summary["complete"]
    assert summary["lost_records"] == 0 or (pid == 0 and "killed as it started" in experiment.warnings())
    behind = [noted - sampled for noted, sampled in zip(steps, last_sampled_steps())]
    assert all(-1 <= count < MOST_UNSAMPLED_STEPS for count in behind), (steps, behind)
    return max((max(0, count), noted < EARLY_STEPS) for noted, count in zip(steps, behind))


@pytest.mark.parametrize("size", [0, 8192])
def test_kill_before_the_header_is_written(size):
    experiment = record("--no-finalize", "true")
    experiment.process_files()[0].write_bytes(bytes(size))
    for _ in "before finalizing", "after":
        assert "killed as it started" in experiment.warnings() and "damaged" not in experiment.warnings()
        assert lockstep("finalize", experiment.path).returncode == 0


@pytest.mark.parametrize("victim", VICTIMS)
def test_kill(build, perf, victim):
    program = build("progress.c", f"-I{BUILD}/include")
    first = VICTIMS.index(victim)
    unsampled = collections.Counter()
    for number in range(first, rounds(1000, quick=6), len(VICTIMS)):
        shutil.rmtree("x.lockstep", ignore_errors=True)
        run_and_kill(program, victim, chance("kill", number))
        behind = compare_with_notes(Experiment())
        unsampled[behind] += 1
        if number % 10 == 2:
            assert lockstep("finalize", "x.lockstep").returncode == 0
            assert compare_with_notes(Experiment()) == behind
    for phase, is_early in ("early", True), ("later", False):
        tally = {ms: kills for (ms, early), kills in sorted(unsampled.items()) if early == is_early}
        print(f"Kills of {victim}, {phase}, by whole milliseconds of work after the last sample:", tally)
