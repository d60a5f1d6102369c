"""Compiles the stages of each source file into a loop apiece, and the kernel that calls them."""

import os
from collections.abc import Hashable, Iterable
from concurrent.futures import ThreadPoolExecutor, as_completed
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import warp as wp

from clothsim.backends.hardware import compiler_threads
from clothsim.backends.progress import with_progress
from clothsim.backends.protocol import FIELDS
from clothsim.backends.warp.cpu.printer import name_of, source_of
from clothsim.physics.stages import dialect
from clothsim.physics.stages.language import MARKED, Stage
from clothsim.physics.stages.language.checker import check

# The code is vectors already; the compiler's own attempts would only bring back gathers.
_FLAGS = "-march=native -fno-vectorize -fno-slp-vectorize -Wno-parentheses-equality"
_FLAGS += " -fpch-instantiate-templates"  # once for Warp's headers, and not for each file of ours
_MOST_COMPILERS = 6
_LOOP = """
static void loop_{name}(const void* directory, int first, int end) {{
    Data data;  // A copy, which the compiler knows that no store can change.
    __builtin_memcpy(&data, directory, sizeof(data));
    {wide}for (; first + WIDEST <= end; first += WIDEST)
    {wide}    wide::{call}(wide::Run{{first, {ahead}}}, data);
    for (; first < end; ++first) single::{call}(single::Run{{first, 0}}, *(const Data*)directory);
}}
"""


def compile_loops(stages: Iterable[Stage], in_quads: frozenset[str]) -> None:
    """Compile these stages and `frame_kernel`, or load them from the cache, on several threads."""
    units = dict.fromkeys(_unit(_place_of(stage), in_quads) for stage in stages)
    # The longest go first, so that the threads end together.
    wanted = [unit.kernel for unit in sorted(units, key=lambda unit: -unit.length)]
    jobs = [
        _compilers(os.getpid()).submit(wp.load_module, kernel.module, "cpu")
        for kernel in (*wanted, frame_kernel())
    ]
    finished = as_completed(jobs)
    try:
        for _ in with_progress(jobs):
            next(finished).result()
    finally:
        for job in jobs:
            job.cancel()


def loop_address(stage: Stage, in_quads: frozenset[str]) -> int:
    """Of a C function that takes a directory of the tables, a first item and an end."""
    check(stage)
    return _addresses(_unit(_place_of(stage), in_quads))[stage]


class _Unit(NamedTuple):
    """Stages that compile together, and the kernel that gives their loops' addresses."""

    stages: tuple[Stage, ...]
    kernel: Any
    length: int  # of the source


@cache
def _compilers(process: int) -> ThreadPoolExecutor:
    """They last, since each starts by spending two seconds on Warp's headers."""
    return ThreadPoolExecutor(min(compiler_threads(), _MOST_COMPILERS), "clothsim-compiler")


def _place_of(stage: Stage) -> Hashable:
    """A file's stages compile together, unless they differ in an option of the compilation."""
    marking = MARKED[stage]
    return stage.__module__, marking.fuses, marking.inlines, marking.apart and stage


@cache
def _addresses(unit: _Unit) -> dict[Stage, int]:
    found = wp.zeros(len(unit.stages), dtype=wp.int64, device="cpu")
    wp.launch(unit.kernel, 1, [found], device="cpu")
    return dict(zip(unit.stages, found.numpy().tolist(), strict=True))


@cache
def _unit(place: Hashable, in_quads: frozenset[str]) -> _Unit:
    stages = [each for each in MARKED if _place_of(each) == place]
    module, fuses = stages[0].__module__, MARKED[stages[0]].fuses
    source = _source(stages, in_quads, fuses)
    exports = "".join(
        f"addresses.data[{number}] = (long long)stages::loop_{stage.__name__};"
        for number, stage in enumerate(stages)
    )

    @wp.func_native(exports)
    def export(addresses: wp.array[wp.int64]): ...

    def export_loops(addresses: wp.array[wp.int64]):
        export(addresses)

    kernel = _kernel(export_loops, module.rpartition(".")[2], source, fuse_fp=fuses)
    return _Unit(tuple(stages), kernel, len(source))


def _source(stages: list[Stage], in_quads: frozenset[str], fuses: bool) -> str:
    printed = source_of(stages)
    kinds = {dialect.Table: "Table", dialect.IndexTable: "IndexTable", dialect.Index: "int"}
    # How other tables lie must not show in the source, or it would be compiled again for each way.
    used = {name for name in in_quads if f"data_.{name}" in printed}
    fields = "".join(
        f"alignas(16) {'QuadTable' if name in used else kinds[kind]} {name};\n"
        for name, kind in FIELDS.items()
    )
    source = f"#pragma clang fp contract({'fast' if fuses else 'on'})\n"
    # What keeps a stage from fusing, a list in no order, also leaves no runs to look for.
    source += f"#define EXPECTS_RUNS {int(fuses)}\n"
    source += f"#define EXPECTS_EIGHTS {int('data_.box_pairs' in printed)}\n"
    source += f"{_header('tables.h')}struct Data {{\n{fields}}};\n"
    body = _header("lanes.h") + _header("quads.h") + printed
    # Inlining takes most of the compiler's time, and a few items left over do not repay it.
    wide = "INLINE" if MARKED[stages[0]].inlines else "static inline"
    diverges = any(MARKED[stage].diverges for stage in stages)
    single = "static inline" if diverges else "__attribute__((minsize)) static"
    for name, lanes, manner in (("wide", "WIDEST", wide), ("single", "1", single)):
        source += f"namespace {name} {{\n#define LANES {lanes}\n#define PRINTED {manner}\n{body}\n"
        source += "#undef LANES\n#undef PRINTED\n}\n"
    for stage in stages:
        ahead, off = int(MARKED[stage].prefetches), "// " * MARKED[stage].diverges
        source += _LOOP.format(name=stage.__name__, call=name_of(stage), ahead=ahead, wide=off)
    return source


@cache
def frame_kernel() -> Any:
    """Takes the arguments of `run_frame`, pointers as integers; launched with one thread."""

    @wp.func_native(
        "stages::run_frame((stages::Launch*)launches, total, *(stages::Team*)team, thread, threads,"
        " (void (*)())give_way);"
    )
    def run(
        launches: wp.int64,
        total: int,
        team: wp.int64,
        thread: int,
        threads: int,
        give_way: wp.int64,
    ): ...

    def run_frame(
        launches: wp.int64,
        total: int,
        team: wp.int64,
        thread: int,
        threads: int,
        give_way: wp.int64,
    ):
        run(launches, total, team, thread, threads, give_way)

    return _kernel(run_frame, "frame", _header("frame.h"))


def _header(name: str) -> str:
    return Path(__file__).with_name(name).read_text("utf-8")


def _kernel(function: Any, name: str, source: str, **options: Any) -> Any:
    preamble = f"namespace stages {{\n{source}\n}}\n"
    options |= {
        "enable_backward": False,
        "cpu_compiler_flags": _FLAGS,
        "extra_build_options": wp.ModuleBuildOptions(extra_cpu_preamble=preamble),
    }
    return wp.kernel(function, name=name, module="unique", module_options=options)
