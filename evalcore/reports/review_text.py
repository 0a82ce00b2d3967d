"""A review's report and calibration in words and in the terminal."""

from collections.abc import Iterator, Mapping
from typing import Any

from evalcore.reports import numbers, terminal
from evalcore.reports.run_report import masked

Document = Mapping[str, Any]


def two_places(value: float | None) -> str:
    return numbers.UNKNOWN if value is None else f"{value:z.2f}"


def reliability(alpha: float | None) -> tuple[str, str]:
    """Return a word and a tone, by Krippendorff's customary marks of 0.8 and 0.667."""
    if alpha is None:
        return "undefined", "muted"
    if alpha >= 0.8:
        return "reliable", "good"
    return ("tentative", "warn") if alpha >= 0.667 else ("unreliable", "bad")


def leaning(rater: Document) -> str | None:
    """Name a bias only if its whole interval lies on one side."""
    if rater["bias"] is None or rater["bias_low"] <= 0 <= rater["bias_high"]:
        return None
    return "lenient" if rater["bias"] > 0 else "harsh"


def share_with_interval(estimate: Document) -> str:
    if estimate["mean"] is None:
        return numbers.UNKNOWN
    spread = numbers.interval(estimate["low"], estimate["high"], numbers.percent)
    return f"{numbers.percent(estimate['mean'])} ({spread})"


def pass_mark_advice(scorer: Document) -> str:
    fit, present = scorer["pass_mark"], numbers.number(scorer["threshold"])
    if fit is None:
        return (
            "No pass mark can be fitted yet. That takes scores that vary, five answers that people "
            "pass and five that they fail."
        )
    mark = numbers.number(fit["mark"])
    if fit["mark"] == scorer["threshold"]:
        share = numbers.percent(fit["agreement"])
        return f"Keep the pass mark {mark}. It fits best: cross-validated, on {share} of answers."
    figures = (
        f"The pass mark that fits best is {mark}: cross-validated, it gives people's verdict on "
        f"{numbers.percent(fit['agreement'])} of answers, and {present} on "
        f"{numbers.percent(fit['present_agreement'])}."
    )
    if fit["advised"]:
        return f"{figures} Set `threshold: {mark}` on the scorer."
    reason = (
        "failures alone cannot set it" if fit["clearly_better"] else "no other is clearly better"
    )
    return f"{figures} Keep {present}: {reason}."


def whole_run_sentence(figures: Document) -> str:
    def stated(estimate: Document) -> str:
        spread = numbers.interval(estimate["low"], estimate["high"])
        return f"{numbers.score(estimate['mean'])} ({spread})"

    return (
        f"People would score all {numbers.counted(figures['answers'], 'answer')} "
        f"{stated(figures)}. The {figures['n']:,} rated alone give "
        f"{stated(figures['ratings_alone'])}, and the scorer says "
        f"{numbers.score(figures['scorer_alone']['mean'])}."
    )


def agreement_rows(scorer: Document) -> Iterator[tuple[str, Document]]:
    """Yield each language's figures, after those of all together if there are several."""
    if len(scorer["languages"]) != 1:
        yield "all", scorer
    yield from scorer["languages"].items()


def print_review(report: Document, *, items: bool) -> None:
    out, progress, overall = terminal.console(), report["progress"], report["overall"]
    out.print(terminal.plain(report["review"], "bold"))
    out.print(
        f"{progress['complete']:,} of {numbers.counted(progress['items'], 'item')} complete with "
        f"{numbers.counted(report['raters_needed'], 'rater')} each, "
        f"{numbers.counted(progress['ratings'], 'rating')}."
    )
    if not progress["ratings"]:
        return
    spread = numbers.interval(overall["low"], overall["high"])
    out.print(f"Weighted overall, from 0 to 1: {numbers.score(overall['mean'])} ({spread}).\n")
    headers = ["Criterion", "Weight", "Mean", "Median", "SD", "Range", "Count", "Alpha"]
    rows = [
        [
            f"{name} (1-{figures['points']})",
            numbers.number(figures["weight"]),
            *spread_cells(figures),
            numbers.score(figures["alpha"]),
            numbers.interval(figures["alpha_low"], figures["alpha_high"], two_places),
            reliability(figures["alpha"])[0],
        ]
        for name, figures in report["criteria"].items()
    ]
    out.print(terminal.table([*headers, "95% interval", ""], rows, numeric=range(1, 9)))
    terminal.heading(out, "Raters (bias is against others on the same items, on a scale of 0 to 1)")
    rows = [
        [
            rater["name"],
            numbers.count(rater["finished"]),
            numbers.percent(rater["share"]),
            numbers.signed(rater["bias"]),
            numbers.interval(rater["bias_low"], rater["bias_high"], numbers.signed),
            leaning(rater) or "",
        ]
        for rater in report["raters"]
    ]
    headers = ["Rater", "Finished", "Share", "Bias", "95% interval", ""]
    out.print(terminal.table(headers, rows, numeric=range(1, 5)))
    if report["disputed"]:
        terminal.heading(out, "Most disputed")
        rows = [
            [entry["item"], " ".join(dispute(entry)), masked(entry["question"], 50)]
            for entry in report["disputed"]
        ]
        out.print(terminal.table(["Item", "Ratings", "Question"], rows))
    if items:
        terminal.heading(out, "Items")
        rows = [
            [entry["item"], numbers.score(entry["overall"]), name, *spread_cells(figures)]
            for entry in report["items"]
            for name, figures in entry["criteria"].items()
        ]
        headers = ["Item", "Overall", "Criterion", "Mean", "Median", "SD", "Range", "Count"]
        out.print(terminal.table(headers, rows, numeric=(1, 3, 4, 5, 6, 7)))


def spread_cells(figures: Document) -> list[str]:
    return [
        two_places(figures["mean"]),
        numbers.number(figures["median"]),
        two_places(figures["sd"]),
        numbers.interval(figures["min"], figures["max"], numbers.count),
        numbers.count(figures["count"]),
    ]


def dispute(entry: Document) -> tuple[str, str]:
    """Return an item's most disputed criterion, and its ratings."""
    name = entry["most_disputed"]
    scores = sorted(given[name] for given in entry["ratings"].values() if name in given)
    return name, ", ".join(map(str, scores))


def print_calibration(calibration: Document) -> None:
    out = terminal.console()
    out.print(terminal.plain(f"{calibration['review']} against run {calibration['run']}", "bold"))
    for note in calibration_notes(calibration):
        out.print(terminal.plain(note))
    for name, scorer in calibration["scorers"].items():
        terminal.heading(out, f"{name}, against people's {scorer['criterion']}")
        if not scorer["n"]:
            out.print("It scored none of the rated answers.")
            continue
        headers = ["Language", "Items", "Scorer with a person", "Kappa", "Person with a person"]
        rows = [
            [
                language,
                numbers.count(figures["n"]),
                share_with_interval(figures["agreement"]),
                two_places(figures["kappa"]),
                share_with_interval(figures["people_agreement"]),
                two_places(figures["people_kappa"]),
                numbers.number(figures["pass_mark"] and figures["pass_mark"]["mark"]),
            ]
            for language, figures in agreement_rows(scorer)
        ]
        out.print(terminal.table([*headers, "Kappa", "Best mark"], rows, numeric=range(1, 7)))
        out.print()
        headers = ["Language", "Both pass", "Only the scorer", "Only people", "Both fail"]
        rows = [
            [language, *each["confusion"].values()] for language, each in agreement_rows(scorer)
        ]
        out.print(terminal.table(headers, rows, numeric=range(1, 5)))
        out.print()
        findings = [pass_mark_advice(scorer)]
        if scorer["human_equivalent"]:
            findings.append(whole_run_sentence(scorer["human_equivalent"]))
        elif not calibration["refusal"]:
            findings.append(scorer["refusal"])
        findings += [
            f"{each['item']}: scorer {two_places(each['score'])}, people "
            f"{two_places(each['people'])}. {masked(each['answer'], 70)}"
            for each in scorer["worst"]
        ]
        out.print(terminal.bullets(findings))


def calibration_notes(calibration: Document) -> Iterator[str]:
    mark = calibration["people_pass"]
    yield (
        f"People pass an answer from {numbers.percent(mark)} of the way up the scale, "
        f"which is {numbers.number(1 + 4 * mark)} of 5."
    )
    if calibration["unmatched"]:
        yield (
            f"{calibration['unmatched']:,} of {numbers.counted(calibration['items'], 'item')} are "
            "left out: the run does not have those answers."
        )
    if calibration["refusal"]:
        yield calibration["refusal"]
