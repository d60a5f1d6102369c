import textwrap

import pytest
from all_stages import STAGES

from clothsim.physics.stages.dialect import Index, Table, load, store
from clothsim.physics.stages.language import MARKED, stage
from clothsim.physics.stages.language.checker import check
from clothsim.physics.stages.layout import Data


def as_argument(name, tables):
    lines = textwrap.wrap(" ".join(sorted(tables)), 86, drop_whitespace=False) or [""]
    return f"    {name}=" + "\n    ".join(f'"{line}"' for line in lines) + ","


@pytest.mark.parametrize("stage", STAGES, ids=lambda stage: stage.__name__)
def test_a_stage_shows_the_tables_that_it_reads_and_writes(stage):
    shown, used = MARKED[stage], check(stage)
    reads, writes = used.reads, used.writes
    if (set(shown.reads.split()), set(shown.writes.split())) != (reads, writes):
        place = f"{stage.__code__.co_filename}:{stage.__code__.co_firstlineno}"
        right = f"{as_argument('reads', reads)}\n{as_argument('writes', writes)}"
        pytest.fail(f"{place}: the @stage of {stage.__name__} should say\n{right}", pytrace=False)


def test_the_stages_are_found():
    assert {"advance_grid", "open_frame", "take_impulses"} <= {stage.__name__ for stage in STAGES}


def copy_row(source: Table, target: Table, item: Index) -> None:
    store(target, 0, item, load(source, 0, item))


def copy_back(source: Table, target: Table, item: Index) -> None:
    copy_row(target, source, item)


@stage(reads="grab pressures", writes="gusts springs")
def copy_twice(item: Index, data: Data) -> None:
    copy_row(data.grab, data.gusts, item)
    copy_back(data.springs, data.pressures, item)


def test_tables_are_followed_through_arguments():
    used = check(copy_twice)
    assert (used.reads, used.writes) == ({"grab", "pressures"}, {"gusts", "springs"})
