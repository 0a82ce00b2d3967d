"""Which code scores each kind. Built-in scorers are loaded just as the user's own are."""

from typing import Any

from evalcore.scorers.resources import Resources
from evalcore.scorers.scorer import Scorer
from evalcore.settings.functions import load_function
from evalcore.settings.scorers import PythonSettings, ScorerSettings

BUILT_IN = {
    "exact_match": "checks.matching:ExactMatch",
    "contains": "checks.matching:Contains",
    "keywords": "checks.matching:Keywords",
    "regex": "checks.matching:Regex",
    "number": "checks.matching:Number",
    "f1": "checks.overlap:F1",
    "rouge": "checks.overlap:Rouge",
    "length_ratio": "checks.overlap:LengthRatio",
    "json_schema": "checks.json_schema:JsonSchema",
    "tool_calls": "checks.tool_calls:ToolCalls",
    "latency": "checks.delivery:Latency",
    "language_match": "checks.delivery:LanguageMatch",
    "accuracy": "local.accuracy:Accuracy",
    "faithfulness": "local.faithfulness:Faithfulness",
    "context_recall": "local.coverage:ContextRecall",
    "completeness": "local.coverage:Completeness",
    "helpfulness": "local.proxies:Helpfulness",
    "relevance": "local.proxies:Relevance",
    "coherence": "local.proxies:Coherence",
    "safety": "safety.scorer:Safety",
    "similarity": "similarity:Similarity",
}
_JUDGED = "judge.dimension:JudgedDimension"


def _reference(settings: ScorerSettings, resources: Resources) -> str:
    if isinstance(settings, PythonSettings):
        return settings.python
    # Safety joins rules with whichever model judges abuse.
    judged = resources.asks_judge(settings) and settings.kind != "safety"
    return f"evalcore.scorers.{_JUDGED if judged else BUILT_IN[settings.kind]}"


def build_scorer(settings: ScorerSettings, resources: Resources) -> Scorer[Any]:
    loaded = load_function(_reference(settings, resources))
    if isinstance(loaded, type) and issubclass(loaded, Scorer):
        return loaded(settings, resources)
    from evalcore.scorers.checks.function import FunctionScorer

    assert isinstance(settings, PythonSettings)
    return FunctionScorer(settings, resources, loaded)
