"""Shader programs, from the files in `shaders/`."""

import ctypes
import re
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike
from pyglet import gl
from pyglet.graphics.shader import Shader, ShaderException, ShaderType

_SHADERS = Path(__file__).parents[1] / "shaders"


def _source(file: str) -> str:
    """A shader's text, with each `#include "file"` replaced by that file."""
    text = (_SHADERS / file).read_text(encoding="utf-8")
    return re.sub(r'#include "(.+)"', lambda found: _source(found[1]), text)


class Program:
    """A linked shader program. (pyglet's own knows no buffer or shadow samplers.)"""

    def __init__(
        self, name: int, stages: dict[ShaderType, tuple[str, ...]], defines: dict[str, int]
    ) -> None:
        """Each stage is its files, joined."""
        self._name = name
        self._locations: dict[str, int] = {}
        self._values: dict[str, object] = {}
        header = [f"#version {430 if 'compute' in stages else 330} core"]
        header += [f"#define {key} {int(value)}" for key, value in defines.items()]
        shaders = [
            Shader("\n".join([*header, *map(_source, ("studio.glsl", *files))]), stage)
            for stage, files in stages.items()
        ]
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
            raise ShaderException(f"{stages} does not link: {log.value.decode()}")

    def use(self, **uniforms: ArrayLike) -> None:
        """Make this the current program and set uniforms. An `int` is a texture unit or a flag."""
        gl.glUseProgram(self._name)
        for key, value in uniforms.items():
            # Most stay the same from frame to frame, and a call through ctypes is slow.
            if isinstance(value, int):
                if self._values.get(key) != value:
                    self._values[key] = value
                    gl.glUniform1i(self._location(key), value)
                continue
            if (location := self._location(key)) < 0:
                continue
            array = np.asarray(value, np.float32)
            contents = array.tobytes()
            if self._values.get(key) == contents:
                continue
            self._values[key] = contents
            numbers = (gl.GLfloat * array.size).from_buffer_copy(contents)
            if array.ndim == 2:
                getattr(gl, f"glUniformMatrix{len(array)}fv")(location, 1, gl.GL_TRUE, numbers)
            else:
                getattr(gl, f"glUniform{array.size}fv")(location, 1, numbers)

    def _location(self, key: str) -> int:
        """-1 if the program has no use for this uniform."""
        if key not in self._locations:
            self._locations[key] = gl.glGetUniformLocation(self._name, key.encode())
        return self._locations[key]
