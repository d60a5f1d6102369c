"""The syntax trees of functions in the dialect."""

import ast
from functools import cache
from pathlib import Path
from typing import Any


def definition(function: Any) -> ast.FunctionDef:
    """Of a function at the top level of its file. Line numbers are the file's."""
    return _definitions(function.__code__.co_filename)[function.__name__]


@cache
def _definitions(path: str) -> dict[str, ast.FunctionDef]:
    body = ast.parse(Path(path).read_text("utf-8")).body
    return {node.name: node for node in body if isinstance(node, ast.FunctionDef)}
