"""A real PostgreSQL server from conda-forge, on loopback, that asks for a password."""

import asyncio
import os
import shutil
import signal
import socket
import subprocess
import tempfile
from itertools import count
from pathlib import Path
from urllib.parse import quote

import psycopg
import rattler
from filelock import FileLock

from phasewright.evaluator.host.cache import writable_cache

PASSWORD = "hunter2@50%/x"
NOBODY = 65534


async def install(prefix, downloads):
    records = await rattler.solve(
        ["conda-forge"],
        ["postgresql >=15"],
        gateway=rattler.Gateway(cache_dir=downloads / "index"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, prefix, cache_dir=downloads, show_progress=False)


class Server:
    def __init__(self):
        # PostgreSQL refuses to run as root, and no other user can see into root's cache.
        self._folder = Path(tempfile.mkdtemp(prefix="postgres-"))
        self._as = {"cwd": self._folder}
        if os.geteuid() == 0:
            os.chown(self._folder, NOBODY, NOBODY)
            self._as |= {"user": NOBODY, "group": NOBODY, "extra_groups": []}
        downloads = writable_cache("test-packages")
        with FileLock(downloads / "lock"):
            asyncio.run(install(self._folder / "prefix", downloads))
        (self._folder / "password").write_text(PASSWORD)
        self._bin = self._folder / "prefix/bin"
        flags = "-U tester --pwfile password -A scram-sha-256 -E UTF8 --no-locale -N -D data"
        subprocess.run([self._bin / "initdb", *flags.split()], check=True, **self._as)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self._port = probe.getsockname()[1]
        self._numbers = count()

    def start(self, eventually):
        flags = "-D", "data", "-h", "127.0.0.1", "-p", str(self._port), "-k", ""
        self._process = subprocess.Popen([self._bin / "postgres", *flags], **self._as)
        eventually(self._ready)

    def crash(self):
        self._process.send_signal(signal.SIGQUIT)  # no checkpoint, and no goodbye to clients
        self._process.wait()

    def remove(self):
        self.crash()
        shutil.rmtree(self._folder)

    def url(self, database):
        return f"postgresql://tester:{quote(PASSWORD, safe='')}@127.0.0.1:{self._port}/{database}"

    def new_database(self):
        name = f"studies{next(self._numbers)}"
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.url(name)

    def dump(self, url):
        return subprocess.check_output([self._bin / "pg_dump", url], text=True)

    def _ready(self):
        assert self._process.poll() is None
        try:
            psycopg.connect(self.url("postgres")).close()
        except psycopg.OperationalError:
            return False
        return True
