"""What differs between two runs' inputs: prompts, model, parameters, scorers, data and code."""

import json
from collections.abc import Iterator, Mapping
from pathlib import PureWindowsPath
from typing import Any

from evalcore.runs.manifest import Manifest
from evalcore.settings.endpoint import Limits

Change = dict[str, Any]

_PROMPTS = ("system", "prompt")
# Pacing changes no answer, and a prompt file is compared by its text, wherever it lies.
_NOT_COMPARED = {*Limits.model_fields, "price", *_PROMPTS, *(f"{key}_file" for key in _PROMPTS)}
_SHORT = 12


def what_changed(before: Manifest, after: Manifest) -> list[Change]:
    """Return each difference's `kind`, `name`, `before` and `after`; None stands for absent.

    The kinds are prompt, target, file, scorer, dataset, gate and commit.
    """
    old, new = dict(_facts(before)), dict(_facts(after))
    return [
        {
            "kind": kind,
            "name": name,
            "before": old.get((kind, name)),
            "after": new.get((kind, name)),
        }
        for kind, name in new | old
        if old.get((kind, name)) != new.get((kind, name))
    ]


def asks_and_scores_alike(before: Manifest, after: Manifest) -> bool:
    return all(each["kind"] in ("gate", "commit") for each in what_changed(before, after))


def _facts(manifest: Manifest) -> Iterator[tuple[tuple[str, str], str]]:
    target, sources = dict(manifest.suite["target"]), dict(manifest.sources)
    for key in _PROMPTS:
        text = target.get(key)
        if path := _source_of(target.get(f"{key}_file"), manifest):
            text = sources.pop(path, manifest.sources[path]).text
        if text is not None:
            yield (
                ("prompt", "system prompt" if key == "system" else key),
                text.replace("\r\n", "\n"),
            )
    if function := target.get("python"):
        target["python"] = PureWindowsPath(function).name  # Checkouts differ in their folder.
    asked = {key: value for key, value in target.items() if key not in _NOT_COMPARED}
    for name, value in _flatten(asked | {"repeats": manifest.suite.get("repeats", 1)}):
        yield ("target", name), value
    for path, source in sources.items():
        if source.text is None:
            yield ("file", path), source.digest[:_SHORT]
        else:
            yield ("prompt", path), source.text.replace("\r\n", "\n")
    for scorer in manifest.scorers:
        use = f"threshold {scorer.threshold:g}, weight {scorer.weight:g}"
        gating = "" if scorer.gates else ", not gating"
        yield ("scorer", f"scorer {scorer.name}"), f"{scorer.signature}, {use}{gating}"
    dataset = manifest.dataset
    yield ("dataset", "dataset"), f"{dataset.version[:_SHORT]}, {dataset.samples:,} samples"
    for name, value in _flatten(manifest.suite.get("gate", {}), "gate."):
        yield ("gate", name.removesuffix(".*")), value
    if manifest.git_commit:
        yield ("commit", "git commit"), manifest.git_commit


def _source_of(path: str | None, manifest: Manifest) -> str | None:
    """Settings hold a file's absolute path, and `sources` its path within the project."""
    if path is None:
        return None
    whole = PureWindowsPath(path).parts  # Splits at either slash.
    names = [n for n in manifest.sources if whole[-len(p := PureWindowsPath(n).parts) :] == p]
    return max(names, key=len, default=None)


def _flatten(settings: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in settings.items():
        if key == "headers" and value:  # They may hold a key.
            yield prefix + key, ", ".join(sorted(value))
        elif isinstance(value, Mapping):
            yield from _flatten(value, f"{prefix}{key}.")
        elif isinstance(value, str):
            yield prefix + key, value
        elif value not in (None, []):
            yield prefix + key, json.dumps(value, ensure_ascii=False, sort_keys=True)
