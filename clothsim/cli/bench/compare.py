"""`clothsim bench compare`."""

import argparse
import sys
from pathlib import Path

from clothsim.cli.bench.outputs import checked_outputs, save_display
from clothsim.errors import ClothsimError

SUMMARY = "what changed between two runs"


def add_arguments(parser: argparse.ArgumentParser) -> list[argparse.Action]:
    # Otherwise a flag between `compare` and the files would end the list before it began.
    parser.parse_args = parser.parse_intermixed_args  # type: ignore[method-assign]
    description = "for compare: two files that --json wrote, the earlier first"
    return [parser.add_argument("reports", nargs="*", metavar="REPORT", help=description)]


def run(arguments: argparse.Namespace) -> int:
    from clothsim.bench.comparison import compare
    from clothsim.bench.display.terminal import print_sections
    from clothsim.bench.report import load_report

    if len(arguments.reports) != 2:
        raise ClothsimError("name two reports: clothsim bench compare BEFORE.json AFTER.json")
    paths = dict(zip(("Before", "After"), map(Path, arguments.reports), strict=True))
    reports = {side: load_report(path) for side, path in paths.items()}
    outputs = checked_outputs(arguments, list(paths.values()))

    sections = compare(*reports.values())
    facts = {side: _origin(paths[side], report.facts()) for side, report in reports.items()}
    print_sections(sections)
    for flag, output in outputs.items():
        title = "Two runs compared: clothsim benchmark"
        print(save_display(flag, output, title, facts, sections), file=sys.stderr)
    return 0


def _origin(path: Path, facts: dict[str, str]) -> str:
    known = (facts[name] for name in ("Date", "GPU", "Processor") if name in facts)
    return " · ".join([path.name, *known])
