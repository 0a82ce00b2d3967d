import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

PAGE = Path(__file__).parents[3] / "docs" / "ci.md"
WORKFLOW = re.search(r"```yaml\n(.*?)```", PAGE.read_text(), re.DOTALL)[1]


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not on PATH")
def test_actionlint_accepts_the_workflow():
    checked = subprocess.run(["actionlint", "-"], input=WORKFLOW, text=True, capture_output=True)
    assert checked.returncode == 0, checked.stdout


def test_the_gate_step_leaves_what_the_later_steps_read(evalcore, monkeypatch):
    evalcore("init")
    evalcore("run", "suites/recorded.yaml")
    evalcore("baseline", "export", "recorded", "baselines/recorded.parquet")
    shutil.rmtree(".evalcore")
    monkeypatch.setenv("CI", "true")
    steps = yaml.safe_load(WORKFLOW)["jobs"]["gate"]["steps"]
    [command] = [step["run"] for step in steps if step.get("name") == "Gate"]
    assert evalcore(*shlex.split(command)[1:]).status == 0
    assert "90 samples paired" in Path("out/summary.md").read_text()
    assert len(list(Path().glob(".evalcore/runs/*/report.html"))) == 1
