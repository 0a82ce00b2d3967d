"""Writing small suites in the working folder."""

import json
from pathlib import Path


def write_samples(samples, path="samples.jsonl"):
    """Write these samples, or for a number, that many whose reference equals their input."""
    if isinstance(samples, int):
        samples = [{"id": f"s{n}", "input": f"q{n}", "reference": f"q{n}"} for n in range(samples)]
    Path(path).write_text("".join(json.dumps(sample) + "\n" for sample in samples))
    return path


def write_suite(target, samples=None, path="suite.yaml", **settings):
    if samples is not None:
        write_samples(samples)
    suite = {"name": "test", "dataset": "samples.jsonl", "scorers": ["exact_match"]}
    Path(path).write_text(json.dumps(suite | {"target": target} | settings, indent=1))
    return path


def model(endpoint, **settings):
    return {"model": "m", "base_url": endpoint.url, **settings}


def stored_bytes(folder=".evalcore"):
    return b"".join(path.read_bytes() for path in Path(folder).rglob("*") if path.is_file())
