"""What a run would send and cost, without calling anything."""

from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from evalcore.models.billing import BATCH_PRICE_SHARE
from evalcore.models.prices import Tariff, estimate_tokens
from evalcore.models.reply import Reply
from evalcore.runs.job import Job
from evalcore.runs.records import list_runs
from evalcore.runs.requests import prepare_requests
from evalcore.runs.results import join_replies, with_repeats
from evalcore.runs.session import Session, open_session
from evalcore.settings.credentials import without_credentials
from evalcore.settings.endpoint import Endpoint
from evalcore.store import files
from evalcore.targets.base import to_samples
from evalcore.targets.recorded import recorded_replies
from evalcore.targets.replies import to_table

_SAMPLES_MEASURED = 1000
_ASSUMED_ANSWER_TOKENS = 200
_JUDGE_REPLY_TOKENS = 300
_TOKENS_PER_MESSAGE = 3


@dataclass
class _Tally:
    calls: float = 0
    input_tokens: float = 0
    output_tokens: float = 0

    def add(self, request: Any, output_tokens: float, weight: float) -> None:
        messages = request.get("messages") or ()
        self.calls += weight
        self.input_tokens += weight * (
            estimate_tokens(request) + _TOKENS_PER_MESSAGE * len(messages)
        )
        self.output_tokens += weight * output_tokens

    def priced(self, endpoint: object) -> dict[str, Any]:
        cost = None
        if isinstance(endpoint, Endpoint) and self.calls:
            usual = round(self.input_tokens / self.calls), round(self.output_tokens / self.calls)
            cost = Tariff(endpoint).cost(*usual)
            cost = cost * BATCH_PRICE_SHARE if cost and endpoint.batch else cost
        figures = {name: round(value) for name, value in vars(self).items()}
        return figures | {"cost": 0.0 if not self.calls else cost and cost * self.calls}


def estimate_run(job: Job) -> dict[str, Any]:
    """Return the first request, and the likely calls, tokens and cost of target and judge."""
    with open_session(job) as session:
        requests = prepare_requests(session)
        requests.digests("")
        target, answer_tokens = session.target, _usual_answer_tokens(session)
        asking, judging, first = _Tally(), _Tally(), None
        stride = max(1, requests.samples // _SAMPLES_MEASURED)
        for chunk in requests.chunks():
            samples = chunk.take(list(range(0, chunk.num_rows, stride)))
            weight = job.suite.repeats * chunk.num_rows / samples.num_rows
            if target:
                for sample in to_samples(samples.select(requests.columns)):
                    request = target.request(sample)
                    first = first or request
                    asking.add(request, answer_tokens, weight)
            replies = (
                _stand_in_replies(samples, answer_tokens) if target else recorded_replies(samples)
            )
            answers = join_replies(with_repeats(samples, None, 1), replies)
            for request in session.panel.judge_requests(answers):
                judging.add(request, _JUDGE_REPLY_TOKENS, weight)
    parts = {
        "target": asking.priced(job.suite.target),
        "judge": judging.priced(job.suite.judge or job.project.settings.judge),
    }
    costs = [part["cost"] for part in parts.values()]
    return {
        "suite": job.suite.name,
        "samples": requests.samples,
        "first_request": without_credentials(first),
        "calls": sum(part["calls"] for part in parts.values()),
        "tokens": sum(part["input_tokens"] + part["output_tokens"] for part in parts.values()),
        "cost": None if None in costs else sum(costs),
        **parts,
    }


def _usual_answer_tokens(session: Session) -> float:
    """Return the mean length of the suite's last answers, or a guess within any cap."""
    for run in list_runs(session.store, suite=session.job.suite.name, limit=5):
        if run.verdict:
            counts = files.read_parquet(run.results, ["output_tokens"])["output_tokens"].drop_null()
            if len(counts):
                return float(counts.to_numpy().mean())
    params = getattr(session.job.suite.target, "params", {})
    caps = [
        value
        for name, value in params.items()
        if name.startswith("max_") and isinstance(value, int)
    ]
    return min([_ASSUMED_ANSWER_TOKENS, *caps])


def _stand_in_replies(samples: pa.Table, tokens: float) -> pa.Table:
    texts = (f"{row} " + "text" * round(tokens) for row in range(samples.num_rows))
    return to_table([Reply(text) for text in texts])
