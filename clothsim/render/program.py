"""Shader programs, from the files in `shaders/`."""

import ctypes
import re
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike
from pyglet import gl
from pyglet.graphics.shader import Shader

_SHADERS = Path(__file__).parent / "shaders"


def _source(file: str) -> str:
    """A shader's text, with each `#include "file"` replaced by that file."""
    text = (_SHADERS / file).read_text(encoding="utf-8")
    return re.sub(r'#include "(.+)"', lambda found: _source(found[1]), text)


class Program:
    """A linked shader program. (pyglet's own knows no buffer or shadow samplers.)"""

    def __init__(self, name: int, vertex: str, fragment: str, defines: dict[str, int]) -> None:
        self._name = name
        self._locations: dict[str, int] = {}
        shared = "".join(f"#define {key} {int(value)}\n" for key, value in defines.items())
        shared += _source("studio.glsl")
        vertex_source, fragment_source = (
            f"#version 330 core\n{shared}\n{_source(file)}" for file in (vertex, fragment)
        )
        shaders = [Shader(vertex_source, "vertex"), Shader(fragment_source, "fragment")]
        for shader in shaders:
            gl.glAttachShader(name, shader.id)
        gl.glLinkProgram(name)
        for shader in shaders:
            shader.delete()
        linked = gl.GLint()
        gl.glGetProgramiv(name, gl.GL_LINK_STATUS, linked)
        if not linked.value:
            log = ctypes.create_string_buffer(4096)
            gl.glGetProgramInfoLog(name, len(log), None, log)
            raise RuntimeError(f"{vertex} and {fragment} do not link: {log.value.decode()}")

    def use(self, **uniforms: ArrayLike) -> None:
        """Make this the current program and set uniforms. An `int` is a texture unit or a flag."""
        gl.glUseProgram(self._name)
        for key, value in uniforms.items():
            if key not in self._locations:
                self._locations[key] = gl.glGetUniformLocation(self._name, key.encode())
            location = self._locations[key]
            if location < 0:
                continue
            if isinstance(value, int):
                gl.glUniform1i(location, value)
                continue
            array = np.ascontiguousarray(value, dtype=np.float32)
            numbers = array.ctypes.data_as(ctypes.POINTER(gl.GLfloat))
            if array.ndim == 2:
                getattr(gl, f"glUniformMatrix{len(array)}fv")(location, 1, gl.GL_TRUE, numbers)
            else:
                getattr(gl, f"glUniform{len(array)}fv")(location, 1, numbers)
