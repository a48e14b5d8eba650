"""Shortens a network's first step under CUDA, by compiling the programs of its layers side by side."""

from collections.abc import Iterator, Sequence

from bnorm_ocl import model
from bnorm_ocl.descriptor import Descriptor
from bnorm_ocl.hardware import Hardware
from bnorm_ocl.problem import Problem
from bnorm_ocl.stages import variant_of
from bnorm_ocl.variant import Binding
from bnorm_ocl.view import lower

_NEAR_TIE = 1.25


def likely_sources(problems: Sequence[Problem], hardware: Hardware, binding: Binding) -> Iterator[str]:
    """The programs that the model nearly ties on, which other layers of their kind tend to choose."""
    for lowered in map(lower, problems):
        ranked = model.rank(lowered, hardware)
        for time_us, conf in ranked:
            if time_us < _NEAR_TIE * ranked[0][0]:
                yield variant_of(conf, lowered, hardware).source(binding)


def compile_with_others(desc: Descriptor, later: Sequence[Problem], binding: Binding) -> None:
    likely = likely_sources([*later, desc.problem], desc.engine.hardware, binding)
    desc.engine.runtime.binaries.prepare(desc.variant.source(binding), likely)  # type: ignore[attr-defined]
