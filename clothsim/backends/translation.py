"""Rebinds a function written in the stages' dialect for a framework that compiles Python source."""

from collections.abc import Callable
from types import FunctionType, ModuleType
from typing import Any

from clothsim.physics.stages import dialect


class Translator:
    """Copies functions, and those they call, with the dialect's names bound to `vocabulary`'s.

    Args:
        vocabulary: The framework's version of each function in `dialect`.
        types: The framework's annotation for each of the dialect's, and for `Data`.
        decorate: Turns a plain function into one that the framework's kernels can call.
    """

    def __init__(
        self, vocabulary: ModuleType, types: dict[Any, Any], decorate: Callable[[Any], Any]
    ) -> None:
        self._vocabulary, self._types, self._decorate = vocabulary, types, decorate
        self._translated: dict[Any, Any] = {}

    def __call__(self, function: Any) -> Any:
        if function not in self._translated:
            names = {"__name__": function.__module__, "__builtins__": __builtins__}
            for name in function.__code__.co_names:
                if name in function.__globals__:
                    names[name] = self._bound(name, function.__globals__[name])
            copy = FunctionType(function.__code__, names, function.__name__)
            copy.__annotations__ = {
                name: self._types[kind]
                for name, kind in function.__annotations__.items()
                if name != "return" and kind in self._types
            }
            self._translated[function] = self._decorate(copy)
        return self._translated[function]

    def _bound(self, name: str, value: Any) -> Any:
        if value is getattr(dialect, name, None):
            return getattr(self._vocabulary, name)
        return self(value) if isinstance(value, FunctionType) else value
