"""Giving a test's project some feedback, through the command."""

import json
from pathlib import Path

from tests.support.command import run_evalcore


def write_lines(path, rows):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    text = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
    Path(path).write_text(text, encoding="utf-8")
    return path


def read_lines(path):
    return [json.loads(line) for line in Path(path).read_text(encoding="utf-8").splitlines()]


def item(kind="positive", question="Q?", answer="A.", **fields):
    return {"type": kind, "question": question, "answer": answer, **fields}


def praise(question, answer, **fields):
    return item("positive", question, answer, **{"rating": 5} | fields)


def correction(name, question, answer, corrected, **fields):
    return item("correction", question, answer, id=name, corrected_answer=corrected, **fields)


def feedback(*arguments):
    """Run a feedback command that must succeed, and return its JSON."""
    outcome = run_evalcore("feedback", *arguments, "--json")
    assert outcome.status == 0, outcome.stderr
    return outcome.json


def give(*rows):
    return feedback("import", write_lines("given.jsonl", rows))


def listed(*filters):
    return sorted(each["id"] for each in feedback("list", *filters))


def configure(**settings):
    """Write evalcore.yaml. No model is loaded unless the settings ask for one."""
    settings["feedback"] = {"use_models": False} | settings.get("feedback", {})
    Path("evalcore.yaml").write_text(json.dumps(settings))


def add_suite(samples, name="support", **settings):
    write_lines(f"data/{name}.jsonl", samples)
    suite = {"dataset": f"../data/{name}.jsonl", "target": "recorded", "scorers": ["exact_match"]}
    write_lines(f"suites/{name}.yaml", [suite | settings])
    return f"suites/{name}.yaml"
