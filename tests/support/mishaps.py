"""Running the command in a process of its own that meets a mishap at a chosen write.

A write is a commit, or the opening, renaming or removal of a file. Each belongs to the stage of
the run that makes it. The processes are forked with their imports done, which makes them cheap.
"""

import json
import multiprocessing
import os
import resource
import signal
import sys
from collections import Counter
from pathlib import Path

from sqlalchemy import Engine, event

from tests.support.command import Outcome, run_evalcore

STAGES = ("open", "load", "flush", "invoke", "score", "merge", "gate", "report", "finish")
_processes = multiprocessing.get_context("forkserver")
_processes.set_forkserver_preload(
    [
        __name__,
        "evalcore.api.evaluation",
        "evalcore.models.client",
        "evalcore.reports.run_files",
        "genai_prices.data",
        "pandas",
    ]
)


def kill():
    os.kill(os.getpid(), signal.SIGKILL)


def fill_disk():
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))


def cap_memory():
    """Allow 600 MB more than the process has now."""
    status = dict(line.split(":") for line in Path("/proc/self/status").read_text().splitlines())
    cap = int(status["VmData"].split()[0]) * 1024 + 600 * 2**20
    resource.setrlimit(resource.RLIMIT_DATA, (cap, cap))


def run_with(mishap, moment, *arguments):
    """Return the outcome, and each stage's number of writes. `moment` is (stage, write)."""
    receiver, sender = _processes.Pipe(duplex=False)
    process = _processes.Process(
        target=_run, args=(mishap, moment, arguments, dict(os.environ), sender)
    )
    with receiver:
        with sender:
            process.start()
        try:
            status, stdout, stderr, writes = json.loads(receiver.recv_bytes())
        except EOFError:
            process.join()
            return Outcome(process.exitcode, "", ""), {}
    process.join()
    return Outcome(status, stdout, stderr), writes


def _run(mishap, moment, arguments, environment, sender):
    os.environ.clear()
    os.environ.update(environment)
    writes = Counter()

    def note_write(*_):
        frame, stage = sys._getframe(), None
        while frame:
            if frame.f_code.co_name in STAGES and "evalcore" in frame.f_globals["__name__"]:
                stage = stage if "cli" in frame.f_globals["__name__"] else frame.f_code.co_name
            frame = frame.f_back
        if (stage, writes[stage]) == moment:
            mishap()
        writes[stage] += 1

    def audit(name, details):
        if name in ("os.rename", "os.remove") or (name == "open" and ".tmp" in str(details[0])):
            note_write()

    sys.addaudithook(audit)
    event.listen(Engine, "commit", note_write)
    outcome = run_evalcore(*arguments)
    sender.send_bytes(json.dumps([outcome.status, outcome.stdout, outcome.stderr, writes]).encode())
