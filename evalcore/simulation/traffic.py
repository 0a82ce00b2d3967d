"""Simulated customers, who use the example application through a real client and service.

Their questions get the application's own answers. Made up are when they come, what they think of
an answer, and the model server: its name, delays, token counts and two faults.
"""

import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from evalcore.client.client import Client
from evalcore.errors import IncompleteError
from evalcore.settings.functions import load_function
from evalcore.text.tokens import tokenize

TAG = "simulated"
_SERVERS = ("simulated-east", "simulated-west")
_PER_HOUR = ([0, 5, 10, 18, 24], [30, 25, 70, 70, 30])
_GREETINGS = ("Hello", "您好")
_SYSTEM_TOKENS = 300
_HOUR = 3600


@dataclass(frozen=True)
class _Fault:
    """From `start` to `end` hours before the history ends."""

    start: float
    end: float
    slowdown: float = 1
    error_rate: float = 0.003


_HEALTHY = _Fault(0, 0)
_FAULTS = {
    _SERVERS[0]: _Fault(9 * 24 + 4, 9 * 24, error_rate=0.6),
    _SERVERS[1]: _Fault(4, 0, slowdown=5),
}


class Traffic:
    def __init__(self, app: Path, url: str, token: str, end: datetime, seed: int = 0) -> None:
        self._desk_class = load_function(f"{app}:Desk")
        self._answer: Callable[..., dict[str, Any]] = cache(load_function(f"{app}:answer"))
        self._script = yaml.safe_load(Path(__file__).with_name("customers.yaml").read_bytes())
        self._service, self._end = (url, token), end.timestamp()
        self._random = random.Random(seed)
        self._now, self._server, self._failed = 0.0, _SERVERS[0], False
        self._corrected: set[str] = set()
        self._next_correction = 0.0
        self.requests = 0

    def play(self, start: datetime, end: datetime) -> None:
        """Serve the customers of a period, with the experiments as they are now."""
        client = Client(*self._service, clock=lambda: self._now)
        desk = self._desk_class(client, self._answer_on_server, lambda: self._now)
        for arrival in self._arrivals(start, end):
            self._now = arrival
            self._visit(desk)
        if not client.flush(timeout=300) or client.dropped:
            raise IncompleteError("The service did not take all of the simulated traffic.")

    def _arrivals(self, start: datetime, end: datetime) -> Iterator[float]:
        moment, last = start.timestamp(), (end - timedelta(minutes=1)).timestamp()
        while True:
            hour = datetime.fromtimestamp(moment, UTC).hour
            moment += self._random.expovariate(float(np.interp(hour, *_PER_HOUR)) / _HOUR)
            if moment >= last:
                return
            yield moment

    def _answer_on_server(self, question: str, **variant: Any) -> dict[str, Any]:
        fault = _FAULTS[self._server]
        if not fault.start >= (self._end - self._now) / _HOUR >= fault.end:
            fault = _HEALTHY
        reply = self._answer(question, **variant)
        written = len(tokenize(reply["output"]))
        self._now += (0.8 + written / 500) * self._random.lognormvariate(0, 0.3) * fault.slowdown
        self._failed = self._random.random() < fault.error_rate
        if self._failed:
            raise ConnectionError("the simulated model server is overloaded")
        read = _SYSTEM_TOKENS + len(tokenize(" ".join([question, *reply["context"]])))
        return reply | {"input_tokens": read, "output_tokens": written}

    def _visit(self, desk: Any) -> None:
        chance, self.requests = self._random, self.requests + 1
        user, asked_at = f"{TAG}-{self.requests}", self._now
        self._server = chance.choice(_SERVERS)
        language = "zh" if chance.random() < 0.3 else "en"
        script = self._script[language]
        question = chance.choice(script["questions"])
        reply, event = desk.ask(
            user, question["ask"], model=self._server, language=language, simulated=True
        )
        helped, slow = question["fact"] in reply, self._now - asked_at > 3
        desk.close(user, resolved=helped and chance.random() < 0.9)
        if chance.random() < 0.25:
            mood = (4.4 if helped else 2.6) + 0.7 * reply.startswith(_GREETINGS) - slow
            rating = min(5, max(1, round(chance.gauss(mood, 0.7))))
            topic = "slow" if slow else "praise" if helped else "wrong"
            speaks = chance.random() < (0.05 if topic == "praise" else 0.5)
            comment = chance.choice(script[topic]) if speaks else None
            desk.hear(event, rating=rating, comment=comment, tags=[TAG])
        elif chance.random() < 0.003:
            wish = chance.choice(script["suggestions"])
            desk.hear(event, type="suggestion", comment=wish, tags=[TAG])
        elif not (helped or self._failed) and self._corrects(question["ask"]):
            desk.hear(event, type="correction", corrected_answer=question["right"], tags=[TAG])

    def _corrects(self, question: str) -> bool:
        """Now and then a customer writes the right answer. One is enough for each question."""
        if question in self._corrected or self._now < self._next_correction:
            return False
        self._corrected.add(question)
        self._next_correction = self._now + 44 * _HOUR
        return True
