"""`clothsim bench`: runs a benchmark and checks the results that it timed, or compares two runs.

Each benchmark is a module here with `SUMMARY`, `add_arguments(parser)` and `run(arguments)`.
"""

import argparse

from clothsim.cli.bench import cloth, compare, gemm, scenes
from clothsim.cli.bench.lists import add_list
from clothsim.errors import ClothsimError

_MODULES = {"cloth": cloth, "scenes": scenes, "gemm": gemm, "compare": compare}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "benchmark",
        nargs="?",
        default="cloth",
        type=str.lower,
        choices=list(_MODULES),
        help="; ".join(f"{name}: {module.SUMMARY}" for name, module in _MODULES.items()),
    )
    running = [
        add_list(
            parser,
            "--backend",
            "A,B",
            "only these backends (default: warp, taichi, numpy; for cloth --peers, all; for "
            "scenes, the fastest)",
        ),
        add_list(
            parser,
            "--device",
            "A,B",
            "only these devices (default: all that work here; for gemm, CUDA or else the CPU; "
            "for scenes, the fastest)",
        ),
        add_list(
            parser,
            "--sizes",
            "N,M",
            "cloth: vertices along the sheet's side (default: 32,64,128, and on to 2048 on a "
            "GPU); scenes: N for N² vertices (default: 32 to 64, and 128 on a GPU); "
            "gemm: each N or MxNxK (default: 1024)",
        ),
        parser.add_argument(
            "--peers",
            action="store_true",
            help="also time the integrators that ship with warp-lang (cloth), or Newton, "
            "MuJoCo and Blender (scenes), and show the ratio to each",
        ),
        parser.add_argument("--json", metavar="FILE", help="save the results and the machine"),
        parser.add_argument("--csv", metavar="FILE", help="save the results as a table"),
    ]
    parser.add_argument("--html", metavar="FILE", help="save a page with tables and charts")
    parser.add_argument("--plot", metavar="FILE", help="save the charts as .png, .svg or .pdf")
    taken = {
        name: [*module.add_arguments(parser), *running * (module is not compare)]
        for name, module in _MODULES.items()
    }
    parser.set_defaults(taken=taken)


def run(arguments: argparse.Namespace) -> int:
    _refuse_foreign_arguments(arguments)
    return int(_MODULES[arguments.benchmark].run(arguments))


def _refuse_foreign_arguments(arguments: argparse.Namespace) -> None:
    chosen = arguments.benchmark
    for owner, actions in arguments.taken.items():
        for action in actions:
            if (value := getattr(arguments, action.dest)) and action not in arguments.taken[chosen]:
                word = action.option_strings[0] if action.option_strings else f"'{value[0]}'"
                raise ClothsimError(f"`bench {chosen}` does not take {word}; `bench {owner}` does")
