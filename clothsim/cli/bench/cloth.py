"""`clothsim bench cloth`."""

from __future__ import annotations

import argparse
import itertools
from collections.abc import Generator
from typing import TYPE_CHECKING

from clothsim.cli.bench.lists import chosen, integers
from clothsim.cli.bench.outputs import checked_outputs
from clothsim.cli.bench.running import Announce, run_benchmark

if TYPE_CHECKING:
    from clothsim.bench.cloth.plan import Provider
    from clothsim.bench.cloth.rows import ClothRow

SUMMARY = "a falling mass-spring sheet, 16 substeps a frame (default)"


def add_arguments(parser: argparse.ArgumentParser) -> list[argparse.Action]:
    return []


def run(arguments: argparse.Namespace) -> int:
    from clothsim.backends.registry import BACKENDS
    from clothsim.bench.cloth import runner
    from clothsim.bench.cloth.plan import plan
    from clothsim.bench.cloth.rows import with_speedups
    from clothsim.bench.survey import survey
    from clothsim.model.editing import with_resolution
    from clothsim.model.scene_files.loading import load_scene

    outputs = checked_outputs(arguments)
    sizes = integers("--sizes", arguments.sizes)
    for size in sizes:
        with_resolution(load_scene("benchmark"), size)
    # Loading and timing the optional backends would add half again to the plain command.
    usual = [name for name, info in BACKENDS.items() if arguments.peers or not info.optional]
    found = survey(chosen(arguments.backend), chosen(arguments.device), usual)
    providers = plan(found, sizes, arguments.peers)

    def produce(announce: Announce) -> Generator[ClothRow, None, None]:
        steps = sum(len(provider.sizes) for provider in providers if not provider.skip_reason)
        counter = itertools.count(1)

        def starting(provider: Provider, size: int) -> None:
            label = f"{provider.name} {provider.backend} {provider.device} {size}x{size}"
            announce(label, next(counter), steps)

        return runner.run_providers(providers, starting)

    return run_benchmark("cloth", outputs, produce, with_speedups)
