"""The manual, followed to the letter.

Each page starts in a fresh example project, and its blocks are taken in order:
- `yaml` whose first line is a comment with a path is loaded and written to that file;
- `sh` is run, line by line, with `cat > FILE <<'END'` to write a file. A line whose comment says
  `status 1` must end so. Servers and paid or slow commands belong in `console`;
- `console` is not run, but each evalcore command in it must exist and take its options;
- `python` is run, unless it needs a service, which the mark `python title="..."` says.
"""

import os
import re
import shlex
import subprocess
from pathlib import Path

import click
import pytest
from markdown_it import MarkdownIt

import evalcore
from evalcore.api.example import write_example
from evalcore.cli.main import main
from evalcore.settings.experiment import Experiment
from evalcore.settings.loading import load_settings
from evalcore.settings.monitor import Monitor
from evalcore.settings.project import ProjectSettings
from evalcore.settings.suite import Suite
from tests.support.command import run_evalcore

ROOT = Path(__file__).resolve().parents[1]
PAGES = sorted([*ROOT.glob("README*.md"), *ROOT.glob("docs/*.md")])
KINDS = {"suites": Suite, "monitors": Monitor, "experiments": Experiment}
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def tokens_of(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def run_block(block, monkeypatch):
    lines = iter(block.replace("\\\n", " ").splitlines())
    for line in lines:
        if written := re.fullmatch(r"cat > (\S+) <<'END'", line):
            text = "".join(f"{row}\n" for row in iter(lines.__next__, "END"))
            Path(written[1]).write_text(text, encoding="utf-8")
        elif words := shlex.split(line.removeprefix("$ "), True):
            run_line(words, monkeypatch, (1,) if re.search("#.*status 1", line) else (0, 1))


def check_spelling(arguments):
    command, context = main, click.Context(main)
    for argument in arguments:
        if argument.startswith("--"):
            options = {name for each in command.get_params(context) for name in each.opts}
            options |= {name for each in command.params for name in each.secondary_opts}
            assert argument.partition("=")[0] in options, arguments
        elif isinstance(command, click.Group) and re.fullmatch("[a-z-]+", argument):
            below = command.get_command(context, argument)
            assert below or command.invoke_without_command, arguments
            command = below or command


def run_line(words, monkeypatch, statuses):
    if words[0] == "cd":
        os.chdir(words[1])
        return
    with monkeypatch.context() as patch:
        while "=" in words[0]:
            patch.setenv(*words.pop(0).split("=", 1))
        if words[0] != "evalcore":
            subprocess.run(words, check=True)
            return
        outcome = run_evalcore(*words[1:])
    assert outcome.status in statuses, f"{shlex.join(words)}\n{outcome.stderr}"


def write_settings(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(text, encoding="utf-8")
    if path.name == "evalcore.yaml":
        load_settings(ProjectSettings, path)
    elif path.parent.name in KINDS:
        load_settings(KINDS[path.parent.name], path, name=path.stem)


@each_page
def test_examples_work(page, tmp_path, monkeypatch):
    write_example(tmp_path / "project")
    monkeypatch.chdir(tmp_path / "project")
    names = {"evalcore": evalcore}
    for block in (token for token in tokens_of(page) if token.type == "fence"):
        named = re.match(r"# ([\w/-]+\.\w+)\n", block.content)
        if block.info == "sh":
            run_block(block.content, monkeypatch)
        elif block.info == "console":
            for line in re.findall(r"\bevalcore ([a-z].*)", block.content.replace("\\\n", " ")):
                check_spelling(shlex.split(line, True))
        elif block.info.startswith("python"):
            code = compile(block.content, page.name, "exec")
            if named:
                Path(named[1]).write_text(block.content, encoding="utf-8")
            elif block.info == "python":
                exec(code, names)
        elif block.info == "yaml" and named:
            write_settings(Path(named[1]), block.content)


def anchors_of(page):
    tokens = tokens_of(page)
    titles = [tokens[at + 1].content for at, t in enumerate(tokens) if t.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


@each_page
def test_links_and_named_commands_exist(page):
    for token in (child for parent in tokens_of(page) for child in parent.children or ()):
        address = token.attrGet("href") or token.attrGet("src")
        if address and not address.startswith("https://"):
            file, _, anchor = address.partition("#")
            linked = page.parent / file if file else page
            assert linked.exists(), address
            assert not anchor or anchor in anchors_of(linked), address
        if token.type == "code_inline" and token.content.startswith("evalcore "):
            check_spelling(token.content.split()[1:])


def test_the_readme_lists_every_page():
    listed = set(re.findall(r"\((docs/[\w-]+\.md)\)", (ROOT / "README.md").read_text("utf-8")))
    assert listed == {f"docs/{page.name}" for page in ROOT.glob("docs/*.md")}
