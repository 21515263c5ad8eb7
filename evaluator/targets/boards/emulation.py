"""Boards to try things on: real sshd servers on loopback, whose programs run under QEMU."""

import getpass
import os
import socket
import subprocess
import time
from contextlib import suppress
from pathlib import Path

from ...errors import MachineError
from ...host.tools import Command
from ...llvm.installer import install_packages
from ..counters import CORES
from ..runner import GOVERNORS
from .cross import conda_sysroot

MODELS = {
    "3": ("Raspberry Pi 3 Model B Plus Rev 1.3", "0xd03"),
    "4": ("Raspberry Pi 4 Model B Rev 1.4", "0xd08"),
    "5": ("Raspberry Pi 5 Model B Rev 1.0", "0xd0b"),
}
_START_SECONDS = 20


def emulation_tools() -> Path:
    specs = ["openssh", "qemu-execve-aarch64"]
    return install_packages("emulation", "sshd and QEMU", specs) / "bin"


class Emulation:
    """Its keys and files are in `folder`, and `config` is the ssh configuration that reaches it."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.config = folder / "ssh_config"
        self.boards: dict[str, EmulatedBoard] = {}
        self._tools = emulation_tools()
        self._new_key("id")
        (folder / "known_hosts").touch()
        self.config.touch()

    def add(self, name: str, model: str | None = "3") -> "EmulatedBoard":
        """With no model, it is this machine itself, reached over SSH."""
        key = self._new_key(f"{name}.key")
        self.boards[name] = board = EmulatedBoard(self.folder / name, key, self._tools, model)
        with (self.folder / "known_hosts").open("a") as known:
            known.write(f"{name} {Path(f'{key}.pub').read_text()}")
        lines = [
            f"Host {name}",
            *("HostName 127.0.0.1", f"Port {board.port}", f"User {getpass.getuser()}"),
            *(f"HostKeyAlias {name}", f'UserKnownHostsFile "{self.folder}/known_hosts"'),
            *(
                f'IdentityFile "{self.folder}/id"',
                "IdentitiesOnly yes",
                "StrictHostKeyChecking yes",
            ),
        ]
        with self.config.open("a") as config:
            config.write("\n  ".join(lines) + "\n")
        board.start()
        return board

    def close(self) -> None:
        for board in self.boards.values():
            board.stop()

    def _new_key(self, name: str) -> Path:
        path = self.folder / name
        subprocess.run(
            [self._tools / "ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", path], check=True
        )
        return path


class EmulatedBoard:
    """`root` has what it shows of /proc and /sys; its file `throttled` is what vcgencmd says."""

    def __init__(self, root: Path, key: Path, tools: Path, model: str | None) -> None:
        self.root = root
        self.process: subprocess.Popen[bytes] | None = None
        self._sshd = tools / "sshd"
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        (root / "tmp").mkdir(parents=True)
        # A home of its own keeps the user's start-up files out of it.
        variables = {"HOME": root, "XDG_CACHE_HOME": root / "cache", "TMPDIR": root / "tmp"}
        pretence = self._pretend(model, tools) if model else {}
        lines = [
            *(f"ListenAddress 127.0.0.1:{self.port}", f'HostKey "{key}"', "PidFile none"),
            *(f'AuthorizedKeysFile "{key.parent}/id.pub"', "AuthenticationMethods publickey"),
            *(
                "StrictModes no",
                "DisableForwarding yes",
                "PermitUserRC no",
                "PerSourcePenalties no",
            ),
            "SetEnv " + " ".join(f'"{k}={v}"' for k, v in {**variables, **pretence}.items()),
        ]
        (root / "sshd_config").write_text("\n".join(lines) + "\n")

    def start(self) -> None:
        log = self.root / "sshd.log"
        command: Command = [
            *self._unprivileged(),
            self._sshd,
            "-D",
            "-e",
            "-f",
            self.root / "sshd_config",
        ]
        with log.open("a") as said:
            self.process = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=said, stderr=said, start_new_session=True
            )
        deadline = time.monotonic() + _START_SECONDS
        while self.process.poll() is None and time.monotonic() < deadline:
            with suppress(OSError), socket.create_connection(("127.0.0.1", self.port)):
                return
            time.sleep(0.02)
        self.stop()
        raise MachineError(f"sshd does not start: {log.read_text().strip()}")

    def stop(self) -> None:
        """Connections that are open live on until their clients end."""
        if self.process:
            self.process.terminate()
            self.process.wait()

    def _unprivileged(self) -> Command:
        """Root's sshd would need an account and a folder on this machine, so it acts as a user."""
        if os.geteuid():
            return []
        accounts = self.root / "passwd"
        accounts.write_text(f"{getpass.getuser()}:x:1000:1000::{self.root}:/bin/sh\n")
        script = 'mount --bind "$0" /etc/passwd && exec "$@"'
        user = "--map-user=1000", "--map-group=1000", "--keep-caps"
        return ["unshare", *user, "--mount", "sh", "-c", script, accounts]

    def _pretend(self, model: str, tools: Path) -> dict[str, object]:
        name, part = MODELS[model]
        sysroot = conda_sysroot("aarch64") / "aarch64-conda-linux-gnu" / "sysroot"
        files = {
            "proc/device-tree/model": name,
            "proc/cpuinfo": f"CPU implementer\t: 0x41\nCPU part\t: {part}\n",
            GOVERNORS.lstrip("/").replace("*", "0"): "ondemand\n",
            "throttled": "throttled=0x0\n",
            "tools/vcgencmd": '#!/bin/sh\nexec cat "$PHASEWRIGHT_ROOT/throttled"\n',
        }
        for path, text in files.items():
            (self.root / path).parent.mkdir(parents=True, exist_ok=True)
            (self.root / path).write_text(text)
        (self.root / "tools/vcgencmd").chmod(0o755)
        (self.root / "bin").mkdir()
        (self.root / "bin/sh").symlink_to(sysroot / "lib64/ld-linux-aarch64.so.1")  # for its header
        return {
            "PHASEWRIGHT_ROOT": self.root,
            "PHASEWRIGHT_EMULATOR": tools / "qemu-execve-aarch64",
            "QEMU_LD_PREFIX": sysroot,
            "QEMU_CPU": CORES[part],
            "PATH": f"{self.root}/tools:{os.defpath}",
        }
