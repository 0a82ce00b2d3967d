"""Times loading a large dataset and checking one for duplicates, each in a process of its own.

The samples are seeded: two thirds English and one third Chinese, drawn from made-up words with
Zipf's frequencies, without ids. The check's file has planted copies, so its recall is known.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path
from string import ascii_lowercase

import pyarrow.csv
import pyarrow.json

Row = dict[str, object]
PLANTED = 1_000
SECONDS = {"load": 10, "check": 30}
_SNAPSHOT = "import sys, evalcore; evalcore.Dataset(sys.argv[1]).save()"


def make_rows(count: int, seed: int) -> Iterator[Row]:
    draw = random.Random(seed)
    english = ["".join(draw.choices(ascii_lowercase, k=draw.randint(3, 9))) for _ in range(5000)]
    chinese = [chr(0x4E00 + 4 * code) + chr(0x4E00 + draw.randrange(3000)) for code in range(5000)]
    weights = list(accumulate(1 / rank for rank in range(10, 5010)))
    for number in range(count):
        words, space, mark = (english, " ", "?") if number % 3 else (chinese, "", "？")
        drawn = draw.choices(words, cum_weights=weights, k=draw.randint(16, 24))
        yield {
            "question": space.join(drawn[:-8]) + mark,
            "expected_answer": f"{space.join(drawn[-8:-4])}, {space.join(drawn[-4:])}",
            "category": english[number % 20],
            "tags": english[number % 7],
            "quality": draw.randint(70, 100) / 100,
        }


def as_chat(row: Row) -> Row:
    said = {"system": "Be brief.", "user": row["question"], "assistant": row["expected_answer"]}
    return {"messages": [{"role": role, "content": text} for role, text in said.items()]}


def as_chat_with_tool(row: Row) -> Row:
    *asked, answer = as_chat(row)["messages"]
    call = {"id": "c1", "type": "function", "function": {"name": "find", "arguments": "{}"}}
    calling = {"role": "assistant", "content": None, "tool_calls": [call]}
    result = {"role": "tool", "tool_call_id": "c1", "content": "ok"}
    return {"messages": [*asked, calling, result, answer]}


def with_typo(row: Row, draw: random.Random) -> Row:
    question = str(row["question"])
    place = draw.randrange(len(question) - 1)
    return row | {"question": question[:place] + question[place + 1 :]}


def measure(folder: Path, *arguments: str) -> tuple[str, str]:
    """Return a Python process's output, and its wall time, CPU time and memory."""
    with tempfile.TemporaryFile("w+") as output:
        start = time.perf_counter()
        process = subprocess.Popen(
            [sys.executable, *arguments], cwd=folder, stdout=output, stderr=subprocess.DEVNULL
        )
        _, status, usage = os.wait4(process.pid, 0)
        wall, cpu = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
        if os.waitstatus_to_exitcode(status) > 1:
            sys.exit(f"Failed: {arguments}")
        output.seek(0)
        return output.read(), f"{wall:5.1f} s  {cpu:5.1f} CPU s  {usage.ru_maxrss // 1024:5} MB"


def write(rows: Iterator[Row], path: Path) -> None:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


def time_loads(folder: Path, count: int, seed: int) -> None:
    write(make_rows(count, seed), folder / "large.jsonl")
    write(map(as_chat, make_rows(count, seed)), folder / "chats.jsonl")
    write(map(as_chat_with_tool, make_rows(count, seed)), folder / "tools.jsonl")
    parts = pyarrow.json.open_json(folder / "large.jsonl")
    with pyarrow.csv.CSVWriter(folder / "large.csv", parts.schema) as writer:
        for part in parts:
            writer.write(part)
    print(f"{count:,} rows (target: {SECONDS['load']} s for a million)")
    for name in ("large.jsonl", "large.csv", "chats.jsonl", "tools.jsonl"):
        output, figures = measure(folder, "-m", "evalcore", "dataset", "stats", name, "--json")
        assert json.loads(output)["samples"] == count
        print(f"  {name:12} {(folder / name).stat().st_size // 10**6:4} MB  stats     {figures}")
        print(f"  {'':22}snapshot  {measure(folder, '-c', _SNAPSHOT, name)[1]}")


def time_check(folder: Path, count: int, seed: int) -> None:
    draw = random.Random(seed)
    rows = list(make_rows(count - 2 * PLANTED, seed))
    chosen = draw.sample(rows, 2 * PLANTED)
    rows += chosen[:PLANTED] + [with_typo(row, draw) for row in chosen[PLANTED:]]
    write((row | {"id": number} for number, row in enumerate(rows)), folder / "check.jsonl")
    command = ["-m", "evalcore", "dataset", "check", "check.jsonl", "--json"]
    output, figures = measure(folder, *command)
    found = {int(p["id"]) for p in json.loads(output)["problems"] if "duplicate" in p["kind"]}
    first = count - 2 * PLANTED
    exact, near = (len(found.intersection(range(n, n + PLANTED))) for n in (first, first + PLANTED))
    print(f"{count:,} samples checked (target: {SECONDS['check']} s for 100,000)  {figures}")
    print(f"  of {PLANTED:,} each: {exact} exact and {near} mistyped copies found")
    print(f"  flagged but not planted: {len(found) - exact - near}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000, help="0 skips the loads")
    parser.add_argument("--samples", type=int, default=100_000, help="0 skips the check")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.environ["EVALCORE_STORE"] = str(Path(folder, "store"))
        os.environ.pop("EVALCORE_DATABASE_URL", None)
        if options.rows:
            time_loads(Path(folder), options.rows, options.seed)
        if options.samples:
            time_check(Path(folder), options.samples, options.seed)


if __name__ == "__main__":
    main()
