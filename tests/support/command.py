"""Running the evalcore command from a test."""

import json
import socket
import sys
from dataclasses import dataclass

from click.testing import CliRunner

from evalcore.cli.main import main

EVALCORE = [sys.executable, "-m", "evalcore"]


@dataclass
class Outcome:
    status: int
    stdout: str
    stderr: str

    @property
    def json(self):
        return json.loads(self.stdout)


def run_evalcore(*arguments):
    result = CliRunner().invoke(main, [str(part) for part in arguments], catch_exceptions=False)
    assert "Traceback" not in result.stderr, result.stderr
    return Outcome(result.exit_code, result.stdout, result.stderr)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]
