import re

import pytest

from evalcore.errors import InputError
from evalcore.settings.experiment import load_experiment
from tests.support.experiments import HIGHER, TONE


def test_factors_make_every_combination_with_one_merged_config(tmp_path):
    (tmp_path / "grid.yaml").write_text("""
config: {model: m, params: {seed: 1}}
factors:
  style: {plain: {prompt: A}, warm: {prompt: B, params: {top_p: 0.9}}, formal: {prompt: C}}
  temperature: [0.2, 0.7, 1.0]
  max_tokens: [256, 1024]
control: {temperature: 0.7}
metrics: {y: {better: higher}}
""")
    design = load_experiment("grid.yaml")
    assert (design.name, design.min_sample_size, design.significance) == ("grid", 100, 0.05)
    assert len({cell.name for cell in design.cells}) == 18
    assert design.control_variant.name == "style=plain,temperature=0.7,max_tokens=256"
    assert design.cells[7].config == {
        "model": "m",
        "params": {"seed": 1, "top_p": 0.9},
        "prompt": "B",
        "temperature": 0.2,
        "max_tokens": 1024,
    }


def test_variants_may_have_names_that_yaml_could_take_for_values(tmp_path):
    (tmp_path / "x.yaml").write_text(
        "control: off\nvariants: {on: , off: , 2: }\nmetrics: {y: {better: higher}}"
    )
    design = load_experiment("x.yaml")
    assert [cell.name for cell in design.cells] == ["on", "off", "2"]
    assert design.control_variant.name == "off"


FACTORIAL = {"variants": {}, "control": None}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"control": "plane"}, "Did you mean 'plain'?"),
        ({"variants": ["plain"]}, "at least two variants"),
        ({"variants": ["plain", "Plain"]}, "two variants are named"),
        ({"variants": {"plain": {"weight": 0}, "b": {}, "c": {}}}, "the control needs a weight"),
        ({"variants": {"plain": {"weight": -1}, "b": {}}}, "weight"),
        ({"factors": {"t": [1, 2]}}, "either `variants` or `factors`"),
        (FACTORIAL | {"factors": {"t": [1, 2], "u": {"x": {"t": 3}, "y": {}}}}, "both set `t`"),
        (FACTORIAL | {"factors": {f"f{n}": [0, 1] for n in range(40)}}, "the limit is 256"),
        ({"metrics": {"y": {}}}, "better"),
        ({"metrics": {"y": HIGHER | {"guardrial": True}}}, "Did you mean 'guardrail'?"),
        ({"metrics": {"y": HIGHER | {"tolerance": "5%"}}}, "needs `guardrail: true`"),
        ({"metrics": {"y": HIGHER | {"event": "user"}}}, "a column of numbers"),
        ({"metrics": {"user": HIGHER}}, "names that differ"),
        ({"significance": 0.95}, "significance"),
    ],
)
def test_a_faulty_design_is_refused(change, message):
    with pytest.raises(InputError, match=re.escape(message)):
        load_experiment(TONE | change)
