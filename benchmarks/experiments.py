"""Error rates and power of experiments: python -m benchmarks.experiments [PART...]

Every simulated experiment goes through `evalcore.analyze`. Its rows carry 20 dates, so that the
summary's history holds what 20 looks would have shown.
"""

import argparse
from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa

import evalcore

LOOKS = 20
DAY = 86_400
START = 1_800_000_000
Draw = Callable[[np.random.Generator, int], np.ndarray]
Summary = dict[str, Any]


def normal(rng: np.random.Generator, n: int) -> np.ndarray:
    return rng.normal(10, 1, n)


def skewed(rng: np.random.Generator, n: int) -> np.ndarray:
    return rng.lognormal(0, 1.5, n)


def rare(rng: np.random.Generator, n: int) -> np.ndarray:
    return (rng.random(n) < 0.02).astype(float)


EVEN, UNEVEN = (1, 1, 1), (8, 1, 1)
NO_EFFECT: dict[str, dict[str, Any]] = {
    "normal": {"draw": normal},
    "skewed": {"draw": skewed},
    "2% rate": {"draw": rare},
    "80/10/10, normal": {"draw": normal, "weights": UNEVEN},
    "80/10/10, skewed": {"draw": skewed, "weights": UNEVEN},
    "80/10/10, 2% rate": {"draw": rare, "weights": UNEVEN},
    "repeated users": {"draw": normal, "visits": 10},
    "80/10/10, skewed, repeated users": {"draw": skewed, "weights": UNEVEN, "visits": 10},
    "repeated users, summed": {"draw": skewed, "visits": 10, "per_user": "sum"},
    "CUPED, skewed": {"draw": skewed, "cuped": True},
    "two variants, one metric": {"draw": normal, "weights": (1, 1), "metrics": 1},
}


def simulate(
    rng: np.random.Generator,
    draw: Draw,
    *,
    weights: tuple[int, ...] = EVEN,
    metrics: int = 4,
    users: int = 3000,
    visits: int = 1,
    per_user: str = "mean",
    cuped: bool = False,
    effect: float = 0.0,
) -> Summary:
    """Analyse one experiment. Returning users keep a level of their own, and come on later days."""
    variant = rng.choice(len(weights), users, p=np.divide(weights, sum(weights)))
    first_day = np.arange(users) * LOOKS // users
    user = np.repeat(np.arange(users), rng.geometric(1 / visits, users))
    returning = np.r_[False, user[1:] == user[:-1]]
    day = np.where(returning, rng.integers(first_day[user], LOOKS), first_day[user])
    table = {"user": user, "variant": variant[user], "timestamp": START + day * DAY}
    settings: dict[str, dict[str, Any]] = {}
    for name in (f"m{number}" for number in range(metrics)):
        own = draw(rng, users) + effect * (variant > 0)
        table[name] = own[user] + (draw(rng, len(user)) if visits > 1 or cuped else 0)
        # Only the primary metric and guardrails have a history.
        settings[name] = {"better": "higher", "guardrail": name != "m0", "per_user": per_user}
        if cuped:
            settings[name]["covariate"] = f"{name} before"
            table[f"{name} before"] = (own + draw(rng, users))[user]
    design = {
        "variants": {str(number): {"weight": weight} for number, weight in enumerate(weights)},
        "metrics": settings,
    }
    return evalcore.analyze(design, pa.table(table)).summary


def ever(summary: Summary, key: str = "p") -> bool:
    """Whether anything was significant at any look."""
    assert all(len(line[key]) == LOOKS for line in summary["history"])
    return any(p is not None and p < 0.05 for line in summary["history"] for p in line[key])


def simulate_factorial(rng: np.random.Generator, users: int = 18_000) -> Summary:
    """3 styles, 3 temperatures and 2 limits."""
    style, heat, limit = (rng.integers(0, levels, users) for levels in (3, 3, 2))
    planted = 0.3 * (style == 1) - 0.25 * (heat == 2) + 0.1 * (heat == 1)
    planted += 0.4 * (style == 1) * (limit == 1)
    factors = {
        "style": ["plain", "friendly", "formal"],
        "temperature": [0.2, 0.7, 1.0],
        "limit": [256, 1024],
    }
    picks = zip(factors.items(), (style, heat, limit), strict=True)
    table = {name: np.array(levels)[picked] for (name, levels), picked in picks}
    table |= {"user": np.arange(users), "score": normal(rng, users) + planted}
    design = {"factors": factors, "metrics": {"score": {"better": "higher"}}}
    return evalcore.analyze(design, pa.table(table)).summary


TRUE_TERMS = {
    ("friendly",): 0.3 + 0.4 / 2,
    ("0.7",): 0.1,
    ("1",): -0.25,
    ("1024",): 0.4 / 3,
    ("friendly", "1024"): 0.4,
}
"""Averaged over the other factors, as the analysis reports them. All other terms are zero."""
BEST = {"style": "friendly", "temperature": "0.7", "limit": "1024"}


def terms_of(summary: Summary) -> dict[tuple[str, ...], Summary]:
    terms = summary["factorial"]["main_effects"] + summary["factorial"]["interactions"]
    return {tuple(term["levels"].values()): term for term in terms}


def share(flags: Any) -> str:
    return f"{np.mean(list(flags)):.1%}"


def false_alarms(runs: int) -> None:
    print(f"No true effect: any significant result in {LOOKS} looks, of {runs:,} experiments")
    for seed, (name, scenario) in enumerate(NO_EFFECT.items()):
        rng = np.random.default_rng(seed)
        summaries = (simulate(rng, **scenario) for _ in range(runs))
        ours, plain = zip(*((ever(s), ever(s, "p_fixed")) for s in summaries), strict=True)
        print(f"  {name:<34}{share(ours):>6}   plain t-tests {share(plain)}")


def power(runs: int) -> None:
    print(f"0.2 standard deviations, 2 variants, 2,000 users, of {runs:,} experiments")
    for metrics in (1, 4):
        rng = np.random.default_rng(110 + metrics)
        found, shipped = [], []
        for _ in range(runs):
            summary = simulate(rng, normal, weights=(1, 1), metrics=metrics, users=2000, effect=0.2)
            found.append(ever({"history": summary["history"][:1]}))
            shipped.append(summary["winner"] == "1")
        print(f"  first of {metrics} metrics: {share(found)} by then; {share(shipped)} at one look")


def factorial(runs: int) -> None:
    print(f"3 x 3 x 2 factorial, 18,000 users, of {runs:,} experiments")
    rng = np.random.default_rng(200)
    summaries = [simulate_factorial(rng) for _ in range(runs)]
    terms = list(map(terms_of, summaries))
    for levels, truth in TRUE_TERMS.items():
        mean = np.mean([each[levels]["diff"] for each in terms])
        found = share(each[levels]["significant"] for each in terms)
        print(f"  {' with '.join(levels):<20}true {truth:+.3f}  mean {mean:+.3f}  found {found}")
    false = (any(t["significant"] for k, t in e.items() if k not in TRUE_TERMS) for e in terms)
    # There is no best one when the check of the split fires by chance.
    best = ((each["factorial"]["best"] or {}).get("levels") == BEST for each in summaries)
    print(f"  any false term {share(false)}; best combination right {share(best)}")


PARTS = {part.__name__: part for part in (false_alarms, power, factorial)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    parser.add_argument("--runs", type=int, default=1000)
    given = parser.parse_args()
    for name in given.parts or PARTS:
        PARTS[name](given.runs)


if __name__ == "__main__":
    main()
