"""The questions that the project evaluates on, which an export must leave out."""

import pyarrow as pa
import pyarrow.compute as pc
from sqlalchemy import select

from evalcore.datasets import versions
from evalcore.datasets.evaluated import evaluated_questions
from evalcore.datasets.loading import load_samples
from evalcore.feedback.golden import golden_datasets
from evalcore.feedback.records import column, in_state
from evalcore.feedback.training.screening import Screen
from evalcore.settings.project import Project
from evalcore.store import files
from evalcore.store.store import Store
from evalcore.text.duplicates import QuestionIndex
from evalcore.text.normalize import normalize

_OPENING = "(?:(?:hi|hello|hey|excuse me|please|quick question) |你好|您好|请问一?下?|问一下|麻烦)+"
_CLOSING = "(?: (?:please|thanks|thank you)|谢谢|[呢呀啊吗])+"


def bare(normalized: list[str]) -> list[str]:
    """Return the questions without the courtesies that live users add and test sets lack."""
    texts = pa.array(normalized, pa.string())
    stripped = pc.replace_substring_regex(texts, f"^{_OPENING}|{_CLOSING}$", "")
    return list(pc.if_else(pc.equal(stripped, ""), texts, stripped).to_pylist())


def evaluation_index(project: Project, store: Store, screen: Screen) -> QuestionIndex:
    """Return the `bare` questions as they stand and masked: an export has only the masked form."""
    asked = pa.array(list(dict.fromkeys(_questions(project, store))), pa.string()).drop_null()
    both = pa.concat_arrays([asked, screen.masked(asked)])
    return QuestionIndex(bare(list(map(normalize, both.unique().to_pylist()))))


def _questions(project: Project, store: Store) -> list[str | None]:
    questions: list[str | None] = [*evaluated_questions(project, store, whole_files=True).questions]
    golden = project.settings.feedback.golden
    if golden and golden.path.exists():
        questions += load_samples(golden, store, complete=False, quiet=True)["input"].to_pylist()
    # A suite may also lie outside suites/, or be a dictionary in a script. Its runs tell of it.
    newest = {v.path: v.version for v in reversed(versions.history(store)) if v.selection is None}
    read = {str(source.path) for source in golden_datasets(project).values()}
    for version in {version for path, version in newest.items() if path not in read}:
        if files.exists(location := versions.location_of(store, version)):
            questions += files.read_parquet(location, ["input"])["input"].to_pylist()
    promoted = select(column.question).where(in_state("approved"), column.golden.is_not(None))
    with store.read() as connection:
        return [*questions, *connection.scalars(promoted)]
