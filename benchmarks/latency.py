"""The latency that a run records for targets that take 50 ms, as the load grows."""

import asyncio
import tempfile
import time
from contextlib import chdir

from runner import endpoint, write_job

import evalcore

SECONDS = 0.05
SAMPLES = 3000


def waits(question: str) -> str:
    time.sleep(SECONDS)
    return question


async def awaits(question: str) -> str:
    await asyncio.sleep(SECONDS)
    return question


def main() -> None:
    with (
        tempfile.TemporaryDirectory() as folder,
        chdir(folder),
        endpoint("--latency", str(SECONDS)) as served,
    ):
        write_job(SAMPLES)
        http = {
            "url": f"{served.url}/chat/completions",
            "body": {"messages": "{{ messages }}"},
            "output": "choices.0.message.content",
        }
        targets = {
            "sync function, 64 at once": {"python": waits, "concurrency": 64},
            "async function, 64 at once": {"python": awaits, "concurrency": 64},
            "HTTP, 16 at once": {"http": http, "concurrency": 16},
            "HTTP, 64 at once": {"http": http, "concurrency": 64},
            "HTTP, no limit set": {"http": http},
        }
        for name, target in targets.items():
            suite = {"dataset": "samples.jsonl", "target": target, "scorers": ["f1", "rouge"]}
            latency = evalcore.evaluate(suite, no_baseline=True).results.latency * 1000
            print(f"{name}: median {latency.median():.0f} ms, p95 {latency.quantile(0.95):.0f} ms")


if __name__ == "__main__":
    main()
