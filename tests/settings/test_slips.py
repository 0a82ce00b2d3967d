import pytest

from evalcore import InputError
from evalcore.settings.suite import load_suite

SUITE = "name: a\ndataset:\n  path: 客服数据.csv\ntarget: recorded\nscorers:\n  - f1\n"


def loaded(tmp_path, text, encoding="utf-8"):
    (tmp_path / "a.yaml").write_bytes(text.encode(encoding))
    return load_suite(tmp_path / "a.yaml")


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (SUITE.replace(" ", "\xa0"), "utf-8"),
        (SUITE.replace("  ", "\u3000"), "utf-8-sig"),
        (SUITE.replace("\n", "\r\n"), "gbk"),
    ],
)
def test_a_pasted_suite_reads_like_the_clean_one(tmp_path, text, encoding):
    assert loaded(tmp_path, text, encoding) == loaded(tmp_path, SUITE)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"```yaml\n{SUITE}```\n", "line 1: not valid YAML: remove the Markdown code fence"),
        (SUITE.replace("  ", "\t"), "line 3: not valid YAML: indent with spaces"),
        (SUITE.replace("target: ", "target："), "plain colon and a space"),
        (SUITE.replace("name: a", "name:"), "line 1: name: has no value"),
    ],
)
def test_a_slip_is_named(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        loaded(tmp_path, text)
