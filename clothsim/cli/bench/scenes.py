"""`clothsim bench scenes`."""

from __future__ import annotations

import argparse
import itertools
from collections.abc import Generator
from contextlib import suppress
from typing import TYPE_CHECKING

from clothsim.cli.bench.lists import add_list, chosen, integers
from clothsim.cli.bench.outputs import checked_outputs
from clothsim.cli.bench.running import Announce, run_benchmark
from clothsim.errors import ClothsimError

if TYPE_CHECKING:
    from clothsim.bench.scenes.rows import SceneRow

SUMMARY = "fabric scenes by stage, with their accuracy and memory"
_SCENES = "hang, drape, woven, pile, layers, twist, shirt, walk"
_MOST_FRAMES = 10_000
_FINEST, _COARSEST = 0.002, 0.1  # m


def add_arguments(parser: argparse.ArgumentParser) -> list[argparse.Action]:
    group = parser.add_argument_group("scenes")
    return [
        add_list(group, "--scenes", "A,B", f"of {_SCENES} (default: all)"),
        group.add_argument(
            "--spacing",
            metavar="M",
            help="between a garment's vertices (default: its scene's; 0.01 for walk on a GPU)",
        ),
        group.add_argument(
            "--frames",
            metavar="N",
            help="run this many (default: each scene's own, or as many as take a minute)",
        ),
        group.add_argument(
            "--substeps",
            metavar="N",
            type=str.lower,
            help="clothsim's substeps a frame, or auto for what the fabric needs (default)",
        ),
    ]


def run(arguments: argparse.Namespace) -> int:
    from clothsim.bench.scenes.plan import Job, Request, plan, targets
    from clothsim.bench.scenes.runner import run_jobs
    from clothsim.model.scene import MAXIMUM_SUBSTEPS

    outputs = checked_outputs(arguments)
    substeps = None if arguments.substeps == "auto" else arguments.substeps
    request = Request(
        scenes=chosen(arguments.scenes),
        sizes=integers("--sizes", arguments.sizes),
        frames=_count("--frames", arguments.frames, 2, _MOST_FRAMES),
        substeps=_count("--substeps", substeps, 1, MAXIMUM_SUBSTEPS),
        with_peers=arguments.peers,
        spacing=_spacing(arguments.spacing),
    )
    request.check()
    jobs = plan(targets(chosen(arguments.backend), chosen(arguments.device)), request)

    def produce(announce: Announce) -> Generator[SceneRow, None, None]:
        steps, counter = sum(not job.skip_reason for job in jobs), itertools.count(1)

        def starting(job: Job) -> None:
            size = f" {job.size}x{job.size}" if job.size else ""
            announce(f"{job.scene}{size}: {job.provider} {job.device}", next(counter), steps)

        return run_jobs(jobs, starting)

    return run_benchmark("scenes", outputs, produce)


def _spacing(text: str | None) -> float | None:
    if text is None:
        return None
    with suppress(ValueError):
        if _FINEST <= float(text) <= _COARSEST:
            return float(text)
    raise ClothsimError(f"--spacing: '{text}' is not a length from {_FINEST} to {_COARSEST} m")


def _count(flag: str, text: str | None, least: int, most: int) -> int | None:
    if text is None:
        return None
    if not (text.isdecimal() and least <= int(text) <= most):
        raise ClothsimError(f"{flag}: '{text}' is not a whole number from {least} to {most:,}")
    return int(text)
