"""Tests by chance: a few fixed rounds in `make test`, and many new ones in `make soak`."""

import contextlib
import os
import random
import signal
import subprocess

from harness import LOCKSTEP, wait_until

PERCENT = float(os.environ.get("SOAK_PERCENT", "0"))
SEED = os.environ.get("SOAK_SEED", "1")


def rounds(full, quick=1):
    return max(quick, round(full * PERCENT / 100))


def chance(*name):
    """The same for the same seed and name, whichever other tests run."""
    return random.Random(repr((SEED, name)))


def await_briefly(condition):
    """Polls often enough to catch the start of a run."""
    wait_until(condition, pause_s=0.0005)


@contextlib.contextmanager
def killed_at_end(*arguments):
    """Yields `lockstep run` once it has made the experiment, and then kills its whole group."""
    command = [str(word) for word in (LOCKSTEP, "run", "-o", "x.lockstep", *arguments)]
    silent = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.DEVNULL)
    with subprocess.Popen(command, start_new_session=True, **silent) as run:
        try:
            await_briefly(lambda: os.path.exists("x.lockstep/experiment.json"))
            yield run
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(run.pid, signal.SIGKILL)
