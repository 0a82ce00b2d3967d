"""What every scorer is, built in or the user's own."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Generic, NamedTuple, TypeVar

from evalcore.scorers.answers import Answers
from evalcore.settings.scorers import ScorerSettings

if TYPE_CHECKING:
    from evalcore.scorers.resources import Resources

S = TypeVar("S", bound=ScorerSettings)
_QUOTED_CHARACTERS = 160
_QUOTED_ITEMS = 5


class Score(NamedTuple):
    """From 0 to 1, higher being better. None where the scorer does not apply, or has `failed`."""

    value: float | None
    reason: str | None = None
    failed: bool = False
    violations: tuple[str, ...] = ()


NO_REFERENCE = Score(None, "The sample has no reference.")


def failure(reason: str) -> Score:
    return Score(None, reason, failed=True)


def quote(*texts: str) -> str:
    """Return texts as a reason shows them: in quotes, and neither too long nor too many."""
    shown = [
        f'"{text}"' if len(text) <= _QUOTED_CHARACTERS else f'"{text[:_QUOTED_CHARACTERS]}…"'
        for text in texts[:_QUOTED_ITEMS]
    ]
    more = len(texts) - len(shown)
    return "; ".join(shown) + (f" (+{more})" if more else "")


@dataclass
class Scorer(Generic[S]):
    """Scores a chunk of answers. `score` is called from several threads at once."""

    settings: S
    resources: "Resources"

    threshold: ClassVar[float] = 0.5
    proxy: ClassVar[bool] = False
    revision: ClassVar[int] = 1
    """Raised with any change of code that can change a score."""

    def score(self, answers: Answers) -> Sequence[Score]:
        raise NotImplementedError

    def check(self) -> None:
        """Raise InputError now for whatever would fail later: a key, a model, a file."""

    def identity(self) -> Any:
        """Return whatever decides this scorer's results. The signature is a hash of it."""
        return self.settings.options()

    @property
    def paid(self) -> bool:
        return False


class Check(Scorer[S]):
    """Judges one answer at a time: `judge` takes the values of the columns in `reads`."""

    reads: tuple[str, ...] = ("output", "reference")
    judge: Callable[..., Score]

    def score(self, answers: Answers) -> list[Score]:
        return list(map(self.judge_safely, *map(answers.column, self.reads)))

    def judge_safely(self, *values: Any) -> Score:
        try:
            return self.judge(*values)
        except Exception as error:  # One answer must not cost the whole run.
            return failure(f"The scorer failed: {type(error).__name__}: {error}")
