"""What the scorers of one panel share: the judge, the local models and the cache."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, TypeGuard

from evalcore.errors import InputError
from evalcore.settings.endpoint import Endpoint
from evalcore.settings.scorers import (
    DimensionSettings,
    JudgeSettings,
    RubricSettings,
    SafetySettings,
    ScorerSettings,
)
from evalcore.store.cache import Cache

if TYPE_CHECKING:
    from evalcore.models.gateway import Gateway
    from evalcore.scorers.judge.judge import Judge


@dataclass
class Resources:
    scorers: list[ScorerSettings]
    judge_settings: JudgeSettings
    gateway: "Gateway"
    cache: Cache

    def asks_judge(self, scorer: ScorerSettings) -> TypeGuard[DimensionSettings | RubricSettings]:
        """Tell whether the LLM judge's one call per answer covers this scorer."""
        if not isinstance(scorer, DimensionSettings | RubricSettings):
            return False
        if isinstance(scorer, SafetySettings) and (scorer.moderation or not scorer.abuse):
            return False
        local = isinstance(scorer, DimensionSettings) and scorer.judge == "local"
        if isinstance(self.judge_settings, Endpoint) and not local:
            return True
        if scorer.criterion or scorer.anchors:
            raise InputError(
                f"Scorer '{scorer.name}' has a rubric, which only an LLM judge can read. "
                "Set `judge: {model: NAME, base_url: URL}` in the suite or in evalcore.yaml."
            )
        return False

    @cached_property
    def judge(self) -> "Judge | None":
        """The LLM judge, if any scorer needs it."""
        judged = [scorer for scorer in self.scorers if self.asks_judge(scorer)]
        if not judged or not isinstance(self.judge_settings, Endpoint):
            return None
        from evalcore.scorers.judge.judge import Judge

        return Judge(self.judge_settings, judged, self.gateway, self.cache)
