"""`clothsim bench gemm`."""

from __future__ import annotations

import argparse
import contextlib
import re
import sys
from collections.abc import Generator
from pathlib import Path
from typing import TYPE_CHECKING

from clothsim.cli.bench.lists import add_list, chosen, integers
from clothsim.cli.bench.outputs import checked_outputs
from clothsim.cli.bench.running import Announce, run_benchmark
from clothsim.errors import ClothsimError

if TYPE_CHECKING:
    from clothsim.bench.gemm.rows import GemmRow
    from clothsim.bench.gemm.verification import Fault

SUMMARY = "matrix products beside the vendor's library"
_MOST_DUMPS = 10  # One mistake can fail every row of a sweep.


def add_arguments(parser: argparse.ArgumentParser) -> list[argparse.Action]:
    group = parser.add_argument_group("gemm")
    lists = {
        "--providers": "of tuned, tile, taichi (default: all); vendor always runs",
        "--types": "of float32 (default), float64, float16, uint8, uint16; or all",
        "--layouts": "of nn (default), nt, tn, tt; or all. n is column-major",
        "--tile-m": "rows of a tile (default: 32,64)",
        "--tile-n": "columns of a tile (default: 32,64)",
        "--tile-k": "depth of a tile (default: 16,64)",
        "--block": "threads a block, on CUDA (default: 128)",
    }
    return [
        *(add_list(group, flag, "A,B", description) for flag, description in lists.items()),
        group.add_argument(
            "--full", action="store_true", help="all 144 tiles; each takes a core 30 s to compile"
        ),
        group.add_argument(
            "--size-sweep",
            action="store_true",
            help="sizes 512 to 8192 (2048 on the CPU), with a 64-wide and a 128-wide tile",
        ),
    ]


def run(arguments: argparse.Namespace) -> int:
    from clothsim.bench.gemm import runner
    from clothsim.bench.gemm.plan import Request, plan
    from clothsim.bench.gemm.rows import with_ratios

    outputs = checked_outputs(arguments)
    request = Request(
        providers=chosen(arguments.providers),
        backends=chosen(arguments.backend),
        devices=chosen(arguments.device),
        sizes=[_size(word) for word in arguments.sizes],
        types=arguments.types,
        layouts=arguments.layouts,
        tile_lists=(
            integers("--tile-m", arguments.tile_m),
            integers("--tile-n", arguments.tile_n),
            integers("--tile-k", arguments.tile_k),
            integers("--block", arguments.block),
        ),
        full=arguments.full,
        size_sweep=arguments.size_sweep,
    )
    cases = plan(request)
    folder = next((path.parent for path in outputs.values()), Path())

    def produce(announce: Announce) -> Generator[GemmRow, None, None]:
        faults = 0
        with contextlib.closing(runner.run_cases(cases, announce)) as results:
            for case, (row, fault) in zip(cases, results, strict=True):
                yield row
                if fault and (faults := faults + 1) <= _MOST_DUMPS:
                    print(f"{case}: {fault.reason}\n{fault.excerpt}", file=sys.stderr)
                    print(_dump(fault, folder), file=sys.stderr)

    return run_benchmark("gemm", outputs, produce, with_ratios)


def _size(word: str) -> tuple[int, int, int]:
    if re.fullmatch(r"\d{1,12}([x×]\d{1,12}[x×]\d{1,12})?", word):
        m, n, k = (3 * [int(side) for side in re.split("[x×]", word)])[:3]
        return m, n, k
    raise ClothsimError(f"--sizes: '{word}' is not a size such as 1024 or 300x200x100 (MxNxK)")


def _dump(fault: Fault, folder: Path) -> str:
    from clothsim.bench.gemm.dump import dump_output

    try:
        return f"the output is in {dump_output(fault.output, folder)}"
    except OSError as error:
        return f"could not save the output in {folder.absolute()}: {error.strerror or error}"
