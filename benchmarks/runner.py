"""Times `evalcore run`, whole process, against the loopback endpoint in endpoint.py.

Each sample is 300 characters, costs one call and gets two checks. Durable writes and the reports
are included. Name cases to run only those.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import chdir, contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.request import urlopen

HERE = Path(__file__).resolve().parent
EVALCORE = [sys.executable, "-m", "evalcore"]
RUN = [*EVALCORE, "run", "suite.yaml", "--json"]
WORDS = ["the", "a", "river", "model", "answer", "quickly", "seven", "market", "under", "winter"]


@dataclass
class Timing:
    seconds: float
    megabytes: int
    errors: int


@dataclass
class Endpoint:
    url: str

    def counts(self) -> dict[str, int]:
        with urlopen(f"{self.url}/stats") as reply:
            return json.load(reply)


@contextmanager
def endpoint(*options: str) -> Iterator[Endpoint]:
    command = [sys.executable, HERE / "endpoint.py", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            url = server.stdout.readline().strip()
            os.environ.update(OPENAI_BASE_URL=url, OPENAI_API_KEY="not-a-key")
            yield Endpoint(url)
        finally:
            server.terminate()


def write_job(samples: int, *, concurrency: int | None = None, recorded: bool = False) -> None:
    rng = random.Random(0)
    with Path("samples.jsonl").open("w") as file:
        for number in range(samples):
            text = f"Sample {number} {' '.join(rng.choices(WORDS, k=70))}"[:300].strip()
            sample = {"id": f"s{number}", "input": text, "reference": text}
            print(json.dumps(sample | ({"output": text} if recorded else {})), file=file)
    suite = {
        "name": f"echo-{samples}",
        "dataset": "samples.jsonl",
        "scorers": ["exact_match", "contains"],
        "target": "recorded" if recorded else {"model": "echo", "concurrency": concurrency},
    }
    Path("suite.yaml").write_text(json.dumps(suite))


def timed(command: list[str | Path]) -> Timing:
    with tempfile.TemporaryFile() as messages:
        started = time.perf_counter()
        child = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=messages)
        output = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
        seconds, child.returncode = time.perf_counter() - started, status
        if status:
            messages.seek(0)
            sys.exit(messages.read().decode())
    return Timing(seconds, usage.ru_maxrss // 1024, json.loads(output)["errors"])


def against_peer(samples: int, peer: Path | None, tries: int) -> str:
    write_job(samples, concurrency=64)
    commands = [[*RUN, "--no-baseline"]]
    commands += [[peer, HERE / "peer_pydantic_evals.py", "samples.jsonl"]] if peer else []
    with endpoint():
        rounds = [[timed(command) for command in commands] for _ in range(tries)]
    ours, *others = (min(each, key=lambda t: t.seconds) for each in zip(*rounds, strict=True))
    line = f"{samples:,} samples, best of {tries}: {ours.seconds:.2f} s, {ours.megabytes} MB"
    for theirs in others:
        line += f"; pydantic-evals {theirs.seconds:.2f} s: {theirs.seconds / ours.seconds:.2f}x"
    return line


def as_flow(_peer: Path | None) -> str:
    write_job(10_000, concurrency=64)
    up = [*EVALCORE, "up"]
    with (
        endpoint(),
        subprocess.Popen(up, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as services,
    ):
        try:
            while not Path(".evalcore/prefect/services.json").exists():
                if services.poll() is not None:
                    sys.exit("`evalcore up` did not start.")
                time.sleep(0.5)
            time.sleep(10)  # Lets the server finish starting.
            plain, flow = (
                timed([*RUN, "--no-baseline", engine]).seconds
                for engine in ("--no-prefect", "--prefect")
            )
        finally:
            services.terminate()
    return f"10,000 samples: {flow:.2f} s as a flow, {flow - plain:.2f} s more than in process"


def share_of_limit(
    samples: int, ideal: float, *options: str, concurrency: int | None = None
) -> str:
    write_job(samples, concurrency=concurrency)
    with endpoint(*options) as server:
        timing, counts = timed(RUN), server.counts()
    return (
        f"{samples:,} samples: {timing.seconds:.1f} s, {ideal / timing.seconds:.0%} of the limit, "
        f"{counts['rejected'] / counts['requests']:.1%} refused, {timing.errors} lost"
    )


def with_faults(_peer: Path | None) -> str:
    write_job(5000, concurrency=64)
    with endpoint("--fail-rate=0.1") as server:
        timing, counts = timed(RUN), server.counts()
    return f"5,000 samples, {counts['failed']} faults: {timing.errors} lost, {timing.seconds:.1f} s"


def killed(_peer: Path | None) -> str:
    write_job(2000, concurrency=64)
    with endpoint("--latency=0.1") as server:
        with subprocess.Popen(RUN, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as first:
            while server.counts()["ok"] < 1000 and first.poll() is None:
                time.sleep(0.01)
            first.kill()
        timing, counts = timed(RUN), server.counts()
    twice = counts["ok"] - counts["distinct_prompts"]
    return f"2,000 samples, 64 at once: {twice} paid twice, {timing.errors} lost"


def recorded(_peer: Path | None) -> str:
    lines = []
    for samples in (100_000, 1_000_000):
        write_job(samples, recorded=True)
        timing = timed(RUN)
        lines.append(f"{samples:,} samples: {timing.seconds:.1f} s, {timing.megabytes} MB")
    return "; ".join(lines)


CASES: dict[str, Callable[[Path | None], str]] = {
    "small": lambda peer: against_peer(10, peer, tries=5),
    "instant": lambda peer: against_peer(10_000, peer, tries=2),
    "flow": as_flow,
    "latency": lambda _: share_of_limit(10_000, 157 * 0.2, "--latency=0.2", concurrency=64),
    # The endpoint starts with a second's worth of requests in hand.
    "rate": lambda _: share_of_limit(10_000, (10_000 - 200) / 200, "--rps=200", "--latency=0.05"),
    "slots": lambda _: share_of_limit(3200, 3200 / 16 * 0.2, "--max-inflight=16", "--latency=0.2"),
    "faults": with_faults,
    "kill": killed,
    "recorded": recorded,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=", ".join(CASES))
    parser.add_argument("--peer", type=Path, help="a Python that has pydantic-evals and openai")
    options = parser.parse_args()
    for name in options.cases or CASES:
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            print(f"{name}: {CASES[name](options.peer)}", flush=True)


if __name__ == "__main__":
    main()
