"""A colour map's legend. It is part of the picture, so videos and screenshots have it too."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont
from pyglet import gl

from clothsim.render.gpu.resources import Resources, Target, bind_texture
from clothsim.render.maps import ColourMap

_UNIT = 6


class LegendPass:
    def __init__(self, resources: Resources) -> None:
        self._program = resources.program("screen.vert", "legend.frag")
        self._no_vertices = resources.vertex_array()
        self._card = resources.enter_context(Resources())
        self._made_for: object = None

    def draw(self, picture: Target, colour_map: ColourMap) -> None:
        """Into the top right corner."""
        line = max(round(picture.height / 50), 9)
        if self._made_for != (colour_map, line):
            self._card.close()
            pixels = _card(colour_map, line)
            self._texture, self._shape = self._card.picture(pixels), pixels.shape
            self._made_for = (colour_map, line)
        height, width, _ = self._shape
        gl.glViewport(picture.width - width - line, picture.height - height - line, width, height)
        bind_texture(_UNIT, self._texture)
        self._program.use(card=_UNIT)
        gl.glBindVertexArray(self._no_vertices)
        gl.glEnable(gl.GL_BLEND)
        gl.glDrawArrays(gl.GL_TRIANGLES, 0, 3)
        gl.glDisable(gl.GL_BLEND)


def _card(colour_map: ColourMap, line: int) -> NDArray[np.uint8]:
    """`line` is the height of its text in pixels."""
    bar, bar_top = 11 * line, round(2.1 * line)
    card = Image.new("RGBA", (bar + 2 * line, 5 * line), (24, 27, 34, 0))
    pen, font = ImageDraw.Draw(card), ImageFont.load_default(line)
    pen.rounded_rectangle((0, 0, card.width - 1, card.height - 1), line / 2, (24, 27, 34, 235))
    pen.text((line, 0.6 * line), colour_map.title, (232, 234, 240), font)
    along, stops = np.linspace(0, 3, bar), np.array(colour_map.ramp)
    row = np.column_stack([np.interp(along, range(4), channel) for channel in stops.T])
    strip = np.repeat((255 * row).astype(np.uint8)[None], round(0.8 * line), axis=0)
    card.paste(Image.fromarray(strip), (line, bar_top))
    places = np.linspace(0, 1, len(colour_map.labels))
    for share, label in zip(places.tolist(), colour_map.labels, strict=True):
        left = line + share * (bar - pen.textlength(label, font))
        pen.text((left, bar_top + 1.1 * line), label, (180, 186, 200), font)
    return np.asarray(card)
