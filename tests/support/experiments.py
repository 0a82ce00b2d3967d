"""Designs and tables for tests of experiments."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import ndtri

import evalcore

HIGHER, LOWER = {"better": "higher"}, {"better": "lower"}
GUARD = {"better": "lower", "guardrail": True}
TONE = {
    "name": "tone",
    "control": "plain",
    "variants": {
        "plain": {"config": {"temperature": 0.2}},
        "friendly": {"config": {"temperature": 0.8}},
    },
    "metrics": {"satisfaction": HIGHER, "wait": GUARD},
}


def bell(mean, n=500, sd=1.0):
    """Return normal quantiles: a sample with just this mean, so that no outcome rests on luck."""
    return mean + sd * ndtri((np.arange(n) + 0.5) / n)


def table_of(**variants):
    """table_of(a=[1, 2], b={"y": [3], "z": [4]}) has a row a user. A plain list is metric y."""
    parts = [
        pd.DataFrame(given if isinstance(given, dict) else {"y": given}).assign(variant=name)
        for name, given in variants.items()
    ]
    return pd.concat(parts, ignore_index=True).reset_index(names="user")


def summary_of(table, **design):
    """Analyse. By default the variants are a and b, and the one metric is y."""
    plain = {"metrics": {"y": HIGHER}} | ({} if "factors" in design else {"variants": ["a", "b"]})
    summary = evalcore.analyze(plain | design, table).summary
    json.dumps(summary, allow_nan=False)
    return summary


def write_experiment(design=TONE, **changes):
    design = design | changes
    path = Path("experiments", f"{design['name']}.yaml")
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps(design, ensure_ascii=False), encoding="utf-8")
    return path


def take_part(store, users, value_of, name="tone"):
    """Expose users, and record for each the values that `value_of(variant, user)` gives."""
    from evalcore.client.assignment import Definition
    from evalcore.experiments.catalog import describe
    from evalcore.experiments.intake import receive
    from evalcore.experiments.states import read_records

    with store.read() as connection:
        definition = Definition(describe(read_records(connection)[name]))
    variants, items = {user: definition.variant_of(str(user)) for user in users}, []
    for user, variant in variants.items():
        own = {"experiment": name, "user": user}
        items.append(own | {"variant": variant})
        items += [own | {"metric": m, "value": v} for m, v in value_of(variant, user).items()]
    assert receive(store, items).rejected == []
    return variants


def friendly_wins(variant, user):
    return {"satisfaction": user % 3 + (variant == "friendly"), "wait": 2}


def friendly_is_slow(variant, user):
    return {"satisfaction": 3 + user % 2, "wait": user % 3 + 1 + (variant == "friendly")}
