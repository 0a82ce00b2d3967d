import pytest

from tests.support.endpoint import echo
from tests.support.suites import model, write_samples, write_suite


class Shop:
    """A suite whose model answers sample n rightly, unless a run is told otherwise."""

    def __init__(self, evalcore, endpoint):
        self.evalcore, self.endpoint = evalcore, endpoint
        self.samples(40)
        self.suite()

    def samples(self, numbers, more=lambda _number: {}):
        numbers = range(numbers) if isinstance(numbers, int) else numbers
        write_samples(
            {"id": f"s{n}", "input": f"q{n}", "reference": f"q{n}"} | more(n) for n in numbers
        )

    def suite(self, target=None, **settings):
        write_suite(model(self.endpoint, **target or {}), **settings)

    def answers(self, wrong=(), says=None):
        replies = dict.fromkeys(wrong, "wrong") | (says or {})

        def script(body):
            question = echo(body).split()[-1]
            reply = replies.get(int(question[1:]), question)
            return reply(body) if callable(reply) else reply

        self.endpoint.script = script
        self.endpoint.received.clear()

    def run(self, *options, wrong=(), says=None):
        self.answers(wrong, says)
        outcome = self.evalcore("run", "suite.yaml", "--json", *options)
        assert outcome.status != 2, outcome.stderr
        assert (
            outcome.status == {"passed": 0, "failed": 1, "incomplete": 3}[outcome.json["verdict"]]
        )
        return outcome.json

    def pinned(self):
        return [
            run for pin in self.evalcore("baseline", "show", "--json").json for run in pin["runs"]
        ]


@pytest.fixture
def shop(evalcore, endpoint):
    return Shop(evalcore, endpoint)
