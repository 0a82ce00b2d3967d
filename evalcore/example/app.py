"""The shop's support assistant: a small application to evaluate, monitor and experiment on.

`answer` finds the policies that fit a question and writes a reply. suites/app.yaml calls it, and
it sends nothing anywhere. `Desk` serves customers with it, and reports to evalcore.
Run this file to chat.
"""

import math
import os
import threading
import time
import tomllib
from collections import Counter
from contextlib import suppress
from functools import lru_cache
from itertools import pairwise
from pathlib import Path

from jinja2 import StrictUndefined, Template

import evalcore
from evalcore.text.language import detect_language
from evalcore.text.tokens import tokenize

HERE = Path(__file__).parent
EXPERIMENT = "tone"
QUOTE = "quote"
UNKNOWN = {
    "en": "Sorry, I don't know. Please ask our support team.",
    "zh": "抱歉，我不知道。请联系人工客服。",
}
BROKEN = "Sorry, something went wrong. Please try again. 抱歉，出错了，请重试。"
FILLER = set(
    tokenize(
        "a an and any are at be by can do does for from get how i if in is it me my of on or s "
        "that the there to we what when where which will with you your 的了吗呢啊我你们是么什"
    )
)
_one_generation_at_a_time = threading.Lock()


def read(name):
    """Files are read for every question, so an edit takes effect without a restart."""
    return (HERE / name).read_text(encoding="utf-8")


def terms(text):
    """Return English words cut to a stem, Chinese characters, and the pairs of neighbours."""
    words = [word.removesuffix("s")[:5] for word in tokenize(text) if word not in FILLER]
    return {*words, *map(" ".join, pairwise(words))}


@lru_cache(maxsize=8)
def index(policies):
    """Return each passage's terms, with those of its heading, and how rare each term is."""
    passages, heading = {}, ""
    for line in filter(str.strip, policies.splitlines()):
        if line.startswith("#"):
            heading = line
        else:
            passages[line] = terms(line) | terms(heading)
    counts = Counter(term for found in passages.values() for term in found)
    return passages, {term: math.log(1 + len(passages) / count) for term, count in counts.items()}


def retrieve(question, language, most):
    """Return the passages that share the rarest terms with the question, best first."""
    passages, rarity = index(read(f"knowledge/policies.{language}.md"))
    asked = terms(question)
    fit = {text: math.fsum(map(rarity.get, asked & found)) for text, found in passages.items()}
    return sorted(filter(fit.get, fit), key=fit.get, reverse=True)[:most]


@lru_cache(maxsize=8)
def template(source):
    return Template(source, undefined=StrictUndefined, trim_blocks=True)


@lru_cache(maxsize=2)
def local_model(name):
    from evalcore.models.local.generation import Generator

    return Generator(name, {"max_tokens": 96})


def generate(model, question, passages, config):
    prompt = template(read("prompts/support.md"))
    text = prompt.render(input=question, context="\n\n".join(passages))
    chat = [{"role": "user", "content": text}]
    if style := config.get("style"):
        chat.insert(0, {"role": "system", "content": style})
    with _one_generation_at_a_time:
        (reply,) = local_model(model).answer([chat])
    if reply.error:
        raise RuntimeError(reply.error)
    usage = {"input_tokens": reply.input_tokens, "output_tokens": reply.output_tokens}
    return {"output": reply.output, **usage}


def answer(question, **variant):
    """Return the reply with what was retrieved. `variant` overrides the settings in app.toml."""
    config = tomllib.loads(read("app.toml")) | variant
    language = "zh" if detect_language(question) == "zh" else "en"
    writer = config["writer"][language]
    passages = retrieve(question, language, config["retrieved"])
    if not passages:
        written = {"output": UNKNOWN[language]}
    elif writer == QUOTE:
        quote = template(read("prompts/quote.md"))
        written = {"output": quote.render(config, passages=passages, language=language).strip()}
    else:
        written = generate(writer, question, passages, config)
    return written | {"context": passages, "model": writer}


class Desk:
    """All that a live application needs of evalcore: assign, log, feedback and record."""

    def __init__(self, client, answer=answer, clock=time.perf_counter):
        self.client, self.answer, self.clock = client, answer, clock

    def ask(self, user, question, **fields):
        """Return the reply and the id of its event. `fields` are logged with it."""
        variant, config, running = self.client.assign(EXPERIMENT, user)
        started = self.clock()
        try:
            reply = self.answer(question, **config)
        except Exception as error:
            reply = {"error": f"{type(error).__name__}: {error}"}
        fields |= {"latency": self.clock() - started, "variant": variant if running else None}
        event = self.client.log(reply | fields, user=user, input=question)
        return reply.get("output", BROKEN), event

    def hear(self, event, **feedback):
        """Pass on a customer's `rating`, `comment` or `corrected_answer` for a reply."""
        return self.client.feedback(event=event, **feedback)

    def close(self, user, resolved):
        self.client.record(EXPERIMENT, user, "resolved", resolved)


def chat(desk, user):
    print("Ask in English or Chinese. 1 to 5 rates the last reply, and '= TEXT' corrects it.")
    event = None
    while line := input("> ").strip():
        if event and line in ("1", "2", "3", "4", "5"):
            desk.hear(event, rating=int(line))
            desk.close(user, resolved=int(line) >= 4)
        elif event and line.startswith("="):
            desk.hear(event, type="correction", corrected_answer=line[1:].strip())
        else:
            reply, event = desk.ask(user, line)
            print(reply)


# A model that cannot be loaded stops the application here. Nothing else answers in its place.
for _model in set(tomllib.loads(read("app.toml"))["writer"].values()) - {QUOTE}:
    local_model(_model)

if __name__ == "__main__":
    token = os.environ.get("EVALCORE_TOKEN")
    if not token:
        raise SystemExit("Set EVALCORE_TOKEN. `evalcore token create application shop` makes one.")
    with (
        evalcore.Client(os.environ.get("EVALCORE_URL", "http://127.0.0.1:4280"), token) as client,
        suppress(EOFError, KeyboardInterrupt),
    ):
        chat(Desk(client), user=f"chat-{os.urandom(4).hex()}")
