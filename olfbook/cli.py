"""The ``olfbook`` command. Each subcommand imports what it needs, so the others start quickly."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

_SHOWN = 200  # problems printed; the output file has them all


def _build(options: argparse.Namespace) -> int:
    from olfbook.publishing.site import build

    print(f"The book is at {build(options.folder, solutions=options.solutions).resolve()}")
    return 0


def _pdf(options: argparse.Namespace) -> int:
    from olfbook.publishing.pdf import print_book

    print(f"The book is at {print_book(options.site, options.output).resolve()}")
    return 0


def _course(options: argparse.Namespace) -> int:
    from olfbook.publishing.course import write_course

    written, kept = write_course(options.folder)
    print(f"Wrote {len(written)} files in {options.folder}.")
    for path in kept:
        print(f"Kept {path}, which differs from the book's. For a fresh copy, move it away.")
    return 0


def _score(options: argparse.Namespace) -> int:
    from olfbook import Staircase, sheets

    columns = {
        role: header or None for role, _, header in (c.partition("=") for c in options.column)
    }
    start = options.start[0] if len(options.start) == 1 else tuple(options.start)
    staircase = Staircase(
        start,
        options.search_step,
        options.reversals,
        options.averaged,
        stop_at_floor=options.stop_at_floor,
    )
    table = sheets.score(
        options.source,
        options.output,
        columns,
        staircase,
        sheet=options.sheet,
        encoding=options.encoding,
    )
    problems = table.problem[table.problem != ""]
    faulty = int((~problems.str.startswith(sheets.NOTE)).sum())
    for row, problem in problems.head(_SHOWN).items():
        print(f"row {row}: {problem}", file=sys.stderr)
    if len(problems) > _SHOWN:
        print(f"and {len(problems) - _SHOWN:,} more rows: see the column problem.", file=sys.stderr)
    counts = table.diagnosis.value_counts()
    tally = {name: counts.get(name, 0) for name in ("anosmia", "hyposmia", "normosmia")}
    tally |= {"with a subtest missing": len(table) - counts.sum() - faulty, "with faults": faulty}
    summary = ", ".join(f"{count:,} {name}" for name, count in tally.items() if count)
    print(f"Wrote {len(table):,} rows to {options.output}: {summary}.\n{sheets.P_CHANCE}")
    return int(faulty > 0)


def _pens(text: str) -> list[int]:
    return [int(pen) for pen in text.split(",")]


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="olfbook", description="Measuring the sense of smell.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    score = commands.add_parser(
        "score",
        help="check a sheet of T, D and I scores, and add the TDI and diagnosis",
        epilog="The exit status is 0 if all is well, 1 if some rows have faults (the others are "
        "scored), and 2 if nothing could be written.",
    )
    score.add_argument(
        "source", type=Path, metavar="SHEET", help="CSV, tab-separated text or .xlsx"
    )
    score.add_argument(
        "-o", "--output", type=Path, required=True, metavar="OUT", help=".csv or .xlsx"
    )
    score.add_argument(
        "--column",
        action="append",
        default=[],
        metavar="ROLE=HEADER",
        help="name the column for id, visit, T, D, I or TDI; ROLE= if there is none",
    )
    score.add_argument(
        "--sheet", metavar="NAME", help="the workbook's sheet, if several hold scores"
    )
    score.add_argument("--encoding", help="if not UTF-8, UTF-16 or Western Windows, such as cp1250")
    rules = score.add_argument_group("the clinic's staircase")
    rules.add_argument(
        "--start", type=_pens, default=[16], metavar="PEN", help="16; or 15,16 for either"
    )
    rules.add_argument("--search-step", type=int, default=2, metavar="PENS", help="2")
    rules.add_argument("--reversals", type=int, default=7, metavar="N", help="7")
    rules.add_argument("--averaged", type=int, default=4, metavar="N", help="the last 4 reversals")
    rules.add_argument("--stop-at-floor", action="store_true", help="a miss at pen 1 ends the test")
    score.set_defaults(run=_score)

    build = commands.add_parser("build", help="run every chapter and write the website")
    build.add_argument("folder", type=Path, metavar="DIR")
    build.add_argument(
        "--no-solutions", dest="solutions", action="store_false", help="leave them out"
    )
    build.set_defaults(run=_build)

    pdf = commands.add_parser("pdf", help="print a built website as one PDF; needs Chromium")
    pdf.add_argument("site", type=Path, metavar="DIR")
    pdf.add_argument("-o", "--output", type=Path, required=True, metavar="OUT")
    pdf.set_defaults(run=_pdf)

    course = commands.add_parser("course", help="write student and instructor notebooks")
    course.add_argument("folder", type=Path, metavar="DIR")
    course.set_defaults(run=_course)
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a subcommand. The exit status is 2 if it could not do its job."""
    options = _parser().parse_args(arguments)
    try:
        return options.run(options)
    except (ValueError, OSError, RuntimeError) as problem:
        print(f"olfbook: {problem}", file=sys.stderr)
        return 2
