"""Making an approved correction a critical sample of the golden dataset, and undoing that."""

from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from evalcore.datasets.editing import Draft, editing
from evalcore.datasets.loading import load_samples
from evalcore.datasets.schema import given
from evalcore.errors import InputError
from evalcore.feedback.guarding import gaps
from evalcore.feedback.records import Feedback
from evalcore.feedback.suites import project_suites, public_contacts, shown_path
from evalcore.settings.dataset import DatasetSource
from evalcore.settings.project import Project
from evalcore.settings.suite import Suite
from evalcore.store.cache import content_key
from evalcore.store.store import Store
from evalcore.text.duplicates import QuestionIndex
from evalcore.text.personal import mask, mask_within

TAG = "feedback"


def sample_id(feedback_id: str) -> str:
    return f"feedback-{content_key(feedback_id)[:12]}"


def golden_datasets(project: Project) -> dict[str, DatasetSource]:
    """Return the datasets that a correction may go to, by path, with the preferred one first."""
    sources = [project.settings.feedback.golden, *(s.dataset for s in project_suites(project))]
    found: dict[str, DatasetSource] = {}
    for source in filter(None, sources):
        whole = source.model_copy(update={"where": None, "version": None, "label": None})
        found.setdefault(shown_path(project, source.path), whole)
    return found


def choose_dataset(project: Project, path: Path | None) -> DatasetSource:
    known = golden_datasets(project)
    if path:
        return known.get(shown_path(project, path.resolve())) or DatasetSource(path=path)
    if project.settings.feedback.golden or len(known) == 1:
        return next(iter(known.values()))
    problem = (
        f"The suites use several datasets: {', '.join(known)}." if known else "No suite exists."
    )
    raise InputError(
        f"{problem} Name the golden dataset with --dataset, or as `feedback: {{golden: FILE}}` "
        "in evalcore.yaml."
    )


def add_golden(
    store: Store,
    project: Project,
    source: DatasetSource,
    approved: Sequence[Feedback],
    keywords: Sequence[str] = (),
) -> list[str]:
    """Write a sample for each correction, and return whatever keeps a run from guarding them."""
    suites = project_suites(project)
    users = [suite for suite in suites if suite.dataset.path == source.path]
    keep = public_contacts(suites)
    samples = [_sample(item, keep) for item in approved]
    mistakes = {sample_id(item.id): mask(item.answer or "", keep) for item in approved}
    with editing(source, create=True) as draft:
        warnings = list(_clashes(draft, samples))
        shared = _to_be_selected(users) | ({"keywords": list(keywords)} if keywords else {})
        for item, sample in zip(approved, samples, strict=True):
            sample |= shared | {"tags": [TAG, *shared.get("tags", [])]}
            if given(draft.samples, "output"):
                sample["output"] = mistakes[sample["id"]]
            if sample["reference"] != [item.best_answer]:
                warnings.append(f"Personal data in the reference of {sample['id']} was masked.")
            if sample["id"] in draft.rows:
                draft.edit(sample["id"], sample)
            else:
                draft.add(sample)
        draft.save()
    written = load_samples(source, complete=False, quiet=True)
    written = written.filter(pc.is_in(written["id"], pa.array(list(mistakes))))
    return [*warnings, *gaps(store, shown_path(project, source.path), users, written, mistakes)]


def remove_golden(project: Project, file: str, feedback_ids: Sequence[str]) -> list[str]:
    """Take the corrections' samples out of a file, and return the ids of those it had."""
    source = choose_dataset(project, project.folder / file)
    if not source.path.exists():
        return []
    with editing(source) as draft:
        present = [name for name in map(sample_id, feedback_ids) if name in draft.rows]
        for name in present:
            draft.remove(name)
        draft.save()
    return present


def _sample(item: Feedback, keep: Collection[str]) -> dict[str, Any]:
    sample = {
        "id": sample_id(item.id),
        "input": mask_within(item.messages or item.question or "", keep),
        "reference": [mask(item.best_answer or "", keep)],
        "critical": True,
    }
    given_only = {"context": mask_within(item.context, keep), "annotator": item.reviewer}
    return sample | {name: value for name, value in given_only.items() if value}


def _to_be_selected(suites: list[Suite]) -> dict[str, Any]:
    """Return the fields by which the first suite selects, if every suite takes only a part."""
    wheres = [suite.dataset.where for suite in suites]
    if not wheres or (where := wheres[0]) is None or None in wheres:
        return {}
    values = {
        "category": next(iter(where.category), None),
        "difficulty": next(iter(where.difficulty), None),
        "tags": where.tags[:1],
        "quality": where.min_quality and 1.0,
    }
    return {name: value for name, value in values.items() if value}


def _clashes(draft: Draft, samples: list[dict[str, Any]]) -> Iterator[str]:
    asked = [sample for sample in samples if isinstance(sample["input"], str)]
    index = QuestionIndex(draft.samples["input"].fill_null("").to_pylist())
    for sample, row in zip(asked, index.find([each["input"] for each in asked]), strict=True):
        if row >= 0 and (other := draft.samples["id"][row].as_py()) != sample["id"]:
            yield f"Sample {other} asks the same as {sample['id']}. Their references must agree."
