"""Input past a limit is refused, in a process that has too little memory to take it in."""

import os
import subprocess
import sys
import zipfile

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

MB = 1_000_000
UNDER_A_CAP = """
import resource, sys
resource.setrlimit(resource.RLIMIT_DATA, (10**9, 10**9))
import evalcore
for name in sys.argv[1:]:
    try:
        print(len(evalcore.Dataset(name).samples()), "samples")
    except evalcore.InputError as error:
        print(error)
"""


def hollow(size):
    def write(path):
        path.write_text("input\n")
        os.truncate(path, size)

    return write


def text(*parts):
    """Each part is a text, or a text and how often it repeats."""
    pairs = [part if isinstance(part, tuple) else (part, 1) for part in parts]
    return lambda path: path.write_text("".join(part * count for part, count in pairs))


def far_cell(path):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD5000"] = "input"
    book.save(path)


def zip_bomb(path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", b" " * 30 * MB)


def keys(distinct, rows):
    return lambda path: path.write_text("".join(f'{{"{n % distinct}":1}}\n' for n in range(rows)))


ALIASES = "".join(f"- &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(12))
ROW = '{"input": "q", "more": '
CASES = {
    "file.csv": (hollow(21_000 * MB), "larger than the limit of 20,000 MB"),
    "file.json": (hollow(201 * MB), "200 MB. Save it as JSON Lines"),
    "file.yaml": (hollow(51 * MB), "larger than the limit of 50 MB"),
    "line.csv": (hollow(3_000 * MB), "line 2: the row is larger than the limit of 20 MB"),
    "quote.csv": (text('input\n"', ("x\n", 13 * MB)), "or a quote is never closed"),
    "cell.csv": (text("input\n", ("x", 10 * MB + 1)), "line 2: a cell is larger than the limit"),
    "fits.csv": (text("input\n", ("x", 10 * MB)), "1 samples"),
    "cell.parquet": (
        lambda path: pq.write_table(pa.table({"input": ["x" * 11 * MB]}), path),
        "row 1: a cell is larger than the limit of 10 MB",
    ),
    "wide.csv": (text("input", (",", MB)), "more than 1,000 columns"),
    "wide.jsonl": (keys(2000, 2000), "more than 1,000 columns"),
    "sparse.jsonl": (keys(900, 50_000), "900 different columns"),
    "values.jsonl": (text(ROW, "[", ("[],", MB), "1]}"), "more than 1,000,000 values"),
    "values.json": (text("[", ("{},", 11 * MB), "{}]"), "more than 20,000,000 values"),
    "deep.jsonl": (text(ROW, ("[", 66), ("]", 66), "}"), "line 1: values are nested more than 64"),
    "fits.jsonl": (text(ROW, ("[", 64), ("]", 64), "}"), "1 samples"),
    "deep.json": (text(("[", MB)), "nested more than 64 levels"),
    "deep.yaml": (text(("- ", 100), "x"), "nested more than 64 levels"),
    "aliases.yaml": (text("- &a0 x\n", ALIASES), "aliases repeat more than 50 MB"),
    "far.xlsx": (far_cell, "Look for a stray cell"),
    "bomb.xlsx": (zip_bomb, "unpacks to 30 MB"),
}


@pytest.fixture(scope="module")
def outcomes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("limits")
    for name, (write, _) in CASES.items():
        write(folder / name)
    # Arrow's own allocator reserves a gigabyte ahead, which would count against the cap.
    environment = os.environ | {"ARROW_DEFAULT_MEMORY_POOL": "system", "OMP_NUM_THREADS": "2"}
    command = [sys.executable, "-c", UNDER_A_CAP, *CASES]
    printed = subprocess.check_output(command, cwd=folder, env=environment, text=True, timeout=200)
    for name in CASES:
        (folder / name).unlink()
    return dict(zip(CASES, printed.splitlines(), strict=True))


@pytest.mark.skipif(sys.platform != "linux", reason="other systems do not enforce the cap")
def test_every_limit(outcomes):
    assert {name: said for name, said in outcomes.items() if CASES[name][1] not in said} == {}
