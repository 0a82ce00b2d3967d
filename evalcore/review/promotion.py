"""Making answers that people approved into references of the golden dataset."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from evalcore.datasets.editing import Draft, editing
from evalcore.datasets.schema import DEFAULTS
from evalcore.errors import InputError
from evalcore.review.calibration import PEOPLE_PASS
from evalcore.review.items import Content, Item, digest_of, positions_by_key, read_items
from evalcore.review.ratings import read_ratings
from evalcore.review.reviews import Review
from evalcore.review.summary import describe_items
from evalcore.runs.records import find_run
from evalcore.settings.dataset import DatasetSource
from evalcore.store.cache import content_key
from evalcore.store.store import Store
from evalcore.text.personal import mask

MIN_QUALITY = 0.8


@dataclass
class Promoted:
    dataset: str
    added: list[str] = field(default_factory=list)
    """The ids of new samples."""
    extended: list[str] = field(default_factory=list)
    """The ids of samples that gained a reference."""
    present: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        if not (self.added or self.extended or self.present):
            return "Nothing was promoted: no complete item is rated highly enough."
        return (
            f"{self.dataset}: {len(self.added):,} new, {len(self.extended):,} given another "
            f"reference, {len(self.present):,} already there."
        )


def promote(
    store: Store,
    review: Review,
    keys: Sequence[str] = (),
    *,
    to: DatasetSource | None = None,
    min_quality: float = MIN_QUALITY,
) -> Promoted:
    """Promote the named items, else every good one, into `to`, else into the run's dataset.

    A question that the dataset has gains a reference. Repeating the call changes nothing.
    """
    if review.source.draw == "imported":
        raise InputError(f"Review '{review.name}' holds only ratings, so it has no answers.")
    if to is None and review.source.run is None:
        raise InputError(f"Review '{review.name}' is of no run. Name the dataset with --to.")
    if to is None:
        to = DatasetSource.model_validate(
            find_run(store, review.source.name).manifest.suite["dataset"]
        )
    chosen = _choose(store, review, keys, min_quality)
    outcome = Promoted(str(to.path))
    with editing(to, create=True) as draft:
        changes: dict[str, dict[str, Any]] = {}
        for item, content, entry in chosen:
            sample_id = _sample_id(draft, item, content)
            sample = changes.get(sample_id) or _current(draft, sample_id, content)
            if content.answer.strip() in sample["reference"]:
                outcome.present.append(sample_id)
            else:
                changes[sample_id] = _with_answer(sample, content.answer.strip(), entry)
        for sample_id, sample in changes.items():
            if sample_id in draft.rows:
                draft.edit(sample_id, sample)
                outcome.extended.append(sample_id)
            else:
                draft.add({"id": sample_id} | sample)
        outcome.added = draft.save()
    return outcome


def withdraw(source: DatasetSource, contents: Iterable[Content]) -> list[str]:
    """Take these answers out of the samples that promotion added. Return the ids of those.

    A sample goes with its last reference.
    """
    answers = defaultdict(set)
    for content in contents:
        answers[_new_id(content)].add(content.answer.strip())
    changed = []
    with editing(source) as draft:
        for name in answers.keys() & draft.rows.keys():
            references = draft.samples["reference"][draft.rows[name]].as_py() or []
            if (left := [each for each in references if each not in answers[name]]) == references:
                continue
            changed.append(name)
            if left:
                draft.edit(name, {"reference": left})
            else:
                draft.remove(name)
        draft.save()
    return changed


def _choose(
    store: Store, review: Review, keys: Sequence[str], min_quality: float
) -> list[tuple[Item, Content, dict[str, Any]]]:
    ratings = read_ratings(store, review)
    with store.read() as connection:
        known = positions_by_key(connection, review)
    for key in keys:
        if key not in known:
            raise InputError(f"Review '{review.name}' has no item '{key}'.")
    # A wrong answer can reach a high overall by being friendly and clear.
    passes_each = (ratings.means.round(9) >= min(min_quality, PEOPLE_PASS)).all(axis=1)
    good = passes_each & (ratings.overall.round(9) >= min_quality)
    positions = [known[key] for key in keys] or ratings.items[good].tolist()
    items = read_items(store, review, positions)
    chosen = []
    for entry in describe_items(store, review, ratings, positions):
        item = items[entry["position"]]
        obstacle = promotion_obstacle(item, entry, min(min_quality, PEOPLE_PASS))
        if obstacle and keys:
            raise InputError(f"Item '{item.key}' cannot be promoted. {obstacle}")
        if item.content and not obstacle:
            chosen.append((item, item.content, entry))
    return chosen


def promotion_obstacle(item: Item, entry: dict[str, Any], least: float = PEOPLE_PASS) -> str | None:
    """Return why the item, which `entry` describes, cannot become a reference even if named."""
    if not (item.content and item.content.question.strip() and item.content.answer.strip()):
        return "It lacks a question or an answer."
    if not entry["complete"]:
        return "Not all of its raters have finished it."
    if round(entry["overall"], 9) < least:
        return f"People rated it {entry['overall']:.2f} overall, and a reference needs {least:g}."
    if digest_of(item.content.answer) != item.answer_digest:
        return "Personal data in its answer was masked, so no model could match it."
    return None


def _sample_id(draft: Draft, item: Item, content: Content) -> str:
    """Ids from another file may clash by chance, so the question must be the same too."""
    if item.sample and item.sample in draft.rows:
        question = draft.samples["input"][draft.rows[item.sample]].as_py() or ""
        if content.question in (question, mask(question)):
            return item.sample
    return _new_id(content)


def _new_id(content: Content) -> str:
    return "review-" + content_key(content.conversation or content.question, content.context)[:12]


def _current(draft: Draft, sample_id: str, content: Content) -> dict[str, Any]:
    if sample_id in draft.rows:
        curated = draft.samples.select(["reference", "quality", "annotator"])
        sample: dict[str, Any] = curated.slice(draft.rows[sample_id], 1).to_pylist()[0]
        return sample | {"reference": sample["reference"] or []}
    carried = {
        name: getattr(content, name) for name in ("context", "category", "difficulty", "tags")
    }
    given = {
        name: value for name, value in carried.items() if value and value != DEFAULTS.get(name)
    }
    fresh: dict[str, Any] = {"reference": [], "quality": None, "annotator": None}
    return {"input": content.conversation or content.question} | given | fresh


def _with_answer(sample: dict[str, Any], answer: str, entry: dict[str, Any]) -> dict[str, Any]:
    """A sample is as good as its weakest reference, and all who vouched for one are named."""
    earlier = sample["quality"] if sample["reference"] and sample["quality"] is not None else 1
    annotators = [*(sample["annotator"] or "").split(", "), *sorted(entry["ratings"])]
    return sample | {
        "reference": [*sample["reference"], answer],
        "quality": min(earlier, round(entry["overall"], 3)),
        "annotator": ", ".join(dict.fromkeys(filter(None, annotators))),
    }
