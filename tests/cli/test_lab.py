import re
from html import escape
from xml.etree import ElementTree

import pytest
from PIL import Image

from clothsim.cli import main
from clothsim.lab.plot import save_cantilever_plot


def test_lab_prints_measured_beside_expected_and_plots(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main(["lab", "jersey", "--set", "bending=2e-5"]) == 0
    output = capsys.readouterr().out
    differences = [float(found) for found in re.findall(r"([+-][\d.]+)%", output)]
    assert len(differences) == 7
    assert max(map(abs, differences)) < 2
    assert re.search(r"Tension, weft +17(\.\d+)? +17 ", output)
    assert re.search(r"Cusick drape +[\d.]+% +no band", output)
    with Image.open(tmp_path / "lab-jersey-001.png") as plot:
        assert (184, 51, 58, 255) in {colour for _, colour in plot.getcolors(10**6)}


@pytest.mark.filterwarnings("error::UserWarning")
def test_a_scenes_name_stays_text_in_the_plot(tmp_path):
    name = r"Silk $12 #3, $15 #4 \frac <b> 布"
    save_cantilever_plot(tmp_path / "a.svg", "svg", f"{name}\x01", {1: 0.12})
    assert escape(name) in (tmp_path / "a.svg").read_text("utf-8")
    ElementTree.parse(tmp_path / "a.svg")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["slik"], "silk"),
        (["--set", "bendng=1"], "did you mean 'bending'"),
        (["--set", "bending=0"], "above zero"),
        (["--plot", "plot.doc"], ".png"),
    ],
)
def test_lab_refuses_bad_input(words, cause, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main(["lab", *words]) == 2
    assert cause in capsys.readouterr().err
