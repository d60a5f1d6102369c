"""The window's notices, timings and fonts, which need no display."""

from pathlib import Path
from types import SimpleNamespace

import matplotlib
import pytest
from imgui_bundle import imgui

from clothsim.app.notices import Notices
from clothsim.app.panels import theme
from clothsim.app.timings import Timings


def test_news_goes_before_a_problem_does(monkeypatch):
    notices, clock = Notices(), SimpleNamespace(monotonic=lambda: 0)
    monkeypatch.setattr("clothsim.app.notices.time", clock)
    notices.tell("news")
    notices.warn("problem")
    for now, shown in ((1, ["news", "problem"]), (10, ["problem"]), (60, [])):
        clock.monotonic = lambda now=now: now
        assert [notice.text for notice in notices.current()] == shown


def test_timings_are_shown_in_milliseconds():
    timings = Timings()
    timings.drawing_seconds = 0.003
    for seconds in (0.001, 0.9, 0.002):
        timings.add_frame(seconds, 0.0005)
    assert timings.typical() == pytest.approx([2, 0.5, 3])


def test_the_panels_take_missing_glyphs_from_a_font_of_the_system(monkeypatch):
    # Matplotlib brings a font with Hebrew, which the panels' own lacks as it lacks Chinese.
    hebrew = Path(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSans.ttf")
    for font, found in ((hebrew, True), (Path(__file__), False), (None, False)):
        monkeypatch.setattr(theme, "fallback_font", lambda font=font: font)
        imgui.create_context()
        imgui.get_io().set_ini_filename("")
        theme.apply_theme(1)
        has_it = [each.is_glyph_in_font(ord("א")) for each in imgui.get_io().fonts.fonts]
        imgui.destroy_context()
        assert has_it == [found, found]
