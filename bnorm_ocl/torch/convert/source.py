"""The syntax tree of a method, and what can be read from it without running anything."""

import __future__

import ast
import copy
import functools
import hashlib
import inspect
import linecache
import warnings
from collections.abc import Iterator, Sequence
from types import CodeType, FunctionType

# With one of these a function can read a variable without naming it.
INTROSPECTION = frozenset({"locals", "vars", "eval", "exec"})
SUSPENDS = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR


class Unreadable(Exception):
    """The method cannot be rewritten. The message says why."""


class Source:
    """A function's tree. Every block ends with `pass`, so that each point lies before a statement."""

    def __init__(self, function: FunctionType) -> None:
        self.function = function
        self.tree = read_tree(function)
        self.digest = hashlib.sha256(ast.dump(self.tree).encode()).hexdigest()
        nodes = list(ast.walk(self.tree))
        self.index = {node: position for position, node in enumerate(nodes)}
        self.parent = {child: node for node in nodes for child in ast.iter_child_nodes(node)}
        self.blocks = {each: block for node in nodes for block in _blocks(node) for each in block}
        code = function.__code__
        deleted = {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Del)}
        # Those that no nested function can see, and that stay bound once they are bound.
        self.private_names = set(code.co_varnames) - set(code.co_cellvars) - deleted

    def where(self, node: ast.expr | ast.stmt) -> str:
        return f"{self.function.__qualname__}, line {node.lineno}"

    def ancestors(self, node: ast.AST) -> Iterator[ast.AST]:
        while node in self.parent:
            node = self.parent[node]
            yield node

    def statement_of(self, node: ast.AST) -> ast.stmt:
        return next(each for each in (node, *self.ancestors(node)) if isinstance(each, ast.stmt))

    def before(self, statement: ast.stmt) -> list[ast.stmt]:
        block = self.blocks[statement]
        return block[: block.index(statement)]

    def after(self, statement: ast.stmt) -> list[ast.stmt]:
        block = self.blocks[statement]
        return block[block.index(statement) + 1 :]

    def is_read_after(self, name: str, statement: ast.stmt) -> bool:
        """Whether the value that `name` had before the statement may be read after it."""
        if _binds(name, statement):
            return False
        for level in (statement, *self.ancestors(statement)):
            if level is self.tree:
                break
            if level is not statement and isinstance(level, ast.For | ast.While):
                again = isinstance(level, ast.While) and mentions(name, level.test)
                if again or _is_read(name, level.body) or _is_read(name, level.orelse):
                    return True
            if isinstance(level, ast.stmt) and (read := _is_read(name, self.after(level))) is not None:
                return read
        return False

    def is_bound_after(self, name: str, statement: ast.stmt) -> bool:
        """Whether `name` has a value after the statement, whichever branches ran."""
        levels = [each for each in (statement, *self.ancestors(statement)) if each in self.blocks]
        earlier = [each for level in levels if isinstance(level, ast.stmt) for each in self.before(level)]
        parameter = name in inspect.signature(self.function).parameters
        return parameter or any(_binds(name, each) for each in (*earlier, statement))


def read_source(function: FunctionType) -> Source:
    return _read_source(function, function.__code__)  # a notebook's autoreload replaces the code in place


@functools.cache
def _read_source(function: FunctionType, code: CodeType) -> Source:
    return Source(function)


def mentions(name: str, node: ast.AST) -> list[ast.Name]:
    return [each for each in ast.walk(node) if isinstance(each, ast.Name) and each.id == name]


def reads(name: str, statement: ast.stmt) -> list[ast.Name]:
    updated = [each.target for each in ast.walk(statement) if isinstance(each, ast.AugAssign)]
    return [each for each in mentions(name, statement) if isinstance(each.ctx, ast.Load) or each in updated]


def assigned_name(statement: ast.AST) -> str | None:
    match statement:
        case ast.Assign(targets=[ast.Name(name)]) | ast.AugAssign(target=ast.Name(name)):
            return name
        case ast.AnnAssign(target=ast.Name(name), value=ast.expr()):
            return name
    return None


def _binds(name: str, statement: ast.stmt) -> bool:
    """Whether every way on from the statement has `name` newly bound."""
    if isinstance(statement, ast.If):
        return all(any(_binds(name, each) for each in block) for block in _blocks(statement))
    return isinstance(statement, ast.Return | ast.Raise) or assigned_name(statement) == name


def _is_read(name: str, block: Sequence[ast.stmt]) -> bool | None:
    """True if the block may read `name` before binding it, False if it always binds it first, else None."""
    for statement in block:
        if isinstance(statement, ast.If):
            if mentions(name, statement.test) or any(_is_read(name, each) for each in _blocks(statement)):
                return True
        elif reads(name, statement) or _may_jump(statement):
            return True
        if _binds(name, statement):
            return False
    return None


def _may_jump(node: ast.AST) -> bool:
    if isinstance(node, ast.For | ast.While):
        return any(map(_may_jump, node.orelse))
    return isinstance(node, ast.Break | ast.Continue) or any(map(_may_jump, ast.iter_child_nodes(node)))


def _blocks(node: ast.AST) -> list[list[ast.stmt]]:
    if isinstance(node, ast.If | ast.For | ast.While):
        return [node.body, node.orelse]
    return [node.body] if isinstance(node, ast.FunctionDef | ast.With) else []


def read_tree(function: FunctionType) -> ast.FunctionDef:
    """A fresh tree of the function, which is proven to compile to the code that is loaded."""
    code = function.__code__
    if code.co_flags & SUSPENDS or INTROSPECTION & set(code.co_names) or not code.co_argcount:
        raise Unreadable(
            f"{function.__qualname__} is a generator, has no self, or inspects its own variables"
        )
    text = "".join(linecache.getlines(code.co_filename, function.__globals__))
    found = _definitions(text, future_flags(code)).get(code)
    if found is None:
        raise Unreadable(f"the source of {function.__qualname__} is missing, or has changed since its import")
    tree = copy.deepcopy(found)
    for node in list(ast.walk(tree)):
        for block in _blocks(node):
            block.append(ast.copy_location(ast.Pass(), block[-1] if block else node))
    return tree


def future_flags(code: CodeType) -> int:
    return code.co_flags & __future__.annotations.compiler_flag


def nested_code(code: CodeType) -> Iterator[CodeType]:
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield constant
            yield from nested_code(constant)


@functools.lru_cache(maxsize=8)
def _definitions(text: str, flags: int) -> dict[CodeType, ast.FunctionDef]:
    """The functions of a file, by the code that each compiles to. Code objects compare by value."""
    try:
        with warnings.catch_warnings(action="ignore"):  # the import has shown them already
            module = ast.parse(text)
            # A notebook compiles each statement alone, and without the imports calls compile differently.
            units = [
                module,
                *(ast.Module([each], []) for each in module.body if isinstance(each, ast.ClassDef)),
            ]
            compiled = [compile(unit, "<source>", "exec", flags, dont_inherit=True) for unit in units]
    except SyntaxError:
        return {}
    trees = {
        (node.name, min([node.lineno, *(each.lineno for each in node.decorator_list)])): node
        for node in ast.walk(module)
        if isinstance(node, ast.FunctionDef)
    }
    keys = {code: (code.co_name, code.co_firstlineno) for unit in compiled for code in nested_code(unit)}
    return {code: trees[key] for code, key in keys.items() if key in trees}
