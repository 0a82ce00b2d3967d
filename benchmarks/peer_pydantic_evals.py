"""The runner benchmark's job on pydantic-evals, the fastest peer, which saves nothing.

Run by an interpreter that has pydantic-evals and openai: PYTHON peer_pydantic_evals.py DATASET
"""

import json
import sys
from dataclasses import dataclass
from pathlib import Path

from openai import AsyncOpenAI
from pydantic_evals import Case, Dataset
from pydantic_evals.evaluators import EqualsExpected, Evaluator, EvaluatorContext


@dataclass
class ContainsExpected(Evaluator[str, str]):
    async def evaluate(self, ctx: EvaluatorContext[str, str]) -> bool:
        return ctx.expected_output in ctx.output


client = AsyncOpenAI()


async def ask(text: str) -> str:
    messages = [{"role": "user", "content": text}]
    completion = await client.chat.completions.create(model="echo", messages=messages)
    return completion.choices[0].message.content


samples = map(json.loads, Path(sys.argv[1]).read_text().splitlines())
cases = [Case(name=s["id"], inputs=s["input"], expected_output=s["reference"]) for s in samples]
dataset = Dataset(name="echo", cases=cases, evaluators=[EqualsExpected(), ContainsExpected()])
report = dataset.evaluate_sync(ask, max_concurrency=64, progress=False)
print(json.dumps({"errors": len(report.failures)}))
