"""The check that an answer is JSON, and fits a schema."""

import json
import re
from functools import cached_property
from typing import Any

import jsonschema_rs

from evalcore.errors import InputError
from evalcore.scorers.scorer import Check, Score, failure
from evalcore.settings.scorers import JsonSchemaSettings
from evalcore.tables.decoding import read_text

_FENCED = re.compile(r"```(?:json)?(.*)```", re.DOTALL | re.IGNORECASE)
_BACKTRACK_LIMIT = 100_000
_LONGEST_MESSAGE = 300


def _refuse_constant(name: str) -> None:
    raise ValueError(f"{name} is not a JSON number")


_DECODER = json.JSONDecoder(parse_constant=_refuse_constant)


class JsonSchema(Check[JsonSchemaSettings]):
    """Without a schema any JSON passes. A code fence around the whole answer is allowed."""

    reads = ("output",)

    @cached_property
    def schema(self) -> Any:
        if (path := self.settings.schema_file) is None:
            return self.settings.definition or {}
        try:
            return json.loads(read_text(path))
        except (ValueError, RecursionError) as error:
            raise InputError(f"{path}: not valid JSON: {error}") from None

    @cached_property
    def validator(self) -> jsonschema_rs.Validator:
        limits = jsonschema_rs.FancyRegexOptions(backtrack_limit=_BACKTRACK_LIMIT)
        try:
            return jsonschema_rs.validator_for(
                self.schema, validate_formats=True, pattern_options=limits, offline=True
            )
        except (ValueError, jsonschema_rs.ReferencingError) as error:
            cause = str(error).partition("\n")[0]
            hint = " A $ref must point inside the schema." if "retriev" in cause.lower() else ""
            raise InputError(
                f"The schema of scorer '{self.settings.name}' cannot be used: {cause}.{hint}"
            ) from None

    def check(self) -> None:
        _ = self.validator

    def identity(self) -> Any:
        return self.schema

    def judge(self, output: str) -> Score:
        fenced = _FENCED.fullmatch(output.strip())
        try:
            document = _DECODER.decode(fenced[1] if fenced else output)
            problem = next(self.validator.iter_errors(document), None)
        except (ValueError, RecursionError) as error:
            return Score(0.0, f"Not valid JSON: {error}.")
        if problem is None:
            return Score(1.0, "Valid.")
        if isinstance(problem.kind, jsonschema_rs.ValidationErrorKind.BacktrackLimitExceeded):
            return failure("A pattern in the schema backtracks too much on this answer.")
        place = ".".join(map(str, problem.instance_path)) or "the top level"
        return Score(0.0, f"At {place}: {problem.message[:_LONGEST_MESSAGE]}.")
