"""Jobs on two hosts, which are namespaces with their own network, name and monotonic clock."""

import json
import os
import shutil
import struct
import tempfile
from pathlib import Path

import pytest

from harness import execute, lockstep
from mpi_harness import FORMS, INSTALLS, Job, Mpi, lockstep_run

SECOND = 10**9
NEAR, FAR = "10.77.0.1", "10.77.0.2"
MONOTONIC_APART_S = 7
AS_ROOT = [] if os.geteuid() == 0 else ["--map-root-user"]
NEW_HOST = ["unshare", "--net", "--uts", "--time", "--mount", "--fork", "--kill-child"]
BOOT = "mount -t sysfs sysfs /sys; ip link set lo up"  # UCX finds its devices there

# It runs on the near host. The far one lasts as long as the pipe that it reads.
ON_TWO_HOSTS = f"""#!/bin/sh -e
hostname near
{BOOT}
mkfifo far.input far.pid
{" ".join(NEW_HOST)} --monotonic {3 + MONOTONIC_APART_S} \\
    sh -ec 'hostname far; {BOOT}; echo $$ >far.pid; exec cat' <far.input &
exec 9>far.input
far=$(cat far.pid)
ip link add wire type veth peer name wire netns "$far"
ip address add {NEAR}/24 dev wire
ip link set wire up
nsenter --target "$far" --net sh -ec 'ip address add {FAR}/24 dev wire; ip link set wire up'
for host in $$ "$far"; do
    until nsenter --target "$host" --net ip link show wire | grep -q 'state UP'; do sleep 0.05; done
done
# Like ssh, it clears the environment.
cat >remote-shell <<END
#!/bin/sh
while [ "\\${{1#-}}" != "\\$1" ]; do shift; done
shift
exec env -i PATH="$PATH" HOME="$HOME" nsenter --target $far --net --uts --time --mount sh -c "\\$*"
END
chmod +x remote-shell
"$@" 9>&-
"""


class Cluster:
    def __init__(self, install, directory):
        self.mpi = Mpi(install, directory)
        self.mpi.environment["PATH"] += ":/usr/sbin:/sbin"
        self.near_host = [*NEW_HOST, *AS_ROOT, "--monotonic", 3]
        probe = [*self.near_host, "sh", "-ec", f"{BOOT}; ip link add type veth"]
        if not shutil.which("unshare") or execute(*probe, env=self.mpi.environment).returncode != 0:
            pytest.skip("network and time namespaces cannot be made here, or iproute2 is not installed")
        self.script = directory / "on-two-hosts"
        self.script.write_text(ON_TWO_HOSTS)
        self.script.chmod(0o755)
        self.program = self.mpi.build("hosts.c")
        self.recorded = {}

    def launcher(self, shell, hosts):
        if self.mpi.family == "mpich":
            options = ["-launcher", "ssh", "-launcher-exec", shell, "-localhost", NEAR, "-hosts", hosts]
            options += ["-genv", "UCX_TLS", "tcp,self", "-genv", "UCX_NET_DEVICES", "wire"]
        else:
            settings = {"plm_rsh_agent": shell, "pml": "ob1", "btl": "self,tcp", "btl_tcp_if_include": "wire"}
            options = [word for pair in settings.items() for word in ("--mca", *pair)] + ["--host", hosts]
        return [*self.mpi.launcher(2), *options]

    def record(self, form, traffic="messages", options=(), hosts=f"{NEAR},{FAR}"):
        """Gives a copy, in the working directory, of a job that is run only once."""
        key = form, traffic, options, hosts
        if key not in self.recorded:
            folder = Path(tempfile.mkdtemp(dir=self.mpi.directory))
            run = lockstep_run("--no-finalize", *options)
            launcher = self.launcher(folder / "remote-shell", hosts)
            command = [*run, *launcher] if form == "outside" else [*launcher, *run]
            result = self.mpi.execute([*self.near_host, self.script, *command, self.program, traffic], folder)
            assert result.returncode == 0, result.stdout + result.stderr
            assert [path.name for path in folder.iterdir() if "lockstep" in path.name] == ["x.lockstep"]
            self.recorded[key] = folder
        shutil.rmtree("job", ignore_errors=True)
        shutil.copytree(self.recorded[key], "job", ignore=shutil.ignore_patterns("far.*"))
        return Job("job")


@pytest.fixture(scope="module", params=INSTALLS)
def cluster(request, tmp_path_factory):
    return Cluster(request.param, tmp_path_factory.mktemp("hosts"))


def edit_blocks(path, kind, edit):
    """`edit` changes the payload in place."""
    data = bytearray(path.read_bytes())
    at = 32
    while at < struct.unpack_from("<Q", data, 16)[0]:
        found, _, capacity, used = struct.unpack_from("<4xHHI12xI", data, at)
        if found == kind:
            payload = memoryview(data)[at + 32 : at + 32 + used]
            edit(payload.cast("Q"))
            checksum = 0x811C9DC5
            for byte in payload:
                checksum = (checksum ^ byte) * 0x01000193 % 2**32
            struct.pack_into("<I", data, at + 28, checksum)
        at += 32 + capacity
    path.write_bytes(data)


def set_date_ahead(job, ahead_ns):
    """Rewrites the experiment as it would be had the date of the host that did not begin it been wrong."""
    path = job.path / "experiment.json"
    manifest = json.loads(path.read_text())
    host = "far" if manifest["host"] == "near" else "near"
    starts = {}

    def edit(words):
        starts[words[3] % 2**32] = words[1] - manifest["start_realtime_ns"]
        words[1] += ahead_ns

    for file in job.path.glob(f"processes/{host}-*"):
        edit_blocks(file, 1, edit)
    endings = {file: json.loads(file.read_text()) for file in job.path.glob("job/*.end")}
    for file, ending in endings.items():
        if ending["host"] == host:
            ending["end_ns"] += max(ahead_ns, -starts[ending["pid"]])
            file.write_text(json.dumps(ending))
    if endings:
        manifest["wall_ns"] = max(ending["end_ns"] for ending in endings.values())
        path.write_text(json.dumps(manifest))


def speed_up_far_clock(job, drift):
    def edit(words):
        for i in range(1, len(words), 2):
            words[i] += 2 * round(words[i] // 2 * drift)

    for file in job.path.glob("processes/far-*"):
        edit_blocks(file, 9, edit)


def starts_by_rank(job):
    return [row["start_s"] for row in sorted(main_threads(job), key=lambda row: row["rank"])]


def main_threads(job):
    return [row for row in job.rows("threads") if row["thread"] == 0 and row["rank"] is not None]


def assert_aligned(job, traffic="messages"):
    summary = job.summary()
    assert (summary["ranks"], summary["hosts"], summary["backward_messages"]) == (2, 2, 0)
    assert 0 < summary["clock_error_s"] < 0.1
    if traffic == "messages":
        job.assert_wait("hosts.c", "receive", 0, "late_sender", "MPI_Recv", "before_sending")
    else:
        job.assert_wait("hosts.c", "barrier", 1, "collective", "MPI_Barrier", "before_joining")
    return summary


@pytest.mark.parametrize("form", FORMS)
def test_one_experiment_in_which_no_message_goes_backwards(cluster, form):
    job = cluster.record(form)
    near, far = [steady - date for _, date, steady in sorted(job.notes("clocks"))]
    assert (far - near) / 1e6 == pytest.approx(MONOTONIC_APART_S, abs=0.5)
    assert lockstep("finalize", job.path).returncode == 0
    assert assert_aligned(job)["complete"]
    assert {(row["rank"], row["host"]) for row in main_threads(job)} == {(0, "near"), (1, "far")}
    assert {row["unmatched"] for row in job.rows("messages")} == {0}
    assert "2 hosts, whose clocks are aligned to within" in lockstep("report", job.path).stdout


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("ahead_s", [-7200, -3, 0.2, 7200])
def test_a_wrong_date_changes_nothing(cluster, form, ahead_s):
    job = cluster.record(form)
    wall_s, starts = job.summary()["wall_s"], starts_by_rank(job)
    set_date_ahead(job, int(ahead_s * SECOND))
    summary = assert_aligned(job)
    slack_s = 2 * summary["clock_error_s"] + 0.01
    assert summary["wall_s"] == pytest.approx(wall_s, abs=slack_s)
    assert starts_by_rank(job) == pytest.approx(starts, abs=slack_s)
    assert job.summary("--rank", 1, "--since", 0.1)["clock_error_s"] == summary["clock_error_s"]


@pytest.mark.parametrize("drift", [-0.02, 200e-6, 0.02])
def test_drift_is_taken_out(cluster, drift):
    """So short a run needs the drift of a clock that is being slewed for a message to go backwards."""
    job = cluster.record("outside")
    speed_up_far_clock(job, drift)
    set_date_ahead(job, 5 * SECOND)
    assert_aligned(job)


def test_collectives_alone_align_the_clocks(cluster):
    job = cluster.record("outside", "collectives")
    set_date_ahead(job, -60 * SECOND)
    assert_aligned(job, "collectives")


@pytest.mark.parametrize("options", [("--no-trace",), ("--trace-ranks", "0")])
def test_without_events_the_error_is_unknown(cluster, options):
    job = cluster.record("outside", options=options)
    wall_s, starts = job.summary()["wall_s"], starts_by_rank(job)
    set_date_ahead(job, 3600 * SECOND)
    summary = job.summary()
    assert (summary["hosts"], summary["clock_error_s"], summary["wall_s"]) == (2, None, wall_s)
    assert starts_by_rank(job) == pytest.approx(starts, abs=0.5)
    assert "with an unknown error" in lockstep("report", job.path).stdout


def test_ranks_that_share_a_host_share_its_clock(cluster):
    job = cluster.record("outside", hosts=f"{FAR}:2")
    wall_s = job.summary()["wall_s"]
    set_date_ahead(job, 3600 * SECOND)
    summary = job.summary()
    assert (summary["clock_error_s"], summary["wall_s"]) == (0, wall_s)
    job.assert_wait("hosts.c", "receive", 0, "late_sender", "MPI_Recv", "before_sending")


def test_a_lost_manifest_leaves_the_hosts_aligned(cluster):
    job = cluster.record("outside")
    wall_s = job.summary()["wall_s"]
    set_date_ahead(job, 3600 * SECOND)
    (job.path / "experiment.json").write_text("{")
    assert assert_aligned(job)["wall_s"] <= wall_s
