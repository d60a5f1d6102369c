"""Which tables a stage reads and writes, found in its source."""

import ast
from functools import cache
from typing import Any, NamedTuple

from clothsim.physics.stages import dialect
from clothsim.physics.stages.language.source import definition

_READING = {"load", "load_index", "load_vector", "setting"}
_WRITING = {"store", "store_index", "store_vector", "add_to", "claim", "raise_to", "raise_counter"}


class Access(NamedTuple):
    """Tables as they are spelled in a function: `data.pairs`, or the name of a parameter."""

    reads: frozenset[str]
    writes: frozenset[str]


def tables_of(function: Any) -> Access:
    """By their names in `Data`. Those of the functions that it calls are included."""
    return Access(
        *(frozenset(name.removeprefix("data.") for name in names) for names in _access(function))
    )


@cache
def _access(function: Any) -> Access:
    reads: set[str] = set()
    writes: set[str] = set()
    for statement in definition(function).body:
        for node in ast.walk(statement):
            match node:
                case ast.Call(ast.Name(name), [table, *_]) if name in _READING:
                    reads.add(ast.unparse(table))
                case ast.Call(ast.Name(name), [table, *_]) if name in _WRITING:
                    writes.add(ast.unparse(table))
                case ast.Call(ast.Name(name), values) if name != "range" and not hasattr(
                    dialect, name
                ):
                    callee = function.__globals__[name]
                    passed = dict(zip(callee.__code__.co_varnames, values, strict=False))
                    for own, found in zip((reads, writes), _access(callee), strict=True):
                        own |= {
                            ast.unparse(passed[each]) if each in passed else each for each in found
                        }
    return Access(frozenset(reads), frozenset(writes))
