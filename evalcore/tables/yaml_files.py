"""Reading rows from YAML, keeping every value as it was typed."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from evalcore.errors import InputError
from evalcore.tables.batch import Batch, Origin, batches_of_records
from evalcore.tables.decoding import read_text
from evalcore.tables.json_files import USE_LINES, rows_of
from evalcore.tables.limits import MAX_DEPTH, MAX_YAML_BYTES, MB, TOO_DEEP, check_file
from evalcore.tables.yaml_slips import explain_yaml, with_plain_spaces

_WORDS = {"": None, "~": None, "null": None, "true": True, "false": False}
_WHOLE = re.compile(r"0|-?[1-9][0-9]{0,14}")
_FRACTION = re.compile(r"-?[0-9]{1,15}\.[0-9]*[1-9]")
_VALUE_COST = 16  # What a value weighs besides its text, so that empty ones count too.


def read_yaml(path: Path, origin: Origin) -> Iterator[Batch]:
    check_file(path, MAX_YAML_BYTES, USE_LINES)
    text = with_plain_spaces(read_text(path, encoding=origin.encoding, limit=MAX_YAML_BYTES))
    builder = _Builder(origin, text)
    try:
        documents = builder.documents()
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise origin.error(line, explain_yaml(text, line, error.problem)) from None
    except yaml.YAMLError as error:
        raise InputError(f"{path}: not valid YAML: {str(error).splitlines()[0]}.") from None
    rows = rows_of(documents[0], origin) if len(documents) == 1 else documents
    lines = [builder.lines.get(id(row), 1) for row in rows]
    return batches_of_records(origin, rows, lines)


def _scalar(event: Any) -> Any:
    """Only what would be written back the same gets a type: `007`, `1.10` and `no` stay text."""
    text = event.value
    if event.style or event.tag:
        return text
    if _WHOLE.fullmatch(text):
        return int(text)
    if _FRACTION.fullmatch(text) and repr(float(text)) == text:
        return float(text)
    return _WORDS.get(text, text)


class _Builder:
    """Builds values from the parser's events, counting what aliases would expand to."""

    def __init__(self, origin: Origin, text: str) -> None:
        self.origin = origin
        self.events = yaml.parse(text, getattr(yaml, "CLoader", yaml.Loader))
        self.anchors: dict[str, tuple[Any, int]] = {}
        self.lines: dict[int, int] = {}
        self.size = self.repeated = 0

    def documents(self) -> list[Any]:
        found = (self._build(e, 0) for e in self.events if isinstance(e, yaml.NodeEvent))
        return [document for document in found if document is not None]

    def _build(self, event: Any, depth: int) -> Any:
        line = event.start_mark.line + 1
        if depth > MAX_DEPTH:
            raise self.origin.error(line, TOO_DEEP)
        if isinstance(event, yaml.AliasEvent):
            return self._repeat(str(event.anchor), line)
        before = self.size
        self.size += _VALUE_COST
        if isinstance(event, yaml.ScalarEvent):
            self.size += len(event.value)
            value = _scalar(event)
        else:
            value = []
            while not isinstance(child := next(self.events), yaml.CollectionEndEvent):
                value.append(self._build(child, depth + 1))
            if isinstance(event, yaml.MappingStartEvent):
                value = self._mapping(value, line)
                self.lines[id(value)] = line
        if event.anchor:
            self.anchors[event.anchor] = value, self.size - before
        return value

    def _repeat(self, anchor: str, line: int) -> Any:
        if anchor not in self.anchors:
            raise self.origin.error(line, f"*{anchor} names no earlier anchor. Put text in quotes")
        value, size = self.anchors[anchor]
        self.size += size
        self.repeated += size
        if self.repeated > MAX_YAML_BYTES:
            raise self.origin.error(line, f"aliases repeat more than {MAX_YAML_BYTES // MB} MB")
        return value

    def _mapping(self, parts: list[Any], line: int) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        for key, value in zip(parts[::2], parts[1::2], strict=True):
            if isinstance(key, dict | list):
                raise self.origin.error(line, "put quotes round text that starts with { or [")
            if str(key) in mapping:
                raise self.origin.error(line, f"'{key}' is given twice. Start each row with `- `")
            mapping[str(key)] = value
        merged = mapping.pop("<<", [])
        for defaults in merged if isinstance(merged, list) else [merged]:
            if isinstance(defaults, dict):
                mapping = defaults | mapping
        return mapping


class _Dumper(yaml.SafeDumper):
    """Writes only what `_Builder` reads back the same."""

    def represent_str(self, data: str) -> yaml.ScalarNode:
        hidden = not data.replace("\n", "").isprintable()
        style = '"' if hidden else "|" if "\n" in data else None
        return self.represent_scalar("tag:yaml.org,2002:str", data, style)


_Dumper.add_representer(str, _Dumper.represent_str)


def dump_yaml(rows: list[Any]) -> str:
    return yaml.dump(rows, Dumper=_Dumper, allow_unicode=True, sort_keys=False, width=1 << 20)
