"""Turns the dialect's functions into Taichi's."""

import ast
import copy
import linecache
from types import FunctionType
from typing import Any

from clothsim.backends.taichi import vocabulary
from clothsim.backends.taichi.runtime import ti
from clothsim.backends.translation import Translator
from clothsim.physics.stages import dialect
from clothsim.physics.stages.language.source import definition
from clothsim.physics.stages.layout import Data


class _Axes(ast.NodeTransformer):
    """Rewrites `vector[axis]` as `component(vector, axis)`, unless the axis is a literal.

    Taichi would keep such a vector in memory, and fails on a kernel with two loops that do so.
    """

    def __init__(self) -> None:
        self.has_changed = False

    def visit_Subscript(self, node: ast.Subscript) -> ast.expr:
        self.generic_visit(node)
        if isinstance(node.slice, ast.Constant):
            return node
        self.has_changed = True
        return ast.Call(ast.Name("component"), [node.value, node.slice], [])


def _taichi_function(function: FunctionType) -> Any:
    tree, axes = copy.deepcopy(definition(function)), _Axes()
    tree.body = [axes.visit(statement) for statement in tree.body]
    if axes.has_changed:  # Taichi compiles the source that `inspect` finds.
        source, name = ast.unparse(tree) + "\n", f"<{function.__module__}.{function.__name__}>"
        linecache.cache[name] = len(source), None, source.splitlines(keepends=True), name
        function.__code__ = function.__code__.replace(co_filename=name, co_firstlineno=1)
        function.__globals__["component"] = vocabulary.component
    return ti.func(function)


translate = Translator(
    vocabulary,
    {Data: ti.template(), dialect.Table: ti.template(), dialect.IndexTable: ti.template()},
    _taichi_function,
)
