"""A throwaway PostgreSQL server on loopback."""

import os
import shutil
import subprocess
import tempfile
import uuid
from pathlib import Path

import pytest

from tests.support.command import free_port


def find_binaries():
    on_path = shutil.which("initdb")
    found = [*Path("/usr/lib/postgresql").glob("*/bin/initdb"), *filter(None, [on_path])]
    return Path(found[0]).resolve().parent if found else None


class PostgresServer:
    def __enter__(self):
        self.binaries = find_binaries()
        if self.binaries is None:
            pytest.skip("PostgreSQL is not installed")
        self.folder = Path(tempfile.mkdtemp(prefix="evalcore-pg-"))
        self.user = "nobody" if os.geteuid() == 0 else None  # The server refuses to run as root.
        if self.user:
            shutil.chown(self.folder, self.user)
        self.port = free_port()
        self._call("initdb", "-D", "data", "-U", "test", "-A", "trust", "-E", "UTF8", "--no-sync")
        self.start()
        return self

    def __exit__(self, *_exception):
        self.stop()
        shutil.rmtree(self.folder)

    def start(self):
        options = f"-p {self.port} -h 127.0.0.1 -k {self.folder} -c fsync=off"
        self._call("pg_ctl", "-D", "data", "-o", options, "-l", "log", "-w", "start")

    def stop(self):
        self._call("pg_ctl", "-D", "data", "-m", "immediate", "-w", "stop")

    def new_database(self):
        name = f"test_{uuid.uuid4().hex}"
        self._call("createdb", "-h", "127.0.0.1", "-p", str(self.port), "-U", "test", name)
        return f"postgresql://test@127.0.0.1:{self.port}/{name}"

    def _call(self, program, *arguments):
        command = [self.binaries / program, *arguments]
        subprocess.run(command, cwd=self.folder, user=self.user, check=True, capture_output=True)
