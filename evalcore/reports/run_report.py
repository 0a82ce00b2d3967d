"""What the HTML, Markdown and terminal reports of a run have in common."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from evalcore.reports import numbers
from evalcore.reports.excerpts import one_line
from evalcore.reports.run_answers import Answer, read_answers, worst_first
from evalcore.runs.records import Run
from evalcore.runs.scored import Scored
from evalcore.settings.report import ReportSettings
from evalcore.text.personal import mask

PROXY_NOTE = (
    "A proxy is a local stand-in for its dimension, not a judgement of it. "
    "It gates only with `gates: true` or a floor."
)
# Further than any address or key is long, so that a cut never leaves half of one unmasked.
_MASK_MARGIN = 2000


class Figure(NamedTuple):
    label: str
    value: str
    detail: str = ""
    tone: str = ""


def masked(text: str | None, limit: int) -> str:
    """Return an excerpt without personal data, for pull requests, artifacts and CI logs."""
    return one_line(mask((text or "")[: limit + _MASK_MARGIN]), limit)


@dataclass(frozen=True)
class RunReport:
    run: Run
    summary: dict[str, Any]
    answers: dict[int, Answer]
    """By row, worst first."""

    @property
    def scores(self) -> dict[str, dict[str, Any]]:
        """The scorers' statistics, with `overall` only where it says something more."""
        scores = self.summary["scores"]
        return {name: scores[name] for name in scores if name != "overall" or len(scores) > 2}

    @property
    def questions(self) -> list[str]:
        """What was asked in the samples that the gate names: an id is often only a hash."""
        rows = (self.answers[each["row"]].fields for each in self.summary["named_samples"])
        return [f"{masked(r['id'], 60)}: {masked(r['input'], 160)}" for r in rows if r["input"]]

    @property
    def floors(self) -> dict[str, float]:
        return dict(self.run.manifest.suite["gate"]["min"])

    @property
    def has_proxies(self) -> bool:
        return any(scorer.proxy for scorer in self.run.manifest.scorers)

    @property
    def slices(self) -> dict[str, list[dict[str, Any]]]:
        """The fields that divide the samples, each with its weakest slice first."""

        def weakness(entry: dict[str, Any]) -> float:
            mean = entry["scores"]["overall"]["mean"]
            return 2 if mean is None else float(mean)

        return {
            field: sorted(entries, key=weakness)
            for field, entries in self.summary["slices"].items()
            if any(entry["samples"] < self.summary["samples"] for entry in entries)
        }

    @property
    def target(self) -> str:
        target = self.run.manifest.suite["target"]
        if "http" in target:
            return "an HTTP application"
        if "python" in target:
            return str(target["python"]).replace("\\", "/").rpartition("/")[2]
        return str(target.get("model") or target.get("local") or "recorded answers")

    @property
    def subtitle(self) -> str:
        manifest, summary = self.run.manifest, self.summary
        size = numbers.counted(summary["samples"], "sample")
        if summary["answers"] != summary["samples"]:
            size += f", {numbers.counted(summary['answers'], 'answer')}"
        parts = [
            manifest.options.label,
            self.target,
            size,
            numbers.moment(manifest.started, manifest.timezone),
        ]
        return " · ".join(filter(None, parts))

    @property
    def labels(self) -> dict[str, str]:
        scores = self.summary["scores"]
        return {name: f"{name} (proxy)" if scores[name].get("proxy") else name for name in scores}

    def failures(self, limit: int) -> list[Answer]:
        """Return the worst answers that failed or are errors, one for a sample."""
        worst: dict[str, Answer] = {}
        for answer in self.answers.values():
            if answer.outcome in ("failed", "error"):
                worst.setdefault(answer.fields["id"], answer)
        return list(worst.values())[:limit]

    def figures(self) -> Iterator[Figure]:
        """Yield the headline figures. Violations stand apart, so that no mean hides them."""
        summary = self.summary
        overall = summary["scores"]["overall"]
        spread = numbers.interval(overall["low"], overall["high"])
        yield Figure("Overall", numbers.score(overall["mean"]), spread)
        spread = numbers.interval(overall["pass_low"], overall["pass_high"], numbers.percent)
        yield Figure("Pass rate", numbers.percent(overall["pass_rate"]), spread)
        violations = summary["violations"]
        if violations["answers"] or any(s.kind == "safety" for s in self.run.manifest.scorers):
            count, tone = violations["answers"], "bad" if violations["answers"] else "good"
            yield Figure("Violations", numbers.count(count), _tally(violations["kinds"]), tone)
        statuses = {k: n for k, n in summary["statuses"].items() if k not in ("ok", "error")}
        others = _tally(statuses)
        tone = "warn" if summary["errors"] else ""
        yield Figure("Errors", numbers.count(summary["errors"]), others and f"also {others}", tone)
        if declined := summary["declined"]:
            share = numbers.percent(declined / summary["answers"])
            yield Figure("Declined", numbers.count(declined), f"{share} of the answers")
        if latency := summary["latency"]:
            tail = ", ".join(f"{p} {numbers.seconds(latency[p])}" for p in ("p95", "p99"))
            yield Figure("Median latency", numbers.seconds(latency["p50"]), tail)
        tokens = summary["tokens"]
        if total := sum(filter(None, tokens.values())):
            detail = f"{numbers.count(tokens['input'])} in, {numbers.count(tokens['output'])} out"
            if summary["cost"] is not None:
                detail += f", {numbers.money(summary['cost'])}"
            yield Figure("Tokens", numbers.count(total), detail)

    def weak_spots(self) -> Iterator[str]:
        """Yield a sentence each on the weakest scorers and slices, retrieval and wording."""
        summary = self.summary
        weakest = summary["weakest"]
        if weakest["scorers"] and len(self.scores) > 1:
            named = (
                f"{self.labels[name]} {numbers.score(summary['scores'][name]['mean'])}"
                for name in weakest["scorers"]
            )
            yield f"Weakest scorers: {', '.join(named)}."
        if weakest["slices"]:
            named = (
                f"{s['field']}={masked(s['value'], 40)} {numbers.score(s['mean'])} (n={s['n']:,})"
                for s in weakest["slices"]
            )
            yield f"Weakest slices: {', '.join(named)}."
        retrieval = summary["retrieval"]
        if retrieval and any(cause["answers"] for cause in retrieval.values()):
            yield (
                f"Wrong answers: {retrieval['not_retrieved']['answers']:,} not retrieved, "
                f"{retrieval['misused']['answers']:,} retrieved but misused."
            )
        if summary["robustness"]:
            yield self.wording

    @property
    def wording(self) -> str:
        rate = self.summary["robustness"]["consistency"]
        if not rate["n"]:
            return "Robustness to wording is unknown: no reworded question passes in any wording."
        spread = numbers.interval(rate["low"], rate["high"], numbers.percent)
        return (
            f"Robustness to wording is {numbers.percent(rate['mean'])} ({spread}): of "
            f"{numbers.counted(rate['n'], 'question')} passed in some wording, the share passed "
            "in all."
        )

    @property
    def has_findings(self) -> bool:
        return bool(self.summary["advice"]) or any(self.weak_spots())


def _tally(counts: dict[str, int]) -> str:
    return ", ".join(f"{n:,} {name.replace('_', ' ')}" for name, n in counts.items() if n)


def load_report(run: Run, *, worst: int | None = None, most: int | None = None) -> RunReport:
    """Read a finished run with its `worst` answers.

    By default these are `most`, or as many as the suite embeds, with all that the summary cites.
    """
    summary = run.summary()
    scored = Scored(run.results)
    ranked = worst_first(scored)
    if worst is None:
        settings = ReportSettings.model_validate(run.manifest.suite["report"])
        most = most or settings.embedded(scored.answers)
        cited = np.isin(ranked, list(_cited_rows(summary)))
        others = np.cumsum(~cited) <= most - cited.sum()
        rows = ranked[cited | others]
    else:
        named = np.isin(ranked, [each["row"] for each in summary["named_samples"]])
        rows = ranked[named | (np.arange(len(ranked)) < worst)]
    return RunReport(run, summary, read_answers(scored, run.manifest.scorers, rows.tolist()))


def _cited_rows(summary: dict[str, Any]) -> Iterator[int]:
    yield from (each["row"] for each in summary["named_samples"])
    for advice in summary["advice"]:
        yield from (example["row"] for example in advice["examples"])
    for group in summary["robustness"]["fragile"] if summary["robustness"] else ():
        yield from (group["passing"]["row"], group["failing"]["row"])
