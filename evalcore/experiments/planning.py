"""How many users, and how long, an experiment needs to find an effect."""

from math import ceil, isfinite, sqrt
from typing import Any

from evalcore.errors import InputError, suggest
from evalcore.experiments.design import Design
from evalcore.settings.experiment import Experiment
from evalcore.stats.paired import POWER
from evalcore.stats.sequential import fixed_size_needed, size_needed

_WORTH_TUNING = 0.97


def plan(
    experiment: Experiment,
    *,
    effect: str | None = None,
    baseline: float | None = None,
    sd: float | None = None,
    metric: str | None = None,
    power: float = POWER,
    response_rate: float | None = None,
    users_per_day: float | None = None,
    past: dict[str, Any] | None = None,
) -> dict[str, Any]:
    """Return the users at which the smallest variant shows `effect` with a chance of `power`.

    `effect` is absolute ("0.02") or a share of `baseline` ("5%"), and by default the metric's
    `min_effect`. Without `sd`, the metric is a rate and `baseline` is the control's. Figures
    that are not given are taken from the control in `past`, the summary of earlier data.
    """
    name = metric or experiment.primary
    if name not in experiment.metrics:
        raise InputError(f"There is no metric '{name}'. {suggest(name, experiment.metrics)}")
    settings = experiment.metrics[name]
    if past:
        seen, is_rate = _control_figures(past, name)
        baseline = seen["mean"] if baseline is None else baseline
        sd = sd or (None if is_rate else seen["sd"])
        response_rate = response_rate or seen["response_rate"]
        users_per_day = users_per_day or past["split"]["users_per_day"]
    response_rate = response_rate or 1.0
    if effect is None and settings.min_effect:
        effect = f"{100 * settings.min_effect}%"
    difference = _difference(effect, baseline, settings.sign)
    standard = abs(difference) / (sd or _spread_of_rate(baseline, difference))

    design = Design(experiment)
    alpha = experiment.significance * design.variant_share(name)
    shares = [experiment.cells[cell].share for cell in design.treatments]
    pair = (experiment.control_variant.share, min(shares))
    users_per_size = (1 / pair[0] + 1 / pair[1]) / response_rate
    fewest = experiment.min_sample_size / min(pair) / response_rate

    def users(size: float | None) -> int:
        if size is None:
            raise InputError("No experiment could find an effect this small. Check the figures.")
        return ceil(max(size * users_per_size, fewest))

    needed = users(size_needed(standard, alpha, power, design.planned_size))
    variants = {cell.name: ceil(needed * cell.share) for cell in experiment.cells}
    needed = sum(variants.values())
    tuned_size = size_needed(standard, alpha, power, None)
    tuned = {"planned_sample_size": ceil(2 * (tuned_size or 0)), "users": users(tuned_size)}
    return {
        "experiment": experiment.name,
        "metric": name,
        "baseline": baseline,
        "sd": abs(difference) / standard,
        "response_rate": response_rate,
        "effect": difference,
        "standard_effect": standard,
        "power": power,
        "significance": experiment.significance,
        "users": needed,
        "variants": variants,
        "days": needed / users_per_day if users_per_day else None,
        "fixed_horizon_users": users(fixed_size_needed(standard, alpha, power)),
        "tuned": tuned if tuned["users"] < _WORTH_TUNING * needed else None,
    }


def _control_figures(past: dict[str, Any], name: str) -> tuple[dict[str, Any], bool]:
    """Return the control's figures of a metric, and whether that is a rate."""
    metric = next(each for each in past["metrics"] if each["name"] == name)
    seen = next(each for each in metric["variants"] if each["variant"] == past["control"])
    if not seen["sd"]:
        raise InputError(f"The control's users in the table do not differ in {name}.")
    return seen, metric["kind"] == "rate"


def _difference(effect: str | None, baseline: float | None, sign: int) -> float:
    """An effect without a sign is an improvement."""
    advice = "Give --effect as a difference such as 0.02, or as a share of --baseline such as 5%."
    text = (effect or "").strip()
    try:
        amount = float(text.removesuffix("%"))
    except ValueError:
        raise InputError(advice) from None
    if text.endswith("%"):
        amount *= abs(baseline or 0) / 100
    if not amount or not isfinite(amount):
        raise InputError(advice)
    return amount if text[0] in "+-" else sign * amount


def _spread_of_rate(baseline: float | None, difference: float) -> float:
    if baseline is None or not 0 <= baseline <= 1:
        raise InputError(
            "Give --sd, the metric's standard deviation between users, or for a rate "
            "--baseline between 0 and 1."
        )
    if not 0 <= baseline + difference <= 1:
        raise InputError(f"A rate cannot go from {baseline:g} to {baseline + difference:g}.")
    middle = baseline + difference / 2
    return sqrt(middle * (1 - middle))
