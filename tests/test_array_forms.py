"""NumPy arrays that are not dense, native or writable give the clean array's result."""

import tracemalloc

import numpy as np
import pytest
from helpers import complete_inputs, describe, outputs_of, problem

from bnorm_ocl import Primitive
from bnorm_ocl.check import compare

FILL = 0x5A


def carve(like, shape, skip_bytes=0):
    """An array in the middle of a larger allocation, and that allocation's bytes."""
    nbytes = int(np.prod(shape)) * like.itemsize
    whole = np.full(nbytes + 128 + skip_bytes, FILL, np.uint8)
    return whole[64 + skip_bytes :][:nbytes].view(like.dtype).reshape(shape), whole


def sliced(like, folder):
    array, whole = carve(like, (*like.shape[:-1], 2 * like.shape[-1] + 3))
    return array[..., 1:-2:2], whole


def reversed_(like, folder):
    array, whole = carve(like, like.shape)
    return np.flip(array), whole


def fortran(like, folder):
    array, whole = carve(like, like.shape[::-1])
    return array.T, whole


def byte_swapped(like, folder):
    array, whole = carve(like, like.shape)
    return array.view(like.dtype.newbyteorder()), whole


def odd_element(like, folder):
    return carve(like, like.shape, like.itemsize)


def odd_byte(like, folder):
    return carve(like, like.shape, 1)


def memory_mapped(like, folder):
    whole = np.memmap(folder / str(len(list(folder.iterdir()))), np.uint8, "w+", shape=like.nbytes + 128)
    whole[:] = FILL
    return whole[64:-64].view(like.dtype).reshape(like.shape), whole


FORMS = [sliced, reversed_, fortran, byte_swapped, odd_element, odd_byte, memory_mapped]


@pytest.fixture(
    params=[
        "--dir=FWD_D --tag=axb --flags=CHA --masked=true --running=torch:0.1 mb3ic32ih4iw6",
        "--dir=BWD_DW --tag=axb --flags=CHA --masked=true mb3ic32ih4iw6",
        "--gnorm --dir=FWD_D --dt=f16 --tag=abx --flags=CH --pre-bias=sample g2mb3ic6ih4iw8",
        "--gnorm --dir=BWD_DW --dt=f16 --tag=abx --flags=CH --pre-bias=sample g2mb3ic6ih4iw8",
    ],
    ids=["batch_forward", "batch_backward", "group_forward", "group_backward"],
)
def case(request, engine):
    chosen = problem(request.param)
    inputs = complete_inputs(engine, chosen)
    inputs.pop("running_count", None)
    return chosen, Primitive(describe(engine, chosen)), inputs


def execute(chosen, primitive, inputs):
    return outputs_of(chosen, primitive.execute(**{name: array.copy() for name, array in inputs.items()}))


def native(arrays):
    return {name: array.astype(array.dtype.newbyteorder("=")) for name, array in arrays.items()}


@pytest.mark.parametrize("form", FORMS)
def test_inputs_in_any_form(case, form, tmp_path):
    chosen, primitive, inputs = case
    passed = {name: form(array, tmp_path)[0] for name, array in inputs.items()}
    for name, array in passed.items():
        array[...] = inputs[name]
        array.flags.writeable = name.startswith("running")
    outputs = native(outputs_of(chosen, primitive.execute(**passed)))
    compare(chosen, inputs, outputs)
    if form not in (odd_element, odd_byte):  # those may take narrower loads, which sum in another order
        np.testing.assert_equal(outputs, execute(chosen, primitive, inputs))


@pytest.mark.parametrize("form", FORMS)
def test_outputs_in_any_form_and_nothing_beside_them(case, form, tmp_path):
    chosen, primitive, inputs = case
    placed = {name: form(array, tmp_path) for name, array in execute(chosen, primitive, inputs).items()}
    outputs = {name: array for name, (array, _) in placed.items()}
    for name in outputs.keys() & inputs.keys():
        outputs[name][...] = inputs[name]
    result = primitive.execute(**inputs | outputs)
    assert all(getattr(result, name) is array for name, array in outputs.items())
    compare(chosen, inputs, native(outputs))
    for name, (array, whole) in placed.items():
        array[...] = np.full(array.itemsize, FILL, np.uint8).view(array.dtype)[0]
        assert (whole == FILL).all(), name


@pytest.mark.parametrize("form", FORMS)
def test_in_place_in_any_form(case, form, tmp_path):
    chosen, primitive, inputs = case
    source, target = ("diff_dst", "diff_src") if chosen.backward else ("src", "dst")
    array, _ = form(inputs[source], tmp_path)
    array[...] = inputs[source]
    primitive.execute(**native(inputs) | {source: array, target: array})
    compare(chosen, inputs, native({target: array}))


def test_broadcast_inputs(engine):
    chosen = problem("--dir=FWD_D --tag=axb --flags=CHA --masked=true --running=torch:0.1 mb3ic32ih4iw6")
    primitive, inputs = Primitive(describe(engine, chosen)), complete_inputs(engine, chosen)
    for name in ("src", "residual", "mask", "scale"):
        inputs[name] = np.broadcast_to(inputs[name][:1], inputs[name].shape)
    clean = execute(chosen, primitive, inputs)
    assert np.isfinite(clean["dst"]).all()
    np.testing.assert_equal(outputs_of(chosen, primitive.execute(**inputs)), clean)


def test_inputs_are_left_alone(case):
    _, primitive, inputs = case
    before = {name: array.tobytes() for name, array in inputs.items() if not name.startswith("running")}
    primitive.execute(**inputs)
    assert {name: inputs[name].tobytes() for name in before} == before


@pytest.mark.parametrize("tag", ["axb", "abx"])
def test_dense_arrays_are_not_copied_on_the_host(engine, tag):
    chosen = problem(f"--tag={tag} --flags=CH mb9ic48ih64iw48")
    primitive, inputs = Primitive(describe(engine, chosen)), complete_inputs(engine, chosen)
    dst = primitive.execute(**inputs).dst
    tracemalloc.start()
    primitive.execute(**inputs, dst=dst)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < chosen.nbytes / 10
