"""What to do about an experiment, in plain words."""

from dataclasses import dataclass, field
from math import ceil
from typing import Literal

from evalcore.experiments.design import Design
from evalcore.experiments.measuring import DOUBT_P, Measured, Result
from evalcore.experiments.traffic import Traffic
from evalcore.experiments.wording import change, duration, listed, rounded
from evalcore.stats.paired import POWER
from evalcore.stats.sequential import size_needed

Decision = Literal[
    "ship",
    "keep_control",
    "guardrail_harmed",
    "keep_running",
    "no_difference",
    "not_enough_data",
    "invalid",
]
HARM = "A guardrail was harmed."
_MOST_DESCRIBED = 3
LONGEST_FORECAST = 20
"""A wait of more times the users so far rests on an estimate that is mostly noise."""


@dataclass(frozen=True)
class Remaining:
    users: int
    days: float | None


@dataclass(frozen=True)
class Conclusion:
    decision: Decision
    conclusion: str
    reasons: list[str] = field(default_factory=list)
    winner: str | None = None
    remaining: Remaining | None = None


class Judge:
    def __init__(
        self,
        design: Design,
        traffic: Traffic,
        measured: list[Measured],
        *,
        completed: bool,
        earlier_winner: str | None,
    ) -> None:
        self._earlier_winner = earlier_winner
        self._design = design
        self._experiment = design.experiment
        self._control = design.experiment.control_variant.name
        self._reference = "the control" if design.experiment.factors else self._control
        self._traffic = traffic
        self._completed = completed
        self._primary = measured[0]
        self._measured = {each.name: each for each in measured}
        self._guards = [r for each in measured if each.metric.guardrail for r in each.results]
        harms = [result for result in self._guards if result.harmed]
        self._harms = [self._describe(result) for result in harms[:_MOST_DESCRIBED]]
        if len(harms) > _MOST_DESCRIBED:
            self._harms.append(f"Guardrails were harmed in {len(harms)} comparisons in all.")
        self._culprits = list(dict.fromkeys(result.variant for result in harms))
        ranked = sorted(self._primary.results, key=self._gain, reverse=True)
        self._unharmed = [r for r in ranked if r.variant not in self._culprits]
        self._open = [r for r in self._unharmed if r.outcome != "worse" and not self._is_futile(r)]
        self._fewest = int(self._primary.moments.n[design.live].min())
        self._enough = self._fewest >= max(self._experiment.min_sample_size, 2)

    def conclude(self) -> Conclusion:
        if faults := self._traffic.faults():
            return Conclusion("invalid", "No winner: the traffic split is broken.", faults)
        ahead = [result for result in self._open if self._is_ahead(result)]
        doubts = self._doubts(ahead[0]) if ahead else []
        sound = [r for r in ahead if not r.response_differs and not self._doubts(r)]
        if self._enough and sound:
            return self._ship(sound, passed_over=ahead[: ahead.index(sound[0])])
        if self._harms:
            return self._harmed()
        if not self._enough:
            return self._too_few()
        if biased := self._biased(ahead[:1] if self._open else self._primary.results):
            return Conclusion("invalid", "No winner: the response rates differ.", biased)
        if self._primary.is_constant:
            same = f"Every user has the same {self._primary.name}."
            return Conclusion("no_difference", "No difference between the variants.", [same])
        if not self._open or self._completed:
            return self._keep_control(doubts)
        return self._keep_running(doubts)

    def _is_ahead(self, result: Result) -> bool:
        """Evidence that has just reached the boundary often dips under it. The win still holds."""
        holds = (
            result.variant == self._earlier_winner
            and self._gain(result) > 0
            and result.p_fixed is not None
            and result.p_fixed < self._experiment.significance
        )
        return holds or result.outcome == "better"

    def _ship(self, ahead: list[Result], passed_over: list[Result]) -> Conclusion:
        winner = ahead[0].variant
        names = [cell.name for cell in self._experiment.cells]
        rivals = [names.index(result.variant) for result in ahead[1:]]
        tied = self._design.not_shown_apart(names.index(winner), rivals, self._primary.moments)
        reasons = [self._describe(ahead[0])]
        if not ahead[0].significant:
            reasons = [
                f"On {ahead[0].metric}, {winner} was shown to beat {self._reference} at an "
                f"earlier look, and still leads: {self._change(ahead[0])}."
            ]
        for other in passed_over:
            cause = (self._doubts(other) or ["Its response rate differs from the control's."])[0]
            reasons.append(f"{other.variant} gains more, but is held back. {cause}")
        if tied and not self._experiment.factors:  # There, the best combination tells of ties.
            reasons.append(
                f"The control also loses to {listed([names[cell] for cell in tied])}, which the "
                f"data cannot tell from {winner}."
            )
        for measured in list(self._measured.values())[1:]:
            own = next(result for result in measured.results if result.variant == winner)
            if measured.metric.guardrail or own.outcome == "worse":
                reasons.append(self._describe(own))
            if measured.metric.guardrail:
                reasons += self._worse_levels(measured, names.index(winner))
        if self._culprits:
            guards = listed(list(dict.fromkeys(r.metric for r in self._guards if r.harmed)))
            reasons.append(f"Ruled out for harming {guards}: {listed(self._culprits)}.")
        return Conclusion("ship", f"Ship {winner}.", reasons, winner)

    def _worse_levels(self, guard: Measured, cell: int) -> list[str]:
        """A main effect rests on many more users than one combination, so it shows harm sooner."""
        levels = self._experiment.cells[cell].levels
        return [
            f"Mind that on average over the other factors, {factor}={level} worsens {guard.name}."
            for term in guard.terms()
            for factor, level in term["levels"].items()
            if len(term["levels"]) == 1 and term["outcome"] == "worse" and levels[factor] == level
        ]

    def _harmed(self) -> Conclusion:
        advice, reasons = f"Keep the control, {self._control}.", list(self._harms)
        if self._open and not self._completed:
            advice = f"Do not ship {listed(self._culprits)}."
            reasons.append(f"Still undecided: {listed([r.variant for r in self._open])}.")
        return Conclusion(
            "guardrail_harmed", f"{HARM} {advice}", reasons, self._control_if_it_won()
        )

    def _too_few(self) -> Conclusion:
        least = max(self._experiment.min_sample_size, 2)
        reasons = [
            f"Each variant needs {least:,} users with a value of {self._primary.name}; "
            f"the smallest has {self._fewest:,}."
        ]
        if self._completed or not self._fewest:
            return Conclusion("not_enough_data", "Not enough data.", reasons)
        remaining = self._remaining(least / self._fewest)
        advice = f"Not enough data. Keep running, for at least {self._wait(remaining)}."
        return Conclusion("not_enough_data", advice, reasons, remaining=remaining)

    def _keep_control(self, doubts: list[str]) -> Conclusion:
        ranked = self._unharmed
        reasons = [self._describe(result) for result in ranked[:_MOST_DESCRIBED]] + doubts
        reasons += self._fixed_test_differs(ranked[0])
        if futile := [r.variant for r in ranked if r.outcome != "worse" and self._is_futile(r)]:
            least = f"{100 * (self._primary.metric.min_effect or 0):g}%"
            reasons.append(f"A gain of {least}, the `min_effect`, is ruled out: {listed(futile)}.")
        advice = f"Keep the control, {self._control}."
        if not any(result.significant for result in ranked):
            advice = f"No difference was shown. {advice}"
        return Conclusion("keep_control", advice, reasons, self._control_if_it_won())

    def _keep_running(self, doubts: list[str]) -> Conclusion:
        leader = self._open[0]
        reasons = [self._describe(leader), *doubts]
        if self._is_ahead(leader):
            advice = f"Keep running: {leader.variant} is ahead, but it is too early to ship."
            return Conclusion("keep_running", advice, reasons)
        reasons += self._fixed_test_differs(leader)
        growth, planned = self._growth_needed(leader), self._experiment.planned_sample_size
        if growth is not None and growth <= LONGEST_FORECAST:
            reasons.append("The forecast holds if the true difference is the one seen so far.")
        elif self._fewest < planned:
            growth = planned / self._fewest
            reasons.append(f"That brings each variant to the planned {planned:,} users.")
        else:
            reasons.append(
                f"A difference this small would take over {LONGEST_FORECAST} times as many users "
                "to show."
            )
            advice = "Keep the control, unless a gain within the interval would matter."
            return Conclusion("keep_running", f"No difference so far. {advice}", reasons)
        remaining = self._remaining(growth)
        advice = f"No difference shown yet. Keep running, for roughly {self._wait(remaining)}."
        return Conclusion("keep_running", advice, reasons, remaining=remaining)

    def _fixed_test_differs(self, result: Result) -> list[str]:
        if result.significant or (result.p_fixed or 1) >= self._experiment.significance:
            return []
        return [
            f"The fixed p of {result.p_fixed:.2g} counts only if this was the one comparison, and "
            "the number of users was set before anyone looked."
        ]

    def _growth_needed(self, leader: Result) -> float | None:
        """Return how many times the users so far would settle the leader, either way."""
        tests, row = self._primary.tests, self._primary.results.index(leader)
        if not tests.spread[row]:
            return None
        goal = (self._primary.metric.min_effect or 0) * abs(tests.base[row])
        distance = max(abs(self._gain(leader)), goal - self._gain(leader))
        alpha = self._experiment.significance * self._design.variant_share(leader.metric)
        size = size_needed(distance / tests.spread[row], alpha, POWER, self._design.planned_size)
        return None if size is None else size / float(tests.size[row])

    def _remaining(self, growth: float) -> Remaining:
        users = max(1, ceil(self._traffic.total * (growth - 1)))
        pace = self._traffic.users_per_day
        return Remaining(users, users / pace if pace else None)

    def _wait(self, remaining: Remaining) -> str:
        users = f"{rounded(remaining.users, 2)} more user{'s' * (remaining.users > 1)}"
        return users if remaining.days is None else f"{duration(remaining.days)} ({users})"

    def _doubts(self, leader: Result) -> list[str]:
        """Return what keeps a variant that beats the control from being shipped yet."""
        doubts = []
        if self._gain(leader) < (self._primary.metric.min_effect or 0) * abs(
            leader.control_mean or 0
        ):
            doubts.append("The gain so far is below `min_effect`.")
        for guard in (guard for guard in self._guards if guard.variant == leader.variant):
            metric, fewest = self._measured[guard.metric].metric, min(guard.n, guard.control_n)
            allowed = metric.tolerance * abs(guard.control_mean or 0)
            if guard.p_fixed is None or fewest < self._experiment.min_sample_size:
                doubts.append(f"The guardrail {guard.metric} has values of only {fewest:,} users.")
            elif guard.p_fixed < DOUBT_P and -self._gain(guard) > allowed:
                doubts.append(f"A guardrail looks worse. {self._describe(guard)}")
        return doubts

    def _biased(self, results: list[Result]) -> list[str]:
        users = self._traffic.users
        reasons = [
            f"{r.n / users[r.variant]:.1%} of the users of {r.variant} gave a value of {r.metric}, "
            f"against {r.control_n / users[self._control]:.1%} of the control's."
            for r in results
            if r.response_differs and r.significant
        ]
        advice = (
            "The difference may only show who answered. If giving no value means 0, as with "
            "purchases, set `default: 0` on the metric."
        )
        return [*reasons, advice] if reasons else []

    def _control_if_it_won(self) -> str | None:
        lost = (r.outcome == "worse" and not r.response_differs for r in self._primary.results)
        return self._control if self._enough and all(lost) else None

    def _gain(self, result: Result) -> float:
        return self._measured[result.metric].metric.sign * (result.diff or 0)

    def _is_futile(self, result: Result) -> bool:
        metric = self._primary.metric
        best = result.relative_high if metric.sign > 0 else result.relative_low
        if metric.min_effect is None or best is None:
            return False
        return metric.sign * best < metric.min_effect

    def _describe(self, result: Result) -> str:
        verb = {"better": "beats", "worse": "is worse than"}.get(
            result.outcome, "is not shown to differ from"
        )
        figures = self._change(result)
        return f"On {result.metric}, {result.variant} {verb} {self._reference}: {figures}."

    def _change(self, result: Result) -> str:
        measured = self._measured[result.metric]
        return change(result, measured.metric.unit, is_rate=measured.is_rate)
