"""Follows each norm's output through one method, along every branch, and lists the edits that fuse it.

The rule that keeps results right: a value that may be pending has one consumer, and on every path it
reaches either a function of `pending` or an edit that finishes it.
"""

import ast
import inspect
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import torch
from torch import nn

from bnorm_ocl.torch.convert.chain import Chain, Findings, Leg, makes_new_tensor, merged
from bnorm_ocl.torch.convert.names import Names
from bnorm_ocl.torch.convert.rewrite import Edit, Rewrite
from bnorm_ocl.torch.convert.source import Source, assigned_name, mentions, reads

SIMPLE = ast.Assign | ast.AnnAssign | ast.AugAssign | ast.Return | ast.Expr
# Expressions whose parts may run later, never or many times, or that bind a name.
IRREGULAR = ast.Lambda | ast.NamedExpr | ast.GeneratorExp | ast.ListComp | ast.SetComp | ast.DictComp
CONDITIONAL = ast.IfExp | ast.BoolOp | ast.Compare
FUNCTIONAL = {id(value) for name, value in vars(torch.nn.functional).items() if not name.endswith("_")}


class Follower:
    def __init__(self, findings: Findings, module: nn.Module, method: str, source: Source) -> None:
        self.findings, self.module, self.method, self.source = findings, module, method, source
        self.names = Names(source, module)
        self.added_operand: dict[ast.AST, ast.AST] = {}  # only one side of a sum can take in the other
        self.visited: set[tuple[Leg, str, ast.stmt, bool]] = set()

    def follow_all(self) -> None:
        for call in self._calls(self.source.tree):
            leg = Leg(self.module, self.method, Rewrite(self.source.digest, frozenset()))
            chain = self.findings.start(self.names.resolve(call.func), leg, self._has_fresh_input(call))
            if chain is not None:
                self._edit(chain, "call", call)
                self._follow_value(call, chain)

    def _calls(self, node: ast.AST) -> Iterator[ast.Call]:
        """The calls that can start a chain, in the order in which they run."""
        # Not under `try`, where a handler could find a pending value in a variable.
        if isinstance(node, IRREGULAR | ast.Try | ast.TryStar | ast.Match | ast.ClassDef):
            return
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) and node is not self.source.tree:
            return
        untaken = self._untaken_branch(node) if isinstance(node, ast.If) else []
        for child in ast.iter_child_nodes(node):
            if child not in untaken:
                yield from self._calls(child)
        if isinstance(node, ast.Call) and node.args and not isinstance(node.args[0], ast.Starred):
            yield node

    def _untaken_branch(self, statement: ast.If) -> list[ast.stmt]:
        return {True: statement.orelse, False: statement.body, None: []}[self.names.truth(statement.test)]

    def _has_fresh_input(self, call: ast.Call) -> bool:
        """Whether the argument comes straight from a convolution or a linear layer, and goes nowhere else."""
        value: ast.expr | None = call.args[0]
        if isinstance(value, ast.Name):
            name, statement = value.id, self.source.statement_of(call)
            previous: Any = next(reversed(self.source.before(statement)), None)
            made_here = isinstance(previous, ast.Assign) and assigned_name(previous) == name
            value = previous.value if made_here and self._is_last_use(name, statement) else None
        callees = self.names.resolve(value.func) if isinstance(value, ast.Call) else []
        return bool(callees) and all(map(makes_new_tensor, callees))

    def _is_last_use(self, name: str, statement: ast.stmt) -> bool:
        return (
            name in self.source.private_names
            and len(reads(name, statement)) == 1
            and not self.source.is_read_after(name, statement)
        )

    def _follow_value(self, node: ast.expr, chain: Chain) -> None:
        """`node` is an expression whose value may be pending."""
        user = self.source.parent[node]
        if isinstance(user, ast.Call) and user.args[:1] == [node]:
            self._follow_call(node, user, chain)
        elif isinstance(user, ast.Attribute) and getattr(self.source.parent[user], "func", None) is user:
            self._follow_call(node, self.source.parent[user], chain)
        elif isinstance(user, ast.BinOp) and isinstance(user.op, ast.Add):
            self._follow_add(node, user, user.left if node is user.right else user.right, chain)
        elif isinstance(user, ast.IfExp) and node is not user.test:
            self._follow_value(user, chain)
        elif isinstance(user, ast.AugAssign):
            self._follow_update(node, user, chain)
        elif isinstance(user, ast.stmt) and (name := assigned_name(user)) in self.source.private_names:
            self._follow_variable(name, self.source.after(user)[0], chain)
        elif isinstance(user, ast.Return) and self._returns_at_once(user):
            self.findings.leave(chain, self.module)
        else:
            self._stop(node, chain, f"its output is used in `{_quote(user)}`")

    def _returns_at_once(self, statement: ast.Return) -> bool:
        """Whether nothing runs before the caller has the value, such as the end of an autocast region."""
        cls: Any = type(self.module)
        plain = (
            inspect.getattr_static(cls, "forward") is self.source.function
            and cls.__call__ is nn.Module.__call__
        )
        return plain and not any(isinstance(each, ast.With) for each in self.source.ancestors(statement))

    def _follow_call(self, node: ast.expr, call: Any, chain: Chain) -> None:
        is_method = node not in call.args
        callees = [call.func.attr] if is_method else self.names.resolve(call.func)
        args = [self.names.resolve(each)[:1] for each in call.args if each is not node]
        kwargs = {each.arg: self.names.resolve(each.value)[:1] for each in call.keywords}
        results = []
        if None not in kwargs and all([*args, *kwargs.values()]):
            known = {name: values[0] for name, values in kwargs.items()}
            results = [
                self.findings.through(chain, each, *[values[0] for values in args], **known)
                for each in callees
            ]
        if all(result is None for result in results):
            self._stop(node, chain, f"its output goes to `{_quote(call.func)}`, which does not fuse")
            return
        self._edit(chain, "method" if is_method else "call", call)
        if all(isinstance(result, Chain) for result in results) and isinstance(results[0], Chain):
            self._follow_value(call, results[0])
        else:
            self._edit(chain, "finish", call)

    def _follow_update(self, node: ast.expr, update: ast.AugAssign, chain: Chain) -> None:
        if node is update.target and isinstance(update.op, ast.Add):
            self._follow_add(node, update, update.value, chain)
        else:
            self._stop(node, chain, f"`{_quote(update)}` changes a tensor in place")

    def _follow_add(
        self, node: ast.expr, add: ast.BinOp | ast.AugAssign, other: ast.expr, chain: Chain
    ) -> None:
        if chain.added or isinstance(other, ast.Constant) or self.added_operand.get(add, node) is not node:
            self._stop(node, chain, f"the sum `{_quote(add)}` has no residual for it")
        elif _comes_before(node, other) and not self._can_wait_for(other, chain):
            self._stop(node, chain, f"`{_quote(other)}` runs before the sum and might change its input")
        else:
            self.added_operand[add] = node
            chain = replace(chain, added=True)
            self._edit(chain, "add", add)
            self.findings.fuse(chain)
            if isinstance(add, ast.BinOp):
                self._follow_value(add, chain)
            else:
                self._follow_variable(ast.unparse(add.target), self.source.after(add)[0], chain)

    def _follow_variable(self, name: str, statement: ast.stmt, chain: Chain) -> None:
        """`name` may hold a pending value as `statement` begins."""
        # The branches of each `if` meet again, and following both onward would double the work every time.
        if (visit := (chain.legs[-1], name, statement, chain.added)) in self.visited:
            return
        self.visited.add(visit)
        if isinstance(statement, ast.If) and not mentions(name, statement.test):
            self._follow_branches(name, statement, chain)
        elif mentions(name, statement):
            self._follow_use(name, statement, chain)
        elif (following := self._next_statement(name, statement, chain)) is not None:
            self._follow_variable(name, following, chain)
        else:
            self._settle(name, statement, chain, self._obstacle(statement))

    def _follow_branches(self, name: str, statement: ast.If, chain: Chain) -> None:
        if not self._can_wait_for(statement.test, chain):
            self._settle(name, statement, chain, self._obstacle(statement.test))
            return
        for branch in (statement.body, statement.orelse):
            if branch is self._untaken_branch(statement):
                self._edit(chain, "settle", branch[0], name)
            else:
                self._follow_variable(name, branch[0], chain)

    def _follow_use(self, name: str, statement: ast.stmt, chain: Chain) -> None:
        if not isinstance(statement, SIMPLE) or not self._is_last_use(name, statement):
            self._settle(name, statement, chain, f"its output `{name}` is not used exactly once")
            return
        [use] = reads(name, statement)
        around = list(self.source.ancestors(use))
        earlier = [each for each in ast.walk(statement) if isinstance(each, ast.Call) and each not in around]
        if any(isinstance(each, IRREGULAR | CONDITIONAL) for each in around) or not all(
            self._can_wait_for(each, chain) for each in earlier if _comes_before(each, use)
        ):
            self._settle(name, statement, chain, self._obstacle(statement))
            return
        if assigned_name(statement) != name:
            # Where branches meet, another path may finish this variable, and the norm must not run twice.
            self._edit(chain, "release", self.source.after(statement)[0], name)
        self._follow_value(use, chain)

    def _next_statement(self, name: str, statement: ast.stmt, chain: Chain) -> ast.stmt | None:
        """What runs after a statement that does not mention `name`, if the norm can wait until then."""
        if isinstance(statement, ast.Assign) and assigned_name(statement):
            return self.source.after(statement)[0] if self._can_wait_for(statement.value, chain) else None
        if not isinstance(statement, ast.Pass):
            return None
        if following := self.source.after(statement):
            return following[0]
        owner = self.source.parent[statement]
        if isinstance(owner, ast.If) and self.source.is_bound_after(name, owner):
            return self.source.after(owner)[0]
        return None

    def _can_wait_for(self, expression: ast.expr, chain: Chain) -> bool:
        """Whether the norm gives the same result after the expression as before it."""
        nodes = list(ast.walk(expression))
        callees = [self.names.resolve(each.func) for each in nodes if isinstance(each, ast.Call)]
        if any(isinstance(each, IRREGULAR) for each in nodes):
            return False
        if callees and (chain.added or not chain.private):
            return False
        return all(values and all(_leaves_alone(each, chain) for each in values) for values in callees)

    def _obstacle(self, node: ast.AST) -> str:
        if isinstance(node, ast.Pass):
            return "its output is not activated before the end of the block"
        return f"it cannot safely wait until after `{_quote(node)}`"

    def _stop(self, node: ast.expr, chain: Chain, reason: str) -> None:
        if isinstance(node, ast.Name):
            self._settle(node.id, self.source.statement_of(node), chain, reason)
        else:
            self._edit(chain, "finish", node)
            self.findings.stop(chain, f"{reason} ({self.source.where(node)})")

    def _settle(self, name: str, statement: ast.stmt, chain: Chain, reason: str) -> None:
        self._edit(chain, "settle", statement, name)
        self.findings.stop(chain, f"{reason} ({self.source.where(statement)})")

    def _edit(self, chain: Chain, action: Any, node: ast.AST, variable: str = "") -> None:
        edit = Edit(action, self.source.index[node], variable)
        leg = chain.legs[-1]
        leg.recipe = merged(leg.recipe, Rewrite(self.source.digest, frozenset({edit})))


def _leaves_alone(callee: object, chain: Chain) -> bool:
    if isinstance(callee, nn.Module):
        return set(chain.norms).isdisjoint(callee.modules())
    return id(callee) in FUNCTIONAL


def _comes_before(first: ast.expr, second: ast.expr) -> bool:
    return (first.lineno, first.col_offset) < (second.lineno, second.col_offset)


def _quote(node: ast.AST) -> str:
    line = ast.unparse(node).splitlines()[0]
    return line if len(line) <= 60 else line[:57] + "..."
