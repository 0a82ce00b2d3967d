"""Reading a settings file, with errors that name the file, the line and the key."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails
from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

from evalcore.errors import InputError
from evalcore.tables.decoding import read_text, without_surrogates
from evalcore.tables.yaml_slips import explain_yaml, with_plain_spaces

Model = TypeVar("Model", bound=BaseModel)
Key = str | int

MAX_CHARACTERS = 1_000_000
MAX_DEPTH = 64
MAX_VALUES = 100_000  # Counted with aliases expanded, which is how a small file gets huge.


def load_settings(
    model: type[Model], source: Path | str | Mapping[str, Any], **defaults: Any
) -> Model:
    """Return `model` read from a YAML file or a mapping. `defaults` fill absent top-level keys."""
    if isinstance(source, Mapping):
        return _validate(model, defaults | dict(source), Path.cwd(), model.__name__.lower(), None)
    path = Path(source)
    data, root = _parse(path)
    return _validate(model, defaults | data, path.resolve().parent, str(path), root)


def _parse(path: Path) -> tuple[dict[str, Any], Node | None]:
    text = with_plain_spaces(read_text(path))
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"{path}: a settings file may hold {MAX_CHARACTERS:,} characters at most.")
    yaml = YAML(typ="safe", pure=True)
    yaml.max_depth = MAX_DEPTH
    try:
        root = yaml.compose(text)
        if root is None:
            return {}, None
        _prepare_nodes(root, path)
        data = yaml.constructor.construct_document(root)
    except MarkedYAMLError as error:
        line = error.problem_mark.line + 1
        raise InputError(
            f"{path}, line {line}: {explain_yaml(text, line, error.problem)}"
        ) from None
    except (YAMLError, ValueError) as error:
        raise InputError(f"{path}: not valid YAML: {error}") from None
    if not isinstance(data, dict):
        raise InputError(f"{path}: expected settings written as `key: value`, one on each line.")
    return data, root


def _prepare_nodes(root: Node, path: Path) -> None:
    pending, seen = [root], 0
    while pending:
        node = pending.pop()
        seen += 1
        if seen + len(pending) > MAX_VALUES:
            raise InputError(f"{path}: a settings file may hold {MAX_VALUES:,} values at most.")
        if isinstance(node, MappingNode):
            pending.extend(part for pair in node.value for part in pair)
        elif isinstance(node, SequenceNode):
            pending.extend(node.value)
        else:  # JSON escapes an emoji as two halves, which YAML leaves apart.
            node.value = without_surrogates(node.value)


def _validate(
    model: type[Model], data: dict[str, Any], folder: Path, origin: str, root: Node | None
) -> Model:
    while True:
        try:
            return model.model_validate(data, context={"folder": folder})
        except ValidationError as error:
            problems = error.errors(include_url=False)
        restored = [_restore_text(problem, data, root) for problem in problems]
        if not any(restored):
            lines = dict.fromkeys(_describe(problem, data, origin, root) for problem in problems)
            raise InputError("\n".join(lines))


def _written_keys(problem: ErrorDetails, data: Any) -> list[Key]:
    """Return the problem's place without the union tags and shorthands that no file holds."""
    keys: list[Key] = []
    for key in problem["loc"]:
        in_list = isinstance(data, list) and isinstance(key, int) and key < len(data)
        if in_list or (isinstance(data, dict) and key in data):
            keys.append(key)
            data = data[key]
    return keys


def _find(node: Node, keys: Sequence[Key]) -> tuple[Node, int]:
    """Return the node under `keys`, or the nearest above it, and the line that introduces it."""
    line = node.start_mark.line
    for key in keys:
        if isinstance(node, SequenceNode) and isinstance(key, int):
            node = node.value[key]
            line = node.start_mark.line
        elif isinstance(node, MappingNode):
            for name, value in node.value:
                if name.value == str(key):
                    node, line = value, name.start_mark.line
    return node, line + 1


def _restore_text(problem: ErrorDetails, data: Any, root: Node | None) -> bool:
    """Where text is wanted, put back what YAML took for a number or a date: 007, 1.10."""
    keys = _written_keys(problem, data)
    if problem["type"] != "string_type" or problem["input"] is None or root is None or not keys:
        return False
    node, _ = _find(root, keys)
    for key in keys[:-1]:
        data = data[key]
    if not isinstance(node, ScalarNode) or isinstance(data[keys[-1]], str):
        return False
    data[keys[-1]] = node.value
    return True


def _describe(problem: ErrorDetails, data: Any, origin: str, root: Node | None) -> str:
    keys = _written_keys(problem, data)
    message = problem["msg"].removeprefix("Value error, ").replace("Input should", "should")
    marked = keys
    if problem["type"] == "missing":
        message = f"'{problem['loc'][-1]}' is missing"
    elif problem["type"] == "unknown_key":
        marked = [*keys, problem["ctx"]["key"]]
    elif problem["input"] is None and problem["type"].endswith("_type"):
        message = "has no value. Give it one, or leave the key out"
    elif problem["type"] in ("model_type", "dict_type"):
        message = "should hold settings written as `key: value`"
    elif isinstance(problem["input"], int | float):  # Text is not echoed: it may be a pasted key.
        message += f" (got {problem['input']})"
    place = origin if root is None else f"{origin}, line {_find(root, marked)[1]}"
    return ": ".join(filter(None, [place, ".".join(map(str, keys)), message]))
