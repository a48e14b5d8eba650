"""Puts our methods on a module itself, not on its class, and keeps them right in copies and pickles."""

import functools
import inspect
from collections.abc import Callable, Mapping
from types import MethodType
from typing import Any

from torch import nn

from bnorm_ocl.torch.convert.pending import finish
from bnorm_ocl.torch.convert.rewrite import PREFIX, Rewrite, rewritten
from bnorm_ocl.torch.convert.source import Unreadable

Recipe = Rewrite | Callable[..., Any]  # edits to the class's method, or a function from `forwards`


class Override:
    """One method of one class, made by one recipe. All modules that need it share it."""

    def __init__(self, name: str, original: Any, recipe: Recipe) -> None:
        fused = rewritten(original, recipe) if isinstance(recipe, Rewrite) else recipe
        innermost = inspect.unwrap(original)
        code = innermost.__code__

        def deferring(module: nn.Module, /, *args: Any, **kwargs: Any) -> Any:
            # Other code may have patched, replaced or reloaded the class.
            current = getattr(type(module), name)
            unchanged = current is original and innermost.__code__ is code
            return (fused if unchanged else current)(module, *args, **kwargs)

        def method(module: nn.Module, /, *args: Any, **kwargs: Any) -> Any:
            return finish(deferring(module, *args, **kwargs))

        # Dynamo counts recompilations by code object, so all classes must not share one.
        for function in (deferring, method):
            function.__code__ = function.__code__.replace()
        self.name, self.recipe, self.deferring = name, recipe, deferring
        self.method = functools.wraps(original)(method)

    def __deepcopy__(self, memo: dict[int, Any]) -> "Override":
        return self


_override = functools.cache(Override)


def can_override(module: nn.Module, name: str) -> bool:
    """Not if other code has set the method on the module, or if the class pickles in its own way."""
    cls: Any = type(module)
    usual = cls.__reduce_ex__ is object.__reduce_ex__ and cls.__reduce__ is object.__reduce__
    return usual and (name not in vars(module) or name in installed(module))


def installed(module: nn.Module) -> dict[str, Recipe]:
    """Our methods on the module, less those that other code has replaced since."""
    return {
        each.name: each.recipe
        for each in vars(module).values()
        if isinstance(each, Override)
        and getattr(vars(module).get(each.name), "__func__", None) is each.method
    }


def install(module: nn.Module, recipes: Mapping[str, Recipe]) -> None:
    state = vars(module)
    for name, recipe in recipes.items():
        try:
            override = _override(name, getattr(type(module), name), recipe)
        except (AttributeError, Unreadable):  # a pickle, loaded beside other source: it runs unfused
            continue
        state[PREFIX + name] = override
        state[name] = MethodType(override.method, module)
        state.update({special: MethodType(function, module) for special, function in SPECIAL.items()})


def uninstall(module: nn.Module) -> None:
    for key in _our_keys(module):
        del vars(module)[key]


def _our_keys(module: nn.Module) -> list[str]:
    overrides = [key for key, value in vars(module).items() if isinstance(value, Override)]
    return [*overrides, *installed(module), *SPECIAL] if overrides else []


def _reduce(module: nn.Module, protocol: int) -> tuple[Any, ...]:
    ours = _our_keys(module)
    state = module.__getstate__()
    if isinstance(state, dict):
        state = {key: value for key, value in state.items() if key not in ours}
    return restore, (type(module), installed(module)), state


def restore(cls: type[nn.Module], recipes: Mapping[str, Recipe]) -> nn.Module:
    """Pickles name this function, so it must keep its name and its place."""
    module = cls.__new__(cls)
    install(module, recipes)
    return module


def _replicate(module: nn.Module) -> nn.Module:
    replica = type(module)._replicate_for_data_parallel(module)
    uninstall(replica)
    install(replica, installed(module))
    return replica


# Pickle, copy and DataParallel look these up on the instance. By default they would drop the bound methods,
# or leave the copy's bound to the original.
SPECIAL: dict[str, Callable[..., Any]] = {
    "__reduce_ex__": _reduce,
    "_replicate_for_data_parallel": _replicate,
}
