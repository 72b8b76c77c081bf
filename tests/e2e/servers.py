"""An sshd and a one-node Slurm cluster on loopback, each with keys and ports of its own."""

import contextlib
import getpass
import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

from driving import eventually


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def listens(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


def script(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return path


@contextlib.contextmanager
def daemon(*command, log, **options):
    with log.open("w") as out, subprocess.Popen(command, stdout=out, stderr=out, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


@contextlib.contextmanager
def sshd(folder):
    """Yields a folder with an `ssh` whose configuration knows "pi", "desk", "stranger" and "gone"."""
    port = free_port()
    for key in ("host", "user"):
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / key], check=True)
    (folder / "known").write_text("known " + (folder / "host.pub").read_text())
    (folder / "sshd_config").write_text(
        f"ListenAddress 127.0.0.1:{port}\nHostKey {folder}/host\nAuthorizedKeysFile {folder}/user.pub\n"
        "PidFile none\nStrictModes no\nUsePAM no\n"
        "PasswordAuthentication no\nKbdInteractiveAuthentication no\n"
    )
    (folder / "config").write_text(
        "Host desk\nRemoteCommand tmux attach\n"
        f"Host pi desk\nHostKeyAlias known\nHost gone\nPort {free_port()}\n"
        f"Host *\nHostName 127.0.0.1\nPort {port}\n"
        f"IdentityFile {folder}/user\nIdentitiesOnly yes\nUserKnownHostsFile {folder}/known\n"
    )
    script(folder / "bin/ssh", f'exec {shutil.which("ssh")} -F {folder}/config "$@"')
    if os.geteuid() == 0:
        Path("/run/sshd").mkdir(exist_ok=True)
    with daemon(
        "/usr/sbin/sshd", "-D", "-e", "-f", folder / "sshd_config", log=folder / "sshd.log"
    ) as process:
        assert eventually(lambda: listens(port) or process.poll() is not None) and process.poll() is None
        yield folder / "bin"


@contextlib.contextmanager
def slurm():
    """Yields the environment that points Slurm's commands at it."""
    with contextlib.ExitStack() as stack:
        # A socket's path must be short.
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True)))
        (folder / "key").touch(0o600)
        (folder / "key").write_bytes(os.urandom(128))
        host, user = socket.gethostname().partition(".")[0], getpass.getuser()
        (folder / "cgroup.conf").write_text("CgroupPlugin=cgroup/v1\n")
        (folder / "slurm.conf").write_text(f"""
            ClusterName=test
            SlurmctldHost={host}(127.0.0.1)
            SlurmctldPort={free_port()}
            SlurmdPort={free_port()}
            SlurmUser={user}
            SlurmdUser={user}
            AuthInfo=socket={folder}/munge
            StateSaveLocation={folder}/state
            SlurmdSpoolDir={folder}/spool
            SlurmctldPidFile={folder}/slurmctld.pid
            SlurmdPidFile={folder}/slurmd.pid
            ProctrackType=proctrack/linuxproc
            SelectType=select/cons_tres
            SlurmdParameters=config_overrides
            SchedulerParameters=batch_sched_delay=0,sched_interval=1
            MailProg=/bin/true
            NodeName={host} NodeAddr=127.0.0.1 CPUs=2 RealMemory=1000
            PartitionName=all Nodes=ALL Default=YES
        """)
        variables = {"SLURM_CONF": str(folder / "slurm.conf")}
        environment = os.environ | variables
        files = [f"--{kind}-file={folder}/{kind}" for kind in ("key", "pid", "seed")]
        stack.enter_context(
            daemon(
                "/usr/sbin/munged",
                "--foreground",
                "--force",
                f"--socket={folder}/munge",
                *files,
                log=folder / "munged.log",
            )
        )
        assert eventually((folder / "munge").exists)
        for name in ("slurmctld", "slurmd"):
            stack.enter_context(
                daemon(f"/usr/sbin/{name}", "-D", log=folder / f"{name}.log", env=environment)
            )

        def is_idle():
            return (
                b"idle\n"
                in subprocess.run(
                    ["sinfo", "-ho%t"], env=environment, capture_output=True, check=False
                ).stdout
            )

        assert eventually(is_idle), [log.read_text() for log in folder.glob("*.log")]
        yield variables
