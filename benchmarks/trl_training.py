"""Checks that TRL loads both exported formats and trains on them, on a CPU.

pip install --target /tmp/trl --no-deps trl accelerate datasets dill multiprocess xxhash psutil
PYTHONPATH=/tmp/trl python benchmarks/trl_training.py [--steps N]

The files go from `evalcore feedback export` to the trainers untouched.
"""

import argparse
import json
import math
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import datasets
import trl

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
THINGS = ["kettle", "lamp", "desk", "sofa", "rug", "mirror", "水壶", "台灯", "书桌", "沙发"]


def export(folder: Path) -> None:
    def feedback(*arguments: str) -> None:
        command = [sys.executable, "-m", "evalcore", "feedback", *arguments]
        subprocess.run(command, cwd=folder, check=True)

    rows = []
    for thing in THINGS:
        wording = ["Can I return the {}?", "No.", "Yes, within 30 days."]
        if not thing.isascii():
            wording = ["{}能退吗？", "不能。", "30天内可以退。"]
        question, answer, better = wording
        asked = {"question": question.format(thing), "answer": answer, "system": "Be brief."}
        rows.append(asked | {"type": "correction", "corrected_answer": better})
        praised = {"question": f"Is the {thing} in stock?", "answer": "Yes, it is."}
        rows.append(praised | {"type": "positive", "rating": 5, "context": "All is in stock."})
    (folder / "feedback.json").write_text(json.dumps(rows))
    feedback("import", "feedback.json")
    feedback("approve", "--all")
    for name in ("sft", "dpo"):
        feedback("export", "--format", name, "--out", name, "--no-prefect")


def train(folder: Path, name: str, steps: int) -> None:
    trainer_class, config_class = {
        "sft": (trl.SFTTrainer, trl.SFTConfig),
        "dpo": (trl.DPOTrainer, trl.DPOConfig),
    }[name]
    sides = {side: str(folder / name / f"{side}.jsonl") for side in ("train", "validation")}
    data = datasets.load_dataset("json", data_files=sides, cache_dir=str(folder / "cache"))
    config = config_class(
        output_dir=str(folder / "model"),
        max_steps=steps,
        per_device_train_batch_size=2,
        learning_rate=5e-5 if name == "sft" else 5e-6,
        use_cpu=True,
        bf16=False,
        gradient_checkpointing=False,
        save_strategy="no",
        report_to=[],
        disable_tqdm=True,
    )
    trainer = trainer_class(
        MODEL, args=config, train_dataset=data["train"], eval_dataset=data["validation"]
    )
    before = trainer.evaluate()["eval_loss"]
    trainer.train()
    after = trainer.evaluate()["eval_loss"]
    print(f"{name}: {trainer.state.global_step} steps, validation loss {before:.3f} to {after:.3f}")
    if not (math.isfinite(after) and after < before):
        sys.exit(f"Training on {name} did not lower the validation loss.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=4)
    steps = parser.parse_args().steps
    print(f"TRL {trl.__version__}, {MODEL}")
    with TemporaryDirectory() as scratch:
        export(Path(scratch))
        for name in ("sft", "dpo"):
            train(Path(scratch), name, steps)


if __name__ == "__main__":
    main()
