import re
import subprocess
import sys

import pytest

from phasewright.evaluator.llvm.installer import install_packages

USE_RAY = """
import fcntl, os, socket, struct, time
from phasewright.evaluator.targets.boards.cluster import actor_on, ask, own_node, ray_started

fcntl.ioctl(socket.socket(), 0x8914, struct.pack("16sH22x", b"lo", 1))  # bring loopback up

class Witness:
    def mode(self):
        return os.environ["RAY_AUTH_MODE"]

home = os.environ["HOME"]
with ray_started():
    print(ask(actor_on(own_node(), Witness), "mode"), os.environ["HOME"] == home)
    time.sleep(2)
print("RAY_AUTH_TOKEN" in os.environ)
"""


@pytest.mark.slow
def test_ray_keeps_to_loopback(tmp_path):
    """Traced in an empty network namespace, where even a failed attempt reaches nothing."""
    strace = install_packages("strace", "strace", ["strace"]) / "bin/strace"
    traced = (
        "-f",
        "--seccomp-bpf",
        "-e",
        "trace=connect,bind,sendto,sendmsg",
        "-o",
        tmp_path / "log",
    )
    command = [
        "unshare",
        "--map-root-user",
        "--net",
        strace,
        *traced,
        sys.executable,
        "-c",
        USE_RAY,
    ]
    assert subprocess.check_output(command, text=True).split() == ["token", "True", "False"]
    calls = [line for line in (tmp_path / "log").read_text().splitlines() if "AF_INET" in line]
    addresses = re.findall(r'(?:inet_addr\(|inet_pton\(AF_INET6, )"([^"]+)"', "\n".join(calls))
    assert len(addresses) > 10
    outside = {a for a in addresses if not re.fullmatch(r"(::ffff:)?127\.0\.0\.1|::1", a)}
    assert [line for line in calls if any(f'"{address}"' in line for address in outside)] == []
