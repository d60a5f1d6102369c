"""The examples in docs/python.md run, and the page names everything public."""

import re
from pathlib import Path

import pytest

import clothsim

DOCS = Path(__file__).parents[2] / "docs"
PAGE = (DOCS / "python.md").read_text("utf-8")


def test_the_examples_run(capsys):
    first, *others = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)
    exec(first, {})
    assert capsys.readouterr().out == "(2304, 3)\n"
    for example in others:
        exec(example, {})


def test_every_public_name_is_documented():
    text = PAGE + (DOCS / "tools.md").read_text("utf-8")
    members = {name for name in dir(clothsim.Simulation) if not name.startswith("_")}
    for name in {*clothsim.__all__, *members} - {"assembly"}:
        assert f"`{name}" in text


def test_a_dictionary_is_checked_like_a_file():
    with pytest.raises(clothsim.ClothsimError, match="did you mean 'fabric'"):
        clothsim.load_scene({"cloth": [{"grid": {}, "fabrik": "silk"}]})
