"""What fails a run."""

from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from evalcore.settings.base import OneOrMany, Settings

Share = Annotated[float, Field(ge=0, le=1)]
EVERY_SCORER = "*"


def _for_every_scorer(value: Any) -> Any:
    return value if isinstance(value, Mapping) else {EVERY_SCORER: value}


class GateSettings(Settings):
    min: dict[str, Share] = Field(default_factory=dict)
    """The lowest mean that passes, by scorer or for `overall`."""
    tolerance: Annotated[dict[str, Share], BeforeValidator(_for_every_scorer)] = Field(
        default_factory=dict
    )
    """A significant change up to this size passes. One number, or one for each name."""
    slices: OneOrMany[str] = Field(default_factory=list)
    """Dataset columns to slice by, beside category, difficulty, language and tags."""

    def tolerated(self, name: str) -> float:
        return self.tolerance.get(name, self.tolerance.get(EVERY_SCORER, 0.0))
