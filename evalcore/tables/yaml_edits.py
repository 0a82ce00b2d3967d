"""Changing rows of a YAML file, keeping its comments and the spelling of its values."""

import io
import re
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.resolver import VersionedResolver

from evalcore.tables.batch import Origin
from evalcore.tables.rewriting import Cells, Changes, LossyRewriteError, change_document, update
from evalcore.tables.yaml_files import dump_yaml


class _AsTyped(VersionedResolver):
    """Takes plain values for text, since numbers and dates would be written back respelled."""

    def resolve(self, kind: Any, value: Any, implicit: Any) -> Any:
        is_text = isinstance(value, str) and value not in ("", "<<")
        return super().resolve(kind, value, (False, True) if is_text else implicit)


def rewrite_yaml(text: str, origin: Origin, changes: Changes) -> str:
    yaml = YAML()
    yaml.Resolver = _AsTyped
    yaml.preserve_quotes, yaml.width = True, 1 << 20
    yaml.explicit_start = text.startswith("---")
    if first := re.search(r"^( *)- +", text, re.MULTILINE):
        yaml.indent(mapping=2, sequence=len(first[0]), offset=len(first[1]))
    try:
        document = yaml.load(text)
    except (YAMLError, ValueError):
        raise LossyRewriteError(origin, "its YAML cannot be written back as it is") from None
    if not document:
        remarks = text.strip("[] \n")
        return remarks + "\n" * bool(remarks) + dump_yaml([update({}, c) for c in changes.added])

    def spelled(cells: Cells) -> Cells:
        """Return new values with the quotes that they need."""
        return cells | dict(yaml.load(dump_yaml([update({}, cells)]))[0])

    edited = {row: spelled(cells) for row, cells in changes.edited.items()}
    added = list(map(spelled, changes.added))
    change_document(document, origin, Changes(changes.removed, edited, added))
    written = io.StringIO()
    yaml.dump(document, written)
    return written.getvalue()
