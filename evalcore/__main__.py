"""Lets `python -m evalcore` stand for the command."""

from evalcore.cli.main import main

main(prog_name="evalcore")
