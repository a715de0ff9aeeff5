"""The ``olfbook`` command. Each subcommand imports what it needs, so the others start quickly."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path


def _build(options: argparse.Namespace) -> int:
    from olfbook.publishing.site import build

    print(f"The book is at {build(options.folder).resolve()}")
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="olfbook", description="Measuring the sense of smell.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    build = commands.add_parser("build", help="run every chapter and write the website")
    build.add_argument("folder", type=Path, metavar="DIR")
    build.set_defaults(run=_build)
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a subcommand. The exit status is 2 if it could not do its job."""
    options = _parser().parse_args(arguments)
    try:
        return options.run(options)
    except (ValueError, OSError, RuntimeError) as problem:
        print(f"olfbook: {problem}", file=sys.stderr)
        return 2
