"""What one endpoint's chat calls cost: estimated before each call, and counted after it."""

from typing import Any

from evalcore.models.completions import Completion
from evalcore.models.meter import Spend
from evalcore.models.prices import Tariff, estimate_tokens

BATCH_PRICE_SHARE = 0.5
_UNSEEN_BATCH_ANSWER_TOKENS = 1000


class Billing:
    def __init__(self, tariff: Tariff, *, budgeted: bool) -> None:
        self._tariff = tariff
        self._budgeted = budgeted
        self._usual_output = 0.0
        self._input_per_estimate = 1.0

    def estimate(self, body: dict[str, Any], *, batch: bool = False) -> Spend:
        sent = round(estimate_tokens(body) * self._input_per_estimate)
        received = round(self._usual_output)
        if batch:  # A batch cannot be stopped half way, so it reserves the most that it may take.
            cap = body.get("max_completion_tokens") or body.get("max_tokens")
            received = cap if isinstance(cap, int) else received or _UNSEEN_BATCH_ANSWER_TOKENS
        return self._spend(sent, received, 0, batch)

    def charge(self, body: dict[str, Any], completion: Completion, *, batch: bool = False) -> Spend:
        """Price a reply. Without usage figures its cost is unknown, and budgets count a guess."""
        reply = completion.reply
        sent, received = reply.input_tokens, reply.output_tokens
        if sent is None or received is None:
            sent, received = estimate_tokens(body), estimate_tokens([reply.output, reply.reasoning])
            spend = self._spend(sent, received, 0, batch)
        else:
            spend = self._spend(sent, received, completion.cached_tokens, batch)
            reply.cost = spend.cost
            if self._budgeted and body:
                self._input_per_estimate = sent / estimate_tokens(body)
        # Quick to rise and slow to fall, so that reservations err on the safe side.
        self._usual_output = max(received, 0.95 * self._usual_output)
        return spend

    def _spend(self, sent: int, received: int, cached: int, batch: bool) -> Spend:
        cost = self._tariff.cost(sent, received, cached)
        return Spend.of_call(sent + received, cost * BATCH_PRICE_SHARE if cost and batch else cost)
