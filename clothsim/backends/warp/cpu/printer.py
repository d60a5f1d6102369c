"""Prints a function in the stages' dialect as C++, for the vocabulary of `lanes.h`.

Warp's own code runs one item at a time on the CPU, and compilers do not vectorise loops with
branches or atomics. The dialect already means "many items at once", as NumPy runs it.
"""

import ast
from types import FunctionType
from typing import Any

from clothsim.physics.stages import dialect
from clothsim.physics.stages.language.checker import check
from clothsim.physics.stages.language.source import definition
from clothsim.physics.stages.layout import Data

_TYPES = {
    dialect.Scalar: "Scalar",
    dialect.Vector: "Vector",
    dialect.Mask: "Mask",
    dialect.IndexTable: "IndexTable",
    Data: "const Data&",
}
_OPERATORS = {
    ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.LShift: "<<", ast.RShift: ">>",
    ast.BitAnd: "&", ast.BitOr: "|", ast.BitXor: "^", ast.Eq: "==", ast.NotEq: "!=",
    ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=",
}  # fmt: skip


def source_of(stages: list[Any]) -> str:
    """These stages, each after the functions that it calls."""
    printed: dict[Any, str] = {}
    for stage in stages:
        check(stage)
        _Printer(stage, printed).define()
    return "\n".join(printed.values())


def name_of(function: Any) -> str:
    """With its module's, or C++ would take two functions of one name for overloads."""
    return f"{function.__module__}.{function.__name__}".replace(".", "_")


class _Printer:
    def __init__(self, function: FunctionType, printed: dict[Any, str]) -> None:
        self._function, self._printed = function, printed

    def define(self) -> None:
        if self._function in self._printed:
            return
        node = definition(self._function)
        names = [argument.arg for argument in node.args.args]
        # An index may be one number, a run of them or any, and a table may lie in rows or in
        # quads, so their types are left to the caller.
        kinds = [_TYPES.get(self._function.__annotations__[name], f"Of_{name}") for name in names]
        open_kinds = ["class " + kind for kind in kinds if kind.startswith("Of_")]
        parameters = ", ".join(f"{kind} {name}_" for kind, name in zip(kinds, names, strict=True))
        body = self._block(node.body, set(names))
        self._printed[self._function] = (
            f"template <{', '.join([*open_kinds, 'class = void'])}>\n"
            f"PRINTED auto {name_of(self._function)}({parameters}) {body}"
        )

    def _block(self, statements: list[ast.stmt], outer: set[str]) -> str:
        known = set(outer)
        return "{\n" + "".join(self._statement(each, known) + "\n" for each in statements) + "}"

    def _statement(self, node: ast.stmt, known: set[str]) -> str:
        match node:
            case ast.Expr(ast.Constant()):
                return ""
            case ast.Expr(value):
                return self._value(value) + ";"
            case ast.Return(ast.expr() as value):
                return f"return {self._value(value)};"
            case ast.Assign([ast.Name(name)], value):
                return _assignment(name, self._value(value), known)
            case ast.Assign([ast.Tuple(targets)], value):
                whole = f"tuple{node.lineno}"
                return f"auto {whole} = {self._value(value)}; " + " ".join(
                    _assignment(ast.unparse(target), f"{whole}.part{place}", known)
                    for place, target in enumerate(targets)
                )
            case ast.If(test, body, otherwise):
                branches = self._block(body, known), self._block(otherwise, known)
                return f"if ({self._value(test)}) {branches[0]} else {branches[1]}"
            case ast.While(test, body):
                return f"while ({self._value(test)}) {self._block(body, known)}"
            case ast.For(ast.Name(name), ast.Call(ast.Name("range"), bounds), body):
                start, stop = ["0"] * (len(bounds) == 1) + [self._value(each) for each in bounds]
                head = f"int {name}_ = {start}, stop = {stop}; {name}_ < stop; ++{name}_"
                return f"for ({head}) {self._block(body, known | {name})}"
        raise AssertionError(f"the checker let `{ast.unparse(node)}` through")

    def _value(self, node: ast.expr) -> str:
        match node:
            case ast.Constant(int() | float() as value):
                return _literal(value)
            case ast.Name(name) if name in self._function.__code__.co_varnames:
                return name + "_"
            case ast.Name(name):
                return _literal(self._function.__globals__[name])
            case ast.Attribute(ast.Name("data"), field):
                return f"data_.{field}"
            case ast.Attribute(ast.Name(module), name):
                return _literal(getattr(self._function.__globals__[module], name))
            case ast.Subscript(value, index):
                return f"{self._value(value)}[{self._value(index)}]"
            case ast.UnaryOp(ast.USub(), value):
                return f"(-{self._value(value)})"
            case ast.BinOp(left, ast.Mod(), right):
                return f"modulo({self._value(left)}, {self._value(right)})"
            case ast.BinOp(left, operator, right) | ast.Compare(left, [operator], [right]):
                return f"({self._value(left)} {_OPERATORS[type(operator)]} {self._value(right)})"
            case ast.Tuple(parts):
                return f"pack({', '.join(map(self._value, parts))})"
            case ast.Call(ast.Name(name), arguments, []):
                return f"{self._callee(name)}({', '.join(map(self._value, arguments))})"
        raise AssertionError(f"the checker let `{ast.unparse(node)}` through")

    def _callee(self, name: str) -> str:
        function = self._function.__globals__[name]
        if function is getattr(dialect, name, None):
            return name
        _Printer(function, self._printed).define()
        return name_of(function)


def _assignment(name: str, value: str, known: set[str]) -> str:
    declaration = "" if name in known else "auto "
    known.add(name)
    return f"{declaration}{name}_ = widened({value});"


def _literal(value: float) -> str:
    return f"({value!r}f)" if isinstance(value, float) else f"({value})"
