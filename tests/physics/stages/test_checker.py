import runpy
import textwrap

import numpy as np
import pytest
from all_stages import STAGES

from clothsim.backends import registry
from clothsim.backends.protocol import SIZE_NAMES, TABLE_TYPES
from clothsim.physics.plan import Launch, Plan
from clothsim.physics.stages.language.checker import DialectError, check

START = """
from clothsim.physics.stages.dialect import *
from clothsim.physics.stages.language import stage
from clothsim.physics.stages.layout import Data
NAMES = (1, 2)
{helpers}
@stage(reads="", writes="")
def example(item: Index, data: Data) -> None:
    a = load(data.springs, 0, item)
    n = load_index(data.spring_ends, 0, item)
    v = vector(a, a, a)
{body}
"""

# The line to blame ends with `#!`.
BODIES = {
    "for row in range(0, 6, 2): #!\n    a = a * a": "range\\(start, stop\\)",
    "for row in NAMES: #!\n    a = a * a": "range",
    "for row in range(2): #!\n    a = a * a\nelse:\n    a = -a": "no `else`",
    "for row in range(n): #!\n    a = a * a": "most",
    "for row in range(3):\n    row = 2 #!": "loop's variable",
    "for n in range(3): #!\n    a = a * a": "in use",
    "for row in range(3):\n    a = a * a\nn = n + row #!": "stays inside",
    "for row in range(3):\n    break #!": "not in the dialect",
    "b = 0.0\nfor row in range(most(n)):\n    b = b + a #!": "cannot change a constant",
    "while n > 0: #!\n    n = n - 1": "anywhere",
    "if a > 0.0: #!\n    a = -a": "per-item Mask; test `anywhere",
    "if data.columns: #!\n    a = -a": "uniform Index",
    "if anywhere(a > 0.0):\n    b = a\nelse:\n    b = -a\na = b #!": "stays inside",
    "if anywhere(a > 0.0):\n    return #!": "returns nothing",
    "return a #!": "returns nothing",
    "n = n // 2 #!": "not in the dialect",
    "a = a ** 2.0 #!": "not in the dialect",
    "n = n / 2 #!": "cannot take a per-item Index, then a uniform Index",
    "a = a * 2 #!": "cannot take a Scalar, then a uniform Index",
    "n = n % n #!": "cannot take",
    "v = v * v #!": "cannot take",
    "a = v[-2] #!": "axis",
    "a += 1.0 #!": "a = a \\+ b",
    "m = a > 0.0 and n > 0 #!": "`both`",
    "m = (a > 0.0) & (n > 0) #!": "cannot take",
    "m = not a > 0.0 #!": "not in the dialect",
    "m = 0.0 < a < 1.0 #!": "two numbers at a time",
    "a = a if n > 0 else -a #!": "`where`",
    "a = n #!": "cannot become",
    "count = 0\ncount = n #!": "cannot become a per-item Index",
    "a = b = 1.0 #!": "not in the dialect",
    "v[0] = a #!": "not in the dialect",
    "a, b = v #!": "not in the dialect",
    "n = item + 1 #!": "`number`",
    "n = minimum(n, 1) #!": "cannot take",
    "a = abs(a) #!": "no word of the dialect",
    "a = root(value=a) #!": "plain arguments",
    "a = load(data.springs, n, item) #!": "cannot take",
    "a = load(data.spring_ends, 0, item) #!": "cannot take an IndexTable",
    "a = load(data.sprigns, 0, item) #!": "no such field",
    "a = setting(data.springs, 1) #!": "ONE_COLUMN",
    "v = load_vector(data.current, 3 + 1, item) #!": "only vectors",
    "add_to(data.counters, 0, 0, 1) #!": "cannot take",
    "table = data.springs #!": "cannot be set to a Table",
    "a = where(True, a, a) #!": "constant",
    "n = n + 65536 * 65536 #!": "32 bits",
    "n = n + NAMES #!": "constant",
}
HELPERS = {
    "def f(x: Scalar):\n    if anywhere(x > 0.0):\n        return x #!\n    return -x": "its end",
    "def f(x: Scalar):\n    return f(x) #!": "itself",
    "def f(x): #!\n    return x": "annotate",
    "def f(x: Vector): #!\n    return x": "`x` is given a Scalar",
    "def f(x: Scalar, y: Scalar = 1.0): #!\n    return x": "no defaults",
    "def f(x: Scalar):\n    return x, x, x, x, x, x #!": "up to 5",
}


def written(folder, body, helpers=""):
    """The stage, and the file and line to blame."""
    source = START.format(helpers=helpers, body=textwrap.indent(body, "    "))
    path = folder / "example.py"
    path.write_text(source)
    line = source[: source.index("#!")].count("\n") + 1
    return runpy.run_path(path)["example"], f"{path}:{line}: "


@pytest.mark.parametrize("stage", STAGES, ids=lambda stage: stage.__name__)
def test_every_stage_keeps_the_rules(stage):
    assert check(stage).writes


@pytest.mark.parametrize(("source", "reason"), (BODIES | HELPERS).items())
def test_anything_else_is_refused_with_its_file_and_line(tmp_path, source, reason):
    stage, place = written(tmp_path, *(("a = f(a)", source) if source in HELPERS else (source,)))
    with pytest.raises(DialectError, match=reason) as refusal:
        check(stage)
    assert str(refusal.value).startswith(place)


def test_no_backend_runs_a_stage_unchecked(tmp_path, target):
    stage, _ = written(tmp_path, "for row in range(0, 6, 2): #!\n    a = a * a")
    tables = {name: np.zeros((9, 1), kind) for name, kind in TABLE_TYPES.items()}
    sizes = dict.fromkeys(SIZE_NAMES, 0) | {"vertex_count": 1}
    engine = registry.load(target[0]).create_engine(target[1], tables, sizes)
    with pytest.raises(DialectError):
        engine.run(Plan(0, 1, (Launch(stage, 1),), ()), False)
