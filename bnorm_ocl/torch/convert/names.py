"""Which objects the expressions of a method stand for, on one module as it is now."""

import ast
import inspect
from collections.abc import Iterator
from types import ModuleType
from typing import Any

from torch import nn

from bnorm_ocl.torch.convert.source import Source

CONTAINERS = (nn.ModuleList, nn.ModuleDict, nn.Sequential)
MISSING = object()


class Names:
    def __init__(self, source: Source, module: nn.Module) -> None:
        function = source.function
        self.locals = {*function.__code__.co_varnames, *function.__code__.co_cellvars}
        self.globals = function.__globals__
        self.bound: dict[str, list[Any]] = {function.__code__.co_varnames[0]: [module]}
        for node in source.index:
            if isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name):
                self._bind(node.targets[0].id, self.resolve(node.value))
            elif isinstance(node, ast.For):
                for name, iterable in _loop_variables(node.target, node.iter):
                    self._bind(name, self._items(iterable))

    def _bind(self, name: str, values: list[Any]) -> None:
        self.bound.setdefault(name, []).extend(value for value in values if callable(value))

    def resolve(self, node: ast.expr) -> list[Any]:
        """The values that the expression may have, or none if it takes running code to know."""
        match node:
            case ast.Constant(value):
                return [value]
            case ast.Name(name) if name in self.locals:
                return self.bound.get(name, [])
            case ast.Name(name) if name in self.globals:
                return [self.globals[name]]
            case ast.Attribute(owner, name):
                values = [_attribute(each, name) for each in self.resolve(owner)]
                return [value for value in values if value is not MISSING]
            case ast.Subscript(owner, ast.Constant(int(index))):
                return self._items(owner)[index : index + 1]
            case ast.Subscript(owner, ast.Constant(str(key))):
                return self.resolve(ast.Attribute(owner, key))
            case ast.Subscript(owner, index) if not isinstance(index, ast.Slice):
                return self._items(owner)
        return []

    def _items(self, node: ast.expr) -> list[Any]:
        containers = [each for each in self.resolve(node) if isinstance(each, CONTAINERS)]
        return [item for each in containers for item in each._modules.values()]

    def truth(self, test: ast.expr) -> bool | None:
        """The value of a test that depends only on how the module was built, such as `self.se is None`."""
        match test:
            case ast.UnaryOp(ast.Not(), operand):
                return None if (truth := self.truth(operand)) is None else not truth
            case ast.Compare(ast.Attribute() as left, [comparison], [ast.Constant(constant)]):
                values = self.resolve(left)
                if len(values) == 1 and constant is None and isinstance(comparison, ast.Is | ast.IsNot):
                    return (values[0] is None) == isinstance(comparison, ast.Is)
                if len(values) == 1 and isinstance(values[0], str) and isinstance(comparison, ast.Eq):
                    return values[0] == constant
            case ast.Attribute(attr=name) if name not in ("training", "gradient_checkpointing"):
                values = self.resolve(test)
                if len(values) == 1 and isinstance(values[0], bool | nn.Module | None):
                    return bool(values[0])
        return None


def _attribute(owner: object, name: str) -> Any:
    """Like getattr, but it runs no property."""
    if isinstance(owner, nn.Module):
        for table in (vars(owner), owner._modules):
            if name in table:
                return table[name]
    return inspect.getattr_static(owner, name, MISSING) if isinstance(owner, ModuleType) else MISSING


def _loop_variables(target: ast.expr, iterable: ast.expr) -> Iterator[tuple[str, ast.expr]]:
    match target, iterable:
        case ast.Name(name), _:
            yield name, iterable
        case ast.Tuple([_, item]), ast.Call(ast.Name("enumerate"), [inner, *_]):
            yield from _loop_variables(item, inner)
        case ast.Tuple(items), ast.Call(ast.Name("zip"), iterables):
            for item, inner in zip(items, iterables, strict=False):
                yield from _loop_variables(item, inner)
