"""Motion blur: several pictures, exposed on one film."""

from pyglet import gl

from clothsim.render.gpu.resources import Resources, Target, bind_texture

_UNIT = 6


class Exposure:
    """Averages pictures in linear light, so that a bright streak keeps its brightness."""

    def __init__(self, resources: Resources, width: int, height: int) -> None:
        self._film = resources.texture_target(width, height, gl.GL_RGBA16F)
        self._program = resources.program("screen.vert", "exposure.frag")
        self._no_vertices = resources.vertex_array()
        self._count = 0

    def add(self, picture: Target) -> None:
        if not self._count:
            self._film.bind()
            gl.glClearColor(0.0, 0.0, 0.0, 0.0)
            gl.glClear(gl.GL_COLOR_BUFFER_BIT)
        self._count += 1
        gl.glEnable(gl.GL_BLEND)
        gl.glBlendFunc(gl.GL_ONE, gl.GL_ONE)
        self._copy(picture, self._film, 2.2, 1.0)
        gl.glDisable(gl.GL_BLEND)

    def develop(self, picture: Target) -> None:
        """Put the mean in `picture`, and start afresh."""
        self._copy(self._film, picture, 1 / 2.2, 1 / self._count)
        self._count = 0

    def _copy(self, source: Target, target: Target, power: float, gain: float) -> None:
        target.bind()
        bind_texture(_UNIT, source.texture)
        self._program.use(source=_UNIT, power=power, gain=gain)
        gl.glBindVertexArray(self._no_vertices)
        gl.glDrawArrays(gl.GL_TRIANGLES, 0, 3)
