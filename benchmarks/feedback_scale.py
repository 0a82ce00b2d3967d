"""Time and memory of the feedback commands on a million rows.

python benchmarks/feedback_scale.py [--rows N] [--mix usual|praised|linked] [--format jsonl|csv]

Every question and answer is distinct, half are Chinese, the times are in random order and no row
has an id. With `--mix praised`, every row is fit for training, which is the most an export can do.
With `--mix linked`, each row only names a logged event, which has a system prompt and a context.
"""

import argparse
import csv
import json
import os
import random
import subprocess
import sys
import time
from collections.abc import Iterator
from itertools import count, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import yaml

from evalcore.events.intake import receive
from evalcore.events.upkeep import compact
from evalcore.settings.project import find_project
from evalcore.store.store import Store

MIXES = {
    "usual": {"positive": 60, "negative": 15, "neutral": 10, "correction": 10, "suggestion": 5},
    "praised": {"positive": 1},
    "linked": {"positive": 1},
}
COLUMNS = ["type", "user_id", "question", "answer", "rating", "comment", "corrected_answer", "ts"]
EVALUATED = 2000
_ENGLISH = (
    "kettle lamp order refund parcel coupon warranty invoice member points delivery store blue "
    "large damaged late return exchange cancel change track receipt box size card gift address"
)
_CHINESE = "水壶 台灯 订单 退款 包裹 优惠券 保修 发票 会员 积分 配送 门店 蓝色 损坏 延迟 退货 取消"


def _text(chance: random.Random, chinese: bool, words: int) -> str:
    if chinese:
        return "".join(chance.choices(_CHINESE.split(), k=words))
    return " ".join(chance.choices(_ENGLISH.split(), k=words))


def _question(chance: random.Random, number: int) -> str:
    if number % 2:
        return f"请问我的{_text(chance, True, 8)}应该怎么处理？"
    return f"What should I do about my {_text(chance, False, 8)}?"


def make_rows(amount: int, mix: str) -> Iterator[dict[str, object]]:
    chance, now = random.Random(1), int(time.time())
    labelled = yaml.safe_load(Path(__file__).with_name("complaints.yaml").read_bytes())
    comments = [text for texts in labelled["development"].values() for text in texts]
    kinds = chance.choices(list(MIXES[mix]), list(MIXES[mix].values()), k=amount)
    for number, kind in enumerate(kinds):
        question, answer = _question(chance, number), _text(chance, number % 2 == 1, 30)
        if number % 50 == 0:
            question += f" My phone is 138{number:08d}."
        complains = kind in ("negative", "suggestion")
        yield {
            "type": kind,
            "user_id": f"u{chance.randrange(200_000)}",
            "question": question,
            "answer": answer + ".",
            "rating": {"positive": 5, "negative": 1, "neutral": 3}.get(kind),
            "comment": f"{chance.choice(comments)} ({number})" if complains else None,
            "corrected_answer": f"{answer} in 30 days." if kind == "correction" else None,
            "ts": now - chance.randrange(90 * 86_400),
        }


def log_events(folder: Path, rows: Iterator[dict[str, object]]) -> Iterator[dict[str, object]]:
    """Store each row's texts as an event, and yield feedback that names it."""
    project, now, number = find_project(folder), int(time.time()), count()
    extra = {"system": "Answer as the shop's assistant. " * 10, "context": "The policy. " * 30}
    with Store.open(project) as store:
        while part := list(islice(rows, 10_000)):
            events = [
                {name: row[name] for name in ("user_id", "question", "answer")}
                | {"id": f"e{(at := next(number))}", "ts": now - 86_400 * 30 + at, **extra}
                for row in part
            ]
            receive(store, events, project.zone)
            yield from ({"event": e["id"], "rating": 5, "ts": e["ts"]} for e in events)
        compact(store)


def write_project(folder: Path, rows: int, mix: str, suffix: str) -> Path:
    (folder / "suites").mkdir()
    (folder / "evalcore.yaml").write_text("feedback: {use_models: false}\n")
    suite = "dataset: ../golden.jsonl\ntarget: recorded\nscorers: [f1]\n"
    (folder / "suites" / "golden.yaml").write_text(suite)
    chance = random.Random(2)
    samples = (json.dumps({"input": _question(chance, n)}) + "\n" for n in range(EVALUATED))
    (folder / "golden.jsonl").write_text("".join(samples))
    path = folder / f"feedback.{suffix}"
    made = log_events(folder, make_rows(rows, mix)) if mix == "linked" else make_rows(rows, mix)
    with path.open("w", encoding="utf-8", newline="") as file:
        if suffix == "csv":
            writer = csv.DictWriter(file, [*COLUMNS, "event"])
            writer.writeheader()
            writer.writerows(made)
        else:
            file.writelines(json.dumps(r, ensure_ascii=False) + "\n" for r in made)
    return path


def measure(folder: Path, *arguments: str) -> None:
    began = time.perf_counter()
    with subprocess.Popen(
        [sys.executable, "-m", "evalcore", "feedback", *arguments],
        cwd=folder,
        stdout=subprocess.PIPE,
        text=True,
    ) as process:
        said = process.stdout.read().partition("\n")[0] if process.stdout else ""
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"feedback {arguments[0]} failed.")
    cpu = usage.ru_utime + usage.ru_stime
    print(
        f"{' '.join(arguments[:3]):32} {time.perf_counter() - began:6.1f} s wall "
        f"{cpu:6.1f} s CPU {usage.ru_maxrss / 1000:5.0f} MB  {said[:70]}",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--mix", choices=list(MIXES), default="usual")
    parser.add_argument("--format", choices=["jsonl", "csv"], default="jsonl")
    options = parser.parse_args()
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        file = write_project(folder, options.rows, options.mix, options.format)
        print(f"{options.rows:,} rows, {file.stat().st_size / 1e6:,.0f} MB", flush=True)
        measure(folder, "import", file.name)
        if options.mix == "usual":
            measure(folder, "import", file.name)
            measure(folder, "list", "--state", "pending")
            measure(folder, "list", "--user", "u7")
            measure(folder, "approve", "--all")
            measure(folder, "report")
            measure(folder, "export", "--format", "dpo", "--out", "dpo", "--no-prefect")
        measure(folder, "export", "--format", "sft", "--out", "sft", "--no-prefect")
        if options.mix == "usual":
            measure(folder, "erase", "u7", "--yes")


if __name__ == "__main__":
    main()
