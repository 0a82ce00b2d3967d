import pytest

from evalcore.errors import InputError
from evalcore.settings.suite import load_suite


def suite_with(tmp_path, lines):
    path = tmp_path / "suite.yaml"
    path.write_text(f"dataset: d.csv\ntarget: recorded\nscorers:\n{lines}\n")
    return load_suite(path)


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("- f1\n- acuracy", "line 5.*Did you mean 'accuracy'"),
        ("- name: regex\n  patern: a", "line 5.*Did you mean 'pattern'"),
        ("- {name: f1, pattern: a}", "line 4.*unknown key 'pattern'"),
        ("- name: regex\n  pattern: (", "line 5.*not a valid regular expression"),
        ("- {name: regex, pattern: '((a{999}){999}){999}'}", "line 4.*repeats"),
        ("- name: safety\n  policy:\n    mine: [ok, /(/]", "line 6.*not a valid regular"),
        ("- {name: f1, threshold: 70}", "line 4.*less than or equal to 1"),
        ("- {name: accuracy, anchors: {7: best}}", "line 4.*less than or equal to 5"),
        ("- {weight: 2}", "line 4.*`name`"),
        ("- {name: overall, kind: f1}", "line 4.*kept for"),
        ("- f1\n- f1", "line 3.*two scorers are named 'f1'"),
        ("- f1\njudge: gpt", "line 5.*write `local`"),
    ],
)
def test_a_mistake_is_refused_with_its_line(tmp_path, lines, message):
    with pytest.raises(InputError, match=rf"suite\.yaml, {message}"):
        suite_with(tmp_path, lines)


def test_options_survive_being_stored_with_a_run(tmp_path):
    suite = suite_with(
        tmp_path,
        "- {name: no_links, kind: regex, pattern: http, absent: true}\n"
        "- {name: polite, criterion: Is it polite, anchors: {5: Warm}}\n"
        "- {name: json_schema, schema: {type: object}}\n"
        "- {name: tone, python: tone.py:judge}",
    )
    assert [scorer.kind for scorer in suite.scorers] == ["regex", "rubric", "json_schema", "python"]
    assert load_suite(suite.model_dump(mode="json")).scorers == suite.scorers
