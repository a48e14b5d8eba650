"""pyopencl arrays in, the same out, with no wait."""

import gc
import sys
import threading

import numpy as np
import pyopencl as cl
import pyopencl.array as cla
import pytest
from helpers import complete_inputs, describe, every_way, opencl_queue, outputs_of, problem
from pyopencl.tools import SVMAllocator

from bnorm_ocl import BatchNormDesc, Engine, Primitive, batch_norm
from bnorm_ocl.check import compare
from bnorm_ocl.runtime import eventless

FORWARD = "--dir=FWD_D --tag=axb --flags=CHA --masked=true --running=torch:0.1 mb3ic32ih4iw6"
BACKWARD = "--gnorm --dir=BWD_DW --dt=bf16 --tag=abx --flags=CH --pre-bias=sample g2mb3ic6ih4iw8"
FILL = 0x5A

both = pytest.mark.parametrize("words", [FORWARD, BACKWARD], ids=["forward", "backward"])
linux = pytest.mark.skipif(sys.platform != "linux", reason="elsewhere every launch has an event")


@pytest.fixture
def queue(engine):
    return opencl_queue(engine)


def prepare(engine, words):
    chosen = problem(words)
    inputs = complete_inputs(engine, chosen)
    return chosen, Primitive(describe(engine, chosen)), inputs


def upload(queue, arrays, allocator=None):
    return {name: cla.to_device(queue, array, allocator=allocator) for name, array in arrays.items()}


def download(arrays):
    return {name: array.get() for name, array in arrays.items()}


@both
@pytest.mark.parametrize("memory", ["buffer", "svm"])
def test_device_arrays_give_device_arrays(engine, queue, words, memory):
    if memory == "svm" and not cl.characterize.has_coarse_grain_buffer_svm(queue.device):
        pytest.skip("the device has no shared virtual memory")
    chosen, primitive, inputs = prepare(engine, words)
    allocator = SVMAllocator(queue.context, alignment=0, queue=queue) if memory == "svm" else None
    result = primitive.execute(**upload(queue, inputs, allocator))
    assert isinstance(result.event, cl.Event)
    outputs = outputs_of(chosen, result)
    assert all(isinstance(array, cla.Array) for array in outputs.values())
    compare(chosen, inputs, download(outputs))


def test_buffers_after_shared_virtual_memory_is_freed(engine, queue):
    if not cl.characterize.has_coarse_grain_buffer_svm(queue.device):
        pytest.skip("the device has no shared virtual memory")
    chosen, primitive, inputs = prepare(engine, FORWARD)
    for allocator in (cl.tools.SVMAllocator(queue.context, queue=queue), None):
        compare(chosen, inputs, {"dst": primitive.execute(**upload(queue, inputs, allocator)).dst.get()})
        gc.collect()
        queue.finish()


@both
@pytest.mark.parametrize(
    "skips", [(16, 16), (1, 1), (16, 1), (1, 16)], ids=["aligned", "odd_element", "odd_inputs", "odd_outputs"]
)
def test_arrays_at_offsets_in_one_buffer(engine, queue, words, skips):
    chosen, primitive, inputs = prepare(engine, words)
    outputs = outputs_of(chosen, primitive.execute(**{name: array.copy() for name, array in inputs.items()}))
    arrays = {name: np.zeros_like(array) for name, array in outputs.items()} | inputs
    slot = 64 * (max(array.nbytes for array in arrays.values()) // 64 + 4)
    whole = cla.to_device(queue, np.full(slot * len(arrays), FILL, np.uint8))
    placed, beside = {}, np.ones(whole.size, bool)
    for index, (name, array) in enumerate(arrays.items()):
        offset = index * slot + skips[name in inputs] * array.itemsize
        placed[name] = cla.Array(queue, array.shape, array.dtype, data=whole.base_data, offset=offset)
        placed[name].set(array)
        beside[offset : offset + array.nbytes] = name not in outputs
    before = whole.get()
    primitive.execute(**placed)
    compare(chosen, inputs, download({name: placed[name] for name in outputs}))
    np.testing.assert_array_equal(whole.get()[beside], before[beside])


@both
def test_in_place(engine, queue, words):
    chosen, primitive, inputs = prepare(engine, words)
    source, target = ("diff_dst", "diff_src") if chosen.backward else ("src", "dst")
    arrays = upload(queue, inputs)
    result = primitive.execute(**arrays, **{target: arrays[source]})
    assert getattr(result, target) is arrays[source]
    compare(chosen, inputs, {target: arrays[source].get()})


VIEWS = {
    "sliced": ((3, 4, 6, 67), lambda array: array[:, :, :, 1:-2:2]),
    "reversed": ((3, 4, 6, 32), lambda array: array[::-1, :, ::-1]),
    "fortran": ((32, 6, 4, 3), lambda array: array.transpose((3, 2, 1, 0))),
}


@pytest.mark.parametrize("form", VIEWS)
def test_strided_arrays_in_and_out(engine, queue, form):
    chosen, primitive, inputs = prepare(engine, FORWARD)
    shape, view = VIEWS[form]
    src, dst = np.full(shape, 7, np.float32), np.full(shape, 7, np.float32)
    view(src)[...] = inputs["src"]
    wholes = upload(queue, {"src": src, "dst": dst})
    primitive.execute(**upload(queue, inputs) | {name: view(array) for name, array in wholes.items()})
    dst = wholes["dst"].get()
    compare(chosen, inputs, {"dst": view(dst)})
    view(dst)[...] = 7
    assert (dst == 7).all()


def test_interleaved_arrays_do_not_overlap_but_a_reversed_one_does(engine, queue):
    chosen, primitive, inputs = prepare(engine, FORWARD)
    pairs = cla.to_device(queue, np.repeat(inputs["src"], 2, axis=-1))
    even, odd = pairs[:, :, :, 0::2], pairs[:, :, :, 1::2]
    with pytest.raises(ValueError, match="dst: overlaps src"):
        primitive.execute(**upload(queue, inputs) | {"src": even, "dst": even[::-1]})
    for dst, first in ((odd, 1), (even, 0)):
        primitive.execute(**upload(queue, inputs) | {"src": even, "dst": dst})
        compare(chosen, inputs, {"dst": pairs.get()[..., first::2]})


def test_a_broadcast_input(engine, queue):
    chosen, primitive, inputs = prepare(engine, FORWARD)
    row = np.linspace(-1, 1, 32, dtype=np.float32)
    inputs["residual"] = np.broadcast_to(row, chosen.shape).copy()
    data = cla.to_device(queue, row).base_data
    residual = cla.Array(queue, chosen.shape, row.dtype, strides=(0, 0, 0, 4), data=data)
    compare(
        chosen, inputs, {"dst": primitive.execute(**upload(queue, inputs) | {"residual": residual}).dst.get()}
    )


@pytest.mark.parametrize("through", ["wait_for", "the array's events"])
def test_execute_waits_on_the_device_and_not_on_the_host(engine, queue, through):
    chosen, primitive, inputs = prepare(engine, FORWARD)
    primitive.execute(**upload(queue, inputs)).event.wait()  # builds the kernels, and sizes the scratchpad
    arrays = upload(queue, inputs | {"src": np.zeros_like(inputs["src"])})
    late = cla.to_device(queue, inputs["src"])
    other, gate = cl.CommandQueue(queue.context), cl.UserEvent(queue.context)
    done = threading.Event()

    def open_gate():
        done.wait(timeout=20)  # so that a call that blocks fails the test and does not hang it
        gate.set_status(cl.command_execution_status.COMPLETE)

    threading.Thread(target=open_gate).start()
    try:
        arrived = cl.enqueue_copy(other, arrays["src"].base_data, late.base_data, wait_for=[gate])
        other.flush()
        if through != "wait_for":
            arrays["src"].add_event(arrived)
        result = primitive.execute(**arrays, wait_for=[arrived] if through == "wait_for" else None)
        assert result.event.command_execution_status != cl.command_execution_status.COMPLETE
    finally:
        done.set()
    compare(chosen, inputs, {"dst": result.dst.get(queue=other)})


@linux
def test_the_event_follows_launches_that_have_none(engine, queue, monkeypatch):
    monkeypatch.setattr(eventless, "suits", lambda _: True)
    chosen, _, inputs = prepare(engine, "--tag=axb --flags=CH mb64ic64ih32iw32")
    other = cl.CommandQueue(queue.context)
    for desc in every_way(engine, chosen):
        arrays = upload(queue, inputs | {"dst": np.zeros(chosen.shape, np.float32)})
        event = Primitive(desc).execute(**arrays).event
        queue.flush()
        assert event.command_type == cl.command_type.BARRIER
        compare(chosen, inputs, {"dst": arrays["dst"].get(queue=other)})


@linux
@pytest.mark.filterwarnings("ignore::pyopencl.CompilerWarning")
def test_a_launch_without_an_event_names_its_error(queue):
    kernel = cl.Kernel(
        cl.Program(queue.context, "kernel void unset(global int *p) { *p = 1; }").build(), "unset"
    )
    with pytest.raises(cl.Error, match="INVALID_KERNEL_ARGS"):
        eventless.launch(queue, kernel, 1, 1)


def test_a_profiling_queue_gets_the_kernels_event(engine, queue):
    _, primitive, inputs = prepare(engine, FORWARD)
    profiling = cl.CommandQueue(queue.context, properties=cl.command_queue_properties.PROFILING_ENABLE)
    event = primitive.execute(**upload(profiling, inputs)).event
    event.wait()
    assert event.command_type == cl.command_type.NDRANGE_KERNEL
    assert event.profile.end > event.profile.start


def test_another_queue_and_a_callers_scratchpad(engine, queue):
    chosen, _, inputs = prepare(engine, "--tag=axb --flags=CH mb9ic48ih32iw24")
    other = cl.CommandQueue(queue.context)
    for desc in every_way(engine, chosen):
        scratchpad = cla.to_device(other, np.full(desc.scratchpad_size + 1, 0xFF, np.uint8))
        result = Primitive(desc).execute(**upload(other, inputs), queue=other, scratchpad=scratchpad)
        assert result.event.command_queue == other
        compare(chosen, inputs, download(outputs_of(chosen, result)))


def test_an_engine_on_the_callers_queue(queue):
    own = cl.CommandQueue(cl.Context([queue.device]))
    src = cla.to_device(own, np.float32([[1, 5], [3, 1]]))
    dst = Primitive(BatchNormDesc(Engine(own), src.shape, src.dtype, "nc", eps=0)).execute(src=src).dst
    np.testing.assert_allclose(dst.get(), [[-1, 1], [1, -1]], rtol=1e-6)
    np.testing.assert_allclose(batch_norm(src, eps=0).get(), dst.get(), rtol=1e-6)


def test_refusals_write_nothing(engine, queue):
    chosen, primitive, inputs = prepare(engine, FORWARD)
    foreign = cl.CommandQueue(cl.Context([queue.device]))
    pair = cla.to_device(queue, np.ones(chosen.size + 4, np.float32))
    arrays = upload(queue, inputs | {"dst": np.full(chosen.shape, 7, np.float32)})
    before = download(arrays | {"pair": pair})
    read_only = cl.Buffer(queue.context, cl.mem_flags.READ_ONLY, chosen.nbytes)
    for name, fault in [
        ("scale", {"scale": cla.to_device(foreign, inputs["scale"])}),
        ("queue", {"queue": foreign}),
        ("dst", {"src": pair[:-4].reshape(chosen.shape), "dst": pair[4:].reshape(chosen.shape)}),
        ("dst", {"dst": cla.Array(queue, chosen.shape, np.float32, data=read_only)}),
        ("shift", {"shift": arrays["shift"][1:]}),
    ]:
        with pytest.raises((ValueError, TypeError), match=name):
            primitive.execute(**arrays | fault)
    np.testing.assert_equal(download(arrays | {"pair": pair}), before)
