"""Shell commands on a board. What the user typed goes to ssh as an argument, or to the runner."""

import os
import re
import shlex
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass, field

from ...errors import InputError, MachineError

NODE = "ray:"
_SECONDS = 60
# Nobody could answer a prompt. All else, host keys above all, is as the user has it.
_SSH = "-T -o BatchMode=yes -o ConnectTimeout=10 -o ServerAliveInterval=5 -o RemoteCommand=none"
_REFUSALS = {
    "HOST IDENTIFICATION HAS CHANGED|Host key for .* has changed": (
        "its host key has changed. If it was flashed anew, forget the old key with ssh-keygen -R, "
        "and check the new one with: {ssh}"
    ),
    "Host key verification failed": "its host key is not known. Check and accept it with: {ssh}",
    "Permission denied": "it takes no key of yours. Give it one with: ssh-copy-id {name}",
}


def ssh_environment() -> dict[str, str]:
    """No more than this travels through a cluster, which may be shared."""
    wanted = re.compile(r"HOME|PATH|USER|LOGNAME|TMPDIR|XDG_RUNTIME_DIR|KRB5CCNAME|SSH_AUTH_SOCK")
    return {name: value for name, value in os.environ.items() if wanted.fullmatch(name)}


@dataclass(frozen=True, slots=True)
class Remote:
    """`name` is an ssh destination, or ray:NODE for the machine that its actor runs on.

    `environment` is what ssh needs of the user's own, which an actor may not have.
    """

    name: str
    ssh_config: str | None = None
    environment: Mapping[str, str] = field(default_factory=dict, repr=False, compare=False)

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[\w\[][\w@%+.:/\[\]-]*", self.name):
            raise InputError(f"'{self.name}' is not a board: write HOST or USER@HOST, as for ssh")

    @property
    def node(self) -> str | None:
        return self.name.removeprefix(NODE) if self.name.startswith(NODE) else None

    def command(self, script: str) -> list[str]:
        if self.node is not None:
            return ["sh", "-c", script]
        # The login shell may be any, so it gets one quoted line.
        return [*self._ssh(*_SSH.split(), "--"), shlex.join(["exec", "sh", "-c", script])]

    def typed(self, script: str = "") -> str:
        """The command that the user would type."""
        if self.node is not None:
            return script
        terminal = ["-t"] * ("sudo " in script)  # on which it can ask for the password
        return shlex.join([*self._ssh(*terminal), *[script] * bool(script)])

    def call(self, script: str, given: bytes = b"") -> str:
        """Raises InputError if it turns us away, and MachineError if it is out of reach."""
        try:
            done = subprocess.run(
                self.command(script),
                input=given,
                capture_output=True,
                timeout=_SECONDS,
                env=os.environ | dict(self.environment),
                start_new_session=True,
                check=False,
            )
        except FileNotFoundError:
            raise InputError("boards need ssh: install OpenSSH's client (openssh-client)") from None
        except subprocess.TimeoutExpired:
            raise MachineError(f"no answer for {_SECONDS} s") from None
        said = done.stderr.decode(errors="replace").strip()
        for pattern, problem in _REFUSALS.items() if done.returncode == 255 else ():
            if re.search(pattern, said):
                raise InputError(problem.format(ssh=self.typed(), name=self.name))
        if done.returncode:
            raise MachineError(said.rpartition("\n")[2] or f"exit status {done.returncode}")
        return done.stdout.decode(errors="replace")

    def _ssh(self, *options: str) -> list[str]:
        return ["ssh", *(["-F", self.ssh_config] if self.ssh_config else []), *options, self.name]
