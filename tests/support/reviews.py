"""Making reviews and ratings in the working folder, as a user would."""

import csv
from pathlib import Path

from evalcore.settings.default_criteria import DEFAULT_CRITERIA
from tests.support.command import run_evalcore
from tests.support.suites import write_samples, write_suite

CRITERIA = list(DEFAULT_CRITERIA)


def succeed(*arguments):
    outcome = run_evalcore(*arguments, "--json")
    assert outcome.status == 0, outcome.stderr
    return outcome.json


def answers(count, wrong=(), **fields):
    """Return samples whose recorded answer is their reference, but for the `wrong` numbers."""
    return [
        {"id": f"s{n}", "input": f"question {n}", "reference": f"answer {n}"}
        | {"output": f"mistake {n}" if n in wrong else f"answer {n}"}
        | fields
        for n in range(count)
    ]


def run_recorded(samples, *arguments, **settings):
    suite = write_suite("recorded", samples, **settings)
    outcome = run_evalcore("run", suite, "--json", *arguments)
    assert outcome.status != 2, outcome.stderr
    return outcome.json["run"]


def review_of_file(samples, *arguments, name="r"):
    file = write_samples(samples, "answers.jsonl")
    return succeed("review", "create", name, "--file", file, *arguments)


def write_csv(path, rows):
    with Path(path).open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)
    return path


def import_rows(rows, *arguments, name="r"):
    """Import rows of item, rater, criterion and score."""
    file = write_csv("ratings.csv", [("item", "rater", "criterion", "score"), *rows])
    return run_evalcore("review", "import", file, "--name", name, "--json", *arguments)


def rate_all(scores, raters=("a", "b", "c"), name="r"):
    """Have each rater give each item its score, or its four, on the default criteria."""
    rows = [
        (item, rater, criterion, given if isinstance(given, int) else given[position])
        for item, given in scores.items()
        for rater in raters
        for position, criterion in enumerate(CRITERIA)
    ]
    assert import_rows(rows, name=name).status == 0


def report(name="r"):
    return succeed("review", "report", name)
