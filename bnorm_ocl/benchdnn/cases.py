"""Turns one value of every option, and the sizes, into a problem or a reason to skip it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from bnorm_ocl.activations import IDENTITY, Activation
from bnorm_ocl.benchdnn.formatter import format_words
from bnorm_ocl.benchdnn.options import Lacking
from bnorm_ocl.benchdnn.sizes import Sizes
from bnorm_ocl.flags import Flags
from bnorm_ocl.problem import Problem


class Value(NamedTuple):
    text: str
    meaning: Any


@dataclass(frozen=True)
class Case:
    problem: Problem | None  # None if skipped
    text: str  # the words that give this case alone
    skip: str | None
    inplace: bool
    name: str
    repeats: int  # how often a network has the layer: the 3 of n"name*3"


def make_case(norm: str, values: Mapping[str, Value], sizes: Sizes) -> Case:
    chosen = {name: value.meaning for name, value in values.items()}
    sizes = sizes._replace(mb=chosen["mb"] or sizes.mb)
    text = format_words(norm, {name: value.text for name, value in values.items() if name != "mb"}, sizes)
    try:
        problem, skip = _problem(norm, chosen, sizes), None
    except ValueError as refusal:  # comma lists cross into combinations that nobody asked for
        problem, skip = None, str(refusal)
    repeated = re.fullmatch(r"(.*)\*([0-9]{1,9})", sizes.name)
    name, repeats = (repeated[1], int(repeated[2])) if repeated else (sizes.name, 1)
    return Case(problem, text, skip, chosen["inplace"], name, repeats)


def _problem(norm: str, chosen: Mapping[str, Any], sizes: Sizes) -> Problem:
    for meaning in chosen.values():
        if isinstance(meaning, Lacking):
            raise ValueError(f"not supported: {meaning.reason}")
    flags, (direction, prop) = chosen["flags"], chosen["dir"]
    layout = _layout(chosen["tag"], len(sizes.spatial))
    axes = (*sizes.spatial, sizes.ic) if layout.endswith("c") else (sizes.ic, *sizes.spatial)
    return Problem(
        norm,
        (sizes.mb, *axes),
        chosen["dt"],
        layout,
        groups=sizes.groups,
        prop=prop,
        direction=direction,
        given_stats=Flags.GIVEN_STATS in flags,
        scale=Flags.SCALE in flags,
        shift=Flags.SHIFT in flags,
        eps=sizes.eps,
        activation=_activation(chosen),
        residual=chosen["residual"] or Flags.ADD_RELU in flags,
        pre_bias=chosen["pre-bias"],
        masked=chosen["masked"],
        running=chosen["running"],
        per_activation=chosen["per-activation"],
        recompute=chosen["recompute"],
        phase=chosen["phase"],
        ranks=chosen["ranks"],
    )


def _layout(tag: str, spatial_rank: int) -> str:
    spatial = "dhw"[3 - spatial_rank :]
    layout = {"abx": f"nc{spatial}", "axb": f"n{spatial}c"}.get(tag, tag)
    if len(layout) != spatial_rank + 2:
        raise ValueError(f"the tag {tag} does not fit a problem of rank {spatial_rank + 2}")
    return layout


def _activation(chosen: Mapping[str, Any]) -> Activation:
    relu = Activation("relu")
    chain = [relu] if chosen["flags"] & (Flags.RELU | Flags.ADD_RELU) else []
    chain += [each for each in (*chosen["attr-post-ops"], chosen["activation"]) if each != IDENTITY]
    if len(chain) > 1 and set(chain) != {relu}:  # a second ReLU changes nothing
        raise ValueError("not supported: more than one activation")
    return chain[0] if chain else IDENTITY
