"""The questions that a project's suites evaluate on, which must never be trained on."""

from dataclasses import dataclass

from evalcore.datasets.loading import load_samples
from evalcore.errors import InputError
from evalcore.settings.project import Project
from evalcore.settings.suite import load_suite
from evalcore.store.store import Store
from evalcore.text.duplicates import QuestionIndex


@dataclass(frozen=True)
class Evaluated:
    index: QuestionIndex
    suites: list[str]
    """For each question of the index, the name of a suite that asks it."""
    ids: list[str]
    questions: list[str]


def evaluated_questions(project: Project, store: Store, *, whole_files: bool = False) -> Evaluated:
    """Return what the suites select, or with `whole_files` also the rest of their datasets.

    A suite that cannot be read is an error: passing over it could leak its questions.
    """
    questions: list[str] = []
    suites: list[str] = []
    ids: list[str] = []
    seen = set()
    for path in project.files("suites"):
        try:
            suite = load_suite(path)
            sources = [suite.dataset]
            if whole_files:
                whole = suite.dataset.model_copy(update={"where": None})
                sources = [whole, whole.model_copy(update={"version": None})]
            for source in sources:
                if (key := source.model_dump_json()) not in seen:
                    seen.add(key)
                    samples = load_samples(source, store, complete=False, quiet=True)
                    questions += samples["input"].fill_null("").to_pylist()
                    ids += samples["id"].to_pylist()
                    suites += [suite.name] * len(samples)
        except InputError as error:
            raise InputError(f"Cannot tell what {path.name} evaluates on. {error}") from None
    return Evaluated(QuestionIndex(questions), suites, ids, questions)
