"""Whether the next runs will really catch the mistakes that new golden samples stand for."""

from collections.abc import Iterator, Mapping
from contextlib import suppress

import pyarrow as pa

from evalcore.datasets.selection import select
from evalcore.errors import InputError
from evalcore.settings.suite import Suite
from evalcore.store.cache import Cache
from evalcore.store.store import Store

_CHECKS_OF_TEXT = {
    *("exact_match", "contains", "keywords", "regex", "number", "f1", "rouge"),
    *("length_ratio", "json_schema", "language_match"),
}
# These could tell right from wrong, but need a model or run the user's code, so are not tried.
_TRUSTED = {"accuracy", "completeness", "rubric", "python"}


def gaps(
    store: Store, file: str, suites: list[Suite], samples: pa.Table, mistakes: Mapping[str, str]
) -> Iterator[str]:
    """Yield a warning for each gap. `suites` read the file; `mistakes` are answers by sample id."""
    if not suites:
        yield f"No suite in suites/ reads {file}, so no run guards against this mistake yet."
        return
    run: set[str] = set()
    for suite in suites:
        if suite.dataset.version:
            yield f"Suite '{suite.name}' is pinned to a version of {file} from before this change."
        elif selected := _selected(suite, samples):
            run.update(selected["id"].to_pylist())
            yield from _rehearse(store, suite, selected, mistakes)
    if left := [name for name in mistakes if name not in run]:
        yield f"No suite selects {_named(left)}, so no run guards against the mistake yet."


def _named(ids: list[str]) -> str:
    return ", ".join(ids[:5]) + (f" and {len(ids) - 5:,} more" if len(ids) > 5 else "")


def _selected(suite: Suite, samples: pa.Table) -> pa.Table | None:
    with suppress(InputError):  # It selects none.
        return pa.concat_tables(select([samples], suite.dataset.where, ""))
    return None


def _rehearse(
    store: Store, suite: Suite, samples: pa.Table, mistakes: Mapping[str, str]
) -> Iterator[str]:
    """Put the wrong answers and their corrections through the suite's checks."""
    ids = samples["id"].to_pylist()
    right = [references[0] for references in samples["reference"].to_pylist()]
    if refused := _failing(store, suite, samples, right):
        yield f"Suite '{suite.name}' fails even the corrected answer to {_named(refused)}."
    if any(each.kind in _TRUSTED and each.gates is not False for each in suite.scorers):
        return
    caught = set(_failing(store, suite, samples, [mistakes[name] for name in ids]))
    if missed := [name for name in ids if name not in caught]:
        has_keywords = any(each.kind == "keywords" for each in suite.scorers)
        cure = "Approve it again with keywords" if has_keywords else "Add the scorer `accuracy`"
        yield f"Suite '{suite.name}' would pass the wrong answer to {_named(missed)}. {cure}."


def _failing(store: Store, suite: Suite, samples: pa.Table, answers: list[str]) -> list[str]:
    from evalcore.models.gateway import Gateway
    from evalcore.scorers.panel import Panel

    if not (checks := [each for each in suite.scorers if each.kind in _CHECKS_OF_TEXT]):
        return []
    answered = samples.drop_columns("output").append_column("output", pa.array(answers))
    with Gateway() as gateway:
        scored = Panel(checks, "local", gateway=gateway, cache=Cache(store)).score(answered)
    outcomes = zip(scored["id"].to_pylist(), scored["passed"].to_pylist(), strict=True)
    return [name for name, passed in outcomes if passed is False]
