"""`init_conf`: takes the parameters from the caller, the environment, a table or the model."""

from dataclasses import replace

from bnorm_ocl import environment, model, table
from bnorm_ocl.hardware import Hardware
from bnorm_ocl.params import FIELDS, Conf, Pins
from bnorm_ocl.validity import why_invalid
from bnorm_ocl.view import Lowered


def init_conf(lowered: Lowered, hardware: Hardware, deterministic: bool, params: Pins) -> Conf:
    """Pinned parameters are an explicit request: they skip the tables, and may ask for atomics."""
    settings = environment.read()
    inherited = settings.pins
    if "reduction" in params or "atomics" in params:
        inherited = {name: value for name, value in inherited.items() if name not in ("reduction", "atomics")}
    pins = inherited | params
    if settings.tables and not pins:
        for conf, source in table.lookup(lowered, hardware):
            if not (deterministic and conf.reduction == "atomic") and not why_invalid(
                conf, lowered, hardware
            ):
                return replace(conf, sources=dict.fromkeys(FIELDS, source))
    try:
        _, conf = model.rank(lowered, hardware, pins, deterministic)[0]
    except ValueError as error:
        raise ValueError(f"{'params' if params else 'BN_PARAMS'}: {error}") from None
    sources = dict.fromkeys(FIELDS, "model")
    for source, given in (("environment", inherited), ("params", params)):
        sources |= {"reduction" if name == "atomics" else name: source for name in given}
    return replace(conf, sources=sources)
