"""Builds the copy of a method in which some calls and sums go through `pending`."""

import ast
import inspect
from collections import defaultdict
from collections.abc import Callable
from types import CellType, CodeType, FunctionType
from typing import Any, Literal, NamedTuple

from bnorm_ocl.torch.convert import pending
from bnorm_ocl.torch.convert.source import Unreadable, future_flags, nested_code, read_source, read_tree

PREFIX = "_bnorm_ocl_"
HELPERS = {
    PREFIX + helper.__name__: CellType(helper)
    for helper in (pending.call, pending.add, pending.add_in_place, pending.finish)
}


class Edit(NamedTuple):
    """One change to the node with this index in ast.walk's order.

    call, method, add: the operation goes through `pending`. finish: the expression's value is finished.
    settle: `variable` is finished before the statement. release: it is set to None before it.
    """

    action: Literal["call", "method", "add", "finish", "settle", "release"]
    node: int
    variable: str = ""


class Rewrite(NamedTuple):
    """Edits for the source with this digest. It is plain data, so that it pickles with the model."""

    digest: str
    edits: frozenset[Edit]


def undecorated(function: FunctionType) -> FunctionType:
    """The function under its decorators, which must each hold it in a closure for us to replace it."""
    while (inner := getattr(function, "__wrapped__", None)) is not None:
        if not inspect.isfunction(inner) or not any(
            _holds(cell, inner) for cell in function.__closure__ or ()
        ):
            raise Unreadable(f"{function.__qualname__} has a decorator that cannot be rebuilt")
        function = inner
    return function


def rewritten(function: FunctionType, rewrite: Rewrite) -> FunctionType:
    cells = dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))
    if undecorated(function) is not function:
        inner = function.__dict__["__wrapped__"]
        new_cell = CellType(rewritten(inner, rewrite))
        cells = {name: new_cell if _holds(cell, inner) else cell for name, cell in cells.items()}
        return _copy(function, function.__code__, cells)
    if read_source(function).digest != rewrite.digest:
        raise Unreadable(f"{function.__qualname__} has changed since the model was converted")
    tree = read_tree(function)
    _Editor(tree, rewrite.edits).visit(tree)
    return _copy(function, _compile(tree, function.__code__), cells | HELPERS)


def _holds(cell: CellType, value: object) -> bool:
    return cell != CellType() and cell.cell_contents is value


def _copy(function: FunctionType, code: CodeType, cells: dict[str, CellType]) -> FunctionType:
    closure = tuple(cells[name] for name in code.co_freevars)
    new = FunctionType(code, function.__globals__, function.__name__, function.__defaults__, closure)
    new.__kwdefaults__ = function.__kwdefaults__
    return new


def _compile(tree: ast.FunctionDef, original: CodeType) -> CodeType:
    """Compiles the tree in a scope like the original's. That scope is never run: only the code is taken."""
    # The class gives super() its cell and private names their prefix. Underscores before its name change
    # neither, and keep it from hiding the real class from `super(Name, self)`.
    owner = ["_", *original.co_qualname.split(".")][-2]
    owner = "__" + owner if owner.isidentifier() else "_"
    scope: Any = ast.parse(
        f"def scope({', '.join([*original.co_freevars, *HELPERS])}):\n class {owner}: pass"
    )
    scope.body[0].body[0].body = [tree]
    ast.fix_missing_locations(scope)
    module = compile(scope, original.co_filename, "exec", future_flags(original), dont_inherit=True)
    code = next(each for each in nested_code(module) if each.co_name == tree.name != "scope")
    return code.replace(co_qualname=original.co_qualname)


def _helper(helper: Callable[..., Any], *args: ast.expr) -> ast.Call:
    return ast.Call(ast.Name(PREFIX + helper.__name__, ast.Load()), list(args), [])


def _assign(name: str, helper: Callable[..., Any], *args: ast.expr) -> ast.Assign:
    return ast.Assign([ast.Name(name, ast.Store())], _helper(helper, ast.Name(name, ast.Load()), *args))


class _Editor(ast.NodeTransformer):
    def __init__(self, tree: ast.FunctionDef, edits: frozenset[Edit]) -> None:
        nodes = list(ast.walk(tree))
        self.edits = defaultdict(list)
        for edit in sorted(edits):
            self.edits[nodes[edit.node]].append(edit)

    def visit(self, node: Any) -> Any:
        self.generic_visit(node)
        edits = self.edits.get(node, [])
        actions = {edit.action for edit in edits}
        new = ast.copy_location(_routed(node, actions), node)
        if "finish" in actions:
            return ast.copy_location(_helper(pending.finish, new), node)
        before = [ast.copy_location(_on_variable(edit), node) for edit in edits if edit.variable]
        return [*before, new] if before else new


def _on_variable(edit: Edit) -> ast.Assign:
    if edit.action == "release":
        return ast.Assign([ast.Name(edit.variable, ast.Store())], ast.Constant(None))
    return _assign(edit.variable, pending.finish)


def _routed(node: Any, actions: set[Any]) -> Any:
    if "add" in actions and isinstance(node, ast.BinOp):
        return _helper(pending.add, node.left, node.right)
    if "add" in actions:
        return _assign(node.target.id, pending.add_in_place, node.value)
    if actions & {"call", "method"}:
        head = [node.func] if "call" in actions else [ast.Constant(node.func.attr), node.func.value]
        routed = _helper(pending.call, *head, *node.args)
        routed.keywords = node.keywords
        return routed
    return node
