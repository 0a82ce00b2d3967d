"""What a run records about each of its scorers."""

from pydantic import BaseModel, ConfigDict


class ScorerDescription(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

    name: str
    """Unique in the suite: the NAME of `score.NAME`."""
    kind: str
    threshold: float
    weight: float
    signature: str
    """Changes whenever the same answer could get another score: settings, model, prompt, code."""
    proxy: bool = False
    """A local stand-in for the dimension, which reports label as such."""
    gates: bool = True
