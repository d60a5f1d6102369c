"""Every construct and word of the dialect, and every kind of launch, on every backend."""

import ast
import inspect

import conformance
import numpy as np
import pytest
from conformance import EXPECTED, places, share_places

from clothsim.backends import registry
from clothsim.backends.protocol import SIZE_NAMES, TABLE_TYPES
from clothsim.physics.plan import Launch, Plan
from clothsim.physics.stages import dialect
from clothsim.physics.stages.language import kinds
from clothsim.physics.stages.language.checker import check

WIDTH = 56
ITEMS = range(3, 48)  # two runs of the widest lanes, and some single items
RESULTS = 7
RANDOM = np.random.default_rng(0)
FLOATS = RANDOM.uniform(-2, 2, (6, WIDTH)).astype(np.float32)
INTEGERS = RANDOM.integers(0, 6, (2, WIDTH))
SETTINGS = np.array([0.25, -9.5])
FOR_TENSORS = [conformance.arithmetic, conformance.choices, conformance.blocks, places]


def by_name(stage):
    return stage.__name__


def launched(target, launch):
    """An engine that has run it. The first counter, the only gate, stands at 20."""
    given = {
        **dict.fromkeys(("springs", "current", "following"), FLOATS),
        "spring_ends": INTEGERS,
        "settings": SETTINGS[:, None],
        "counters": [[20], [0], [0]],
        "triangle_winds": np.zeros((3 * RESULTS, WIDTH)),
        "force_slots": np.zeros((1, WIDTH)),
        "crowded": np.zeros((3, 6)),
    }
    tables = {name: np.array(given.get(name, [[0]]), kind) for name, kind in TABLE_TYPES.items()}
    sizes = dict.fromkeys(SIZE_NAMES, 0) | {"vertex_count": WIDTH, "triangle_count": 7}
    engine = registry.load(target[0]).create_engine(target[1], tables, sizes)
    plan = Plan(0, WIDTH, (launch,), ())
    engine.prepare(plan)
    engine.run(plan, False)
    return engine


def assert_conforms(target, stage, items=ITEMS, **gate):
    expected = np.zeros((WIDTH, RESULTS, 3))
    floats = FLOATS.astype(float).T
    for item in items:
        (u, v), (m, n) = floats[item].reshape(2, 3), INTEGERS[:, item].tolist()
        own = {"item": item, "u": u, "v": v, "a": u[0], "b": v[0], "m": m, "n": n}
        results = EXPECTED[stage](**own, vectors=floats[:, :3], settings=SETTINGS)
        expected[item, : len(results)] = results
    engine = launched(target, Launch(stage, len(ITEMS), ITEMS.start, **gate))
    found = engine.read("triangle_winds").T.reshape(expected.shape)
    np.testing.assert_allclose(found, expected, rtol=1e-5, atol=1e-5)


@pytest.mark.parametrize("stage", EXPECTED, ids=by_name)
def test_each_item_gets_what_plain_python_gives(target, stage):
    assert_conforms(target, stage)


@pytest.mark.parametrize("stage", FOR_TENSORS, ids=by_name)
def test_each_item_gets_what_plain_python_gives_on_tensors(framework, stage):
    assert_conforms(framework, stage)


def test_a_gate_shortens_a_launch(target):
    assert_conforms(target, places, ITEMS[:20], gate=0)


def test_a_gate_shortens_a_launch_on_tensors(framework):
    assert_conforms(framework, places, ITEMS[:20], gate=0)


def test_items_that_share_a_place_take_turns(target):
    engine = launched(target, Launch(share_places, len(ITEMS), ITEMS.start))
    (m, n), turns = INTEGERS.tolist(), engine.read("force_slots")[0]
    for place, (total, largest, claimed) in enumerate(engine.read("crowded").T):
        items = [item for item in ITEMS if m[item] == place]
        assert (total, largest) == (sum(n[item] - 2 for item in items), max(items))
        slots = [turns[item] + slot for item in items for slot in range(n[item] + 1)]
        assert sorted(slots) == list(range(claimed))
    counters = engine.read("counters")[1:, 0].tolist()
    assert counters == [max(item * n[item] for item in ITEMS), len(ITEMS)]


def test_tensors_refuse_a_loop_that_they_could_not_end(framework):
    with pytest.raises(NotImplementedError, match="walks: tensors have no `while`"):
        launched(framework, Launch(conformance.walks, 1))


def words_of(stages):
    return set().union(*(check(stage).words for stage in stages))


def test_these_stages_use_the_whole_dialect():
    is_word = inspect.isfunction, lambda value: isinstance(value, np.ufunc)
    public = {name: value for name, value in vars(dialect).items() if not name.startswith("_")}
    words = {name for name, value in public.items() if any(test(value) for test in is_word)}
    assert words == set(kinds.WORDS) == words_of([*EXPECTED, share_places]) - {"while"}
    tree = ast.parse(inspect.getsource(conformance))
    stages = [each for each in tree.body if getattr(each, "decorator_list", None)]
    assert set(kinds.OPERATORS) <= {type(node) for each in stages for node in ast.walk(each)}


def test_these_stages_use_every_word_that_tensors_have(framework):
    words = set(dir(launched(framework, Launch(places, 0))._words)) & set(kinds.WORDS)
    assert words == words_of(FOR_TENSORS)
