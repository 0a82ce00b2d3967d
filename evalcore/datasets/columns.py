"""Deciding which of a file's columns holds which field of a sample."""

from collections.abc import Collection, Mapping, Sequence

from evalcore.settings.dataset import SAMPLE_FIELDS
from evalcore.tables.header import name_key
from evalcore.tables.reader import matching, missing_column

Columns = dict[str, list[str]]
"""For each field that the file has, its columns."""

_ALIASES = {
    "id": ["编号"],
    "input": ["question", "query", "user_query", "user_input", "prompt", "input_prompt", "问题"],
    "reference": [
        *("reference_output", "expected_answer", "expected_output", "reference_answer"),
        *("expert_answer", "expected", "ideal", "target", "ground_truth", "ground_truths"),
        *("references", "标准答案", "参考答案"),
    ],
    "output": ["actual_output", "response", "model_answer"],
    "context": ["contexts", "retrieved_docs", "retrieved_contexts", "retrieval_context", "上下文"],
    "keywords": ["关键词"],
    "key_points": ["要点"],
    "category": ["分类"],
    "difficulty": ["难度"],
    "tags": ["标签"],
    "quality": ["quality_score"],
    "notes": ["备注"],
}
ANSWER = ["answer", "答案"]


def names_of(field: str) -> list[str]:
    return [field, *_ALIASES.get(field, [])]


def field_named(name: str, columns: Columns) -> str:
    """Return the field that `name` stands for in a file with these columns, else `name` itself."""
    spellings = [*columns.items(), *((field, names_of(field)) for field in SAMPLE_FIELDS)]
    spellings.append(("reference", ANSWER))
    field = next((field for field, names in spellings if matching(names, [name])), name)
    return name if name in SAMPLE_FIELDS else field


def known_keys(chosen: Mapping[str, Sequence[str]]) -> set[str]:
    """Return the keys of every column name that means something."""
    groups = [*map(names_of, SAMPLE_FIELDS), ANSWER, *chosen.values()]
    return {name_key(name) for names in groups for name in names}


def map_columns(
    file: str,
    present: Sequence[str],
    filled: Collection[str],
    chosen: Mapping[str, Sequence[str]],
) -> Columns:
    """Return the columns of each field. `filled` are those that have a value in some row.

    Every reference column counts. For the other fields the likeliest name that has values wins,
    in all its spellings.
    """
    columns: Columns = {}
    for field, names in chosen.items():
        for name in names:
            if not (found := matching(present, [name])):
                raise missing_column(file, name, present)
            columns.setdefault(field, []).append(found[0])
    taken = {column for found in columns.values() for column in found}
    free = [column for column in present if column not in taken]
    for field in SAMPLE_FIELDS:
        if field not in chosen and (found := matching(free, names_of(field))):
            best = next((column for column in found if column in filled), found[0])
            columns[field] = found if field == "reference" else matching(found, [best])
    role = "output" if "reference" in columns else "reference"
    if role not in columns and role not in chosen and (answers := matching(free, ANSWER)):
        columns[role] = answers
    if not columns.keys() & {"input", "messages", "output"}:
        error = missing_column(file, "input", present)
        raise type(error)(
            f"{error} Name the one with the questions `input`, or choose it with "
            "`columns: {input: NAME}` (--column input=NAME on the command line)."
        )
    return {field: columns[field] for field in SAMPLE_FIELDS if field in columns}


def other_columns(present: Sequence[str], columns: Columns) -> dict[str, str]:
    """Return the name in a sample of each remaining column, by its name in the file."""
    used = {column for found in columns.values() for column in found}
    return {
        column: f"file_{column}" if column in SAMPLE_FIELDS else column
        for column in present
        if column not in used
    }


def describe_columns(columns: Columns) -> str:
    return ", ".join(
        field if found == [field] else f"{field} from {' and '.join(map(repr, found))}"
        for field, found in columns.items()
    )
