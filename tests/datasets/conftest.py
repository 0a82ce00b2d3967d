import json
from pathlib import Path

import pytest


@pytest.fixture
def save():
    """Write text, bytes, or a list of dictionaries as JSON Lines, and return the name."""

    def write(name, content, encoding="utf-8"):
        if isinstance(content, list):
            content = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in content)
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        return name

    return write


@pytest.fixture
def shown(evalcore):
    """Return some fields of each sample, as `dataset show` prints them."""

    def show(name, fields, *options):
        outcome = evalcore("dataset", "show", name, "--json", *options)
        assert outcome.status == 0, outcome.stderr
        return [[sample.get(field) for field in fields.split()] for sample in outcome.json]

    return show


@pytest.fixture
def refusal(evalcore):
    """Return the message with which a dataset command ends in status 2."""

    def refuse(*arguments):
        outcome = evalcore("dataset", *arguments)
        assert (outcome.status, outcome.stdout) == (2, "")
        return outcome.stderr

    return refuse
