"""What `execute` remembers between calls, how it orders its work, and what it lets go of."""

import gc
import threading
import weakref
from contextlib import contextmanager

import ml_dtypes
import numpy as np
import pyopencl as cl
import pyopencl.array as cla
import pytest
from helpers import opencl_queue
from pyopencl.tools import ImmediateAllocator, MemoryPool

from bnorm_ocl import BatchNormDesc, Primitive, batch_norm, host_arrays

X = np.float32([[1, 5], [3, 1]])
Y = np.float32([[-1, 1], [1, -1]])  # X, normalized with eps=0
COMPLETE = cl.command_execution_status.COMPLETE


@pytest.fixture
def queue(engine):
    return opencl_queue(engine)


@pytest.fixture
def primitive(engine):
    primitive = Primitive(BatchNormDesc(engine, X.shape, "f32", "nc", eps=0))
    primitive.execute(src=X)  # builds the kernels
    return primitive


@pytest.fixture
def no_collector():
    gc.disable()
    yield
    gc.enable()


@contextmanager
def closed_gate(queue):
    gate = cl.UserEvent(queue.context)
    try:
        yield gate
    finally:
        gate.set_status(COMPLETE)


def assert_normalized(array, expected=Y):
    np.testing.assert_allclose(array.get() if isinstance(array, cla.Array) else array, expected, rtol=1e-6)


def test_the_address_is_numpys():
    whole = np.zeros((4, 6), ml_dtypes.bfloat16)
    for array in (whole, whole[::-1, 1:], np.broadcast_to(whole[1], (2, 6)), np.zeros(()), np.zeros(0)):
        assert host_arrays.address(array) == array.ctypes.data


def test_an_array_whose_attributes_changed_is_checked_again(primitive, queue):
    src, dst = cla.to_device(queue, X), cla.zeros(queue, X.shape, X.dtype)
    for _ in range(2):
        assert_normalized(primitive.execute(src=src, dst=dst).dst)
    src.base_data = cla.to_device(queue, -X).base_data
    assert_normalized(primitive.execute(src=src, dst=dst).dst, -Y)
    dst.offset = 4
    with pytest.raises(ValueError, match="dst: reaches from byte 4 to 20"):
        primitive.execute(src=src, dst=dst)
    dst.offset = -4
    with pytest.raises(ValueError, match="dst: reaches from byte -4"):
        primitive.execute(src=src, dst=dst)


def test_the_same_arrays_in_other_roles_and_on_other_queues(primitive, queue):
    a, b, other = cla.to_device(queue, X), cla.to_device(queue, X), cl.CommandQueue(queue.context)
    primitive.execute(src=a, dst=b)
    a.set(-X)
    b.set(X)
    assert_normalized(primitive.execute(dst=a, src=b).dst)
    assert primitive.execute(dst=a, src=b, queue=other).event.command_queue == other


def test_repeated_calls_give_outputs_of_their_own(primitive, queue):
    src = cla.to_device(queue, X)
    first = primitive.execute(src=src)
    src.set(-X)
    assert_normalized(primitive.execute(src=src).dst, -Y)
    assert first.dst.events == [first.event]
    assert_normalized(first.dst)


def test_no_memory_outlives_its_arrays(primitive, queue, no_collector):
    pool = MemoryPool(ImmediateAllocator(queue))
    src = cla.to_device(queue, X, allocator=pool)
    for _ in range(2):
        dst = cla.empty_like(src)
        primitive.execute(src=src, dst=dst).event.wait()
        del dst
        assert pool.active_blocks == 1
    primitive.execute(src=src, dst=src).event.wait()
    del src
    assert pool.active_blocks == 0


def test_a_primitive_dies_with_its_last_reference(engine, queue, no_collector):
    primitive, src = Primitive(BatchNormDesc(engine, X.shape, "f32", "nc")), cla.to_device(queue, X)
    primitive.execute(src=X)
    primitive.execute(src=src)
    watched = weakref.ref(primitive), weakref.ref(primitive.launcher())
    del primitive
    assert [reference() for reference in watched] == [None, None]


def test_the_default_queue_is_srcs_in_any_order_of_keywords(engine, queue):
    other = cl.CommandQueue(queue.context)
    primitive = Primitive(BatchNormDesc(engine, X.shape, "f32", "nc", "C"))
    result = primitive.execute(scale=cla.to_device(queue, X[0]), src=cla.to_device(other, X))
    assert result.event.command_queue == other


@pytest.mark.parametrize("name", ["src", "dst"])
def test_a_repeated_call_waits_for_a_new_write_on_another_queue(primitive, queue, name):
    arrays = {"src": cla.to_device(queue, X), "dst": cla.to_device(queue, X)}
    other, late = cl.CommandQueue(queue.context), cla.to_device(queue, -X)
    primitive.execute(**arrays).event.wait()
    with closed_gate(queue) as gate:
        arrays[name].add_event(cl.enqueue_copy(other, arrays[name].data, late.data, wait_for=[gate]))
        other.flush()
        event = primitive.execute(**arrays).event
        queue.flush()
        threading.Event().wait(0.05)
        assert event.command_execution_status != COMPLETE
    assert_normalized(arrays["dst"], -Y if name == "src" else Y)


def test_only_an_in_order_queues_own_events_are_left_out(primitive, queue, monkeypatch):
    unordered = cl.command_queue_properties.OUT_OF_ORDER_EXEC_MODE_ENABLE
    if not queue.device.queue_properties & unordered:
        pytest.skip("the device has no out-of-order queues")
    runtime, waits = primitive.desc.engine.runtime, []
    enqueue = runtime.enqueue
    monkeypatch.setattr(runtime, "enqueue", lambda *given: waits.append(given[-1]) or enqueue(*given))
    for each in (queue, cl.CommandQueue(queue.context, properties=unordered)):
        src = cla.to_device(each, X)
        src.add_event(cl.enqueue_marker(each))
        assert_normalized(primitive.execute(src=src).dst)
    assert waits == [None, src.events]


def test_an_output_keeps_its_unfinished_upload(primitive, queue):
    """Dropping that event would make the host wait."""
    src, dst = cla.to_device(queue, X), cla.empty(queue, X.shape, X.dtype)
    with closed_gate(queue) as gate:
        upload = cl.enqueue_copy(queue, dst.data, X, is_blocking=False, wait_for=[gate])
        dst.add_event(upload)
        event = primitive.execute(src=src, dst=dst).event
        assert dst.events == [upload, event]
    assert_normalized(dst)
    assert [primitive.execute(src=src, dst=dst).event] == dst.events


def test_numpy_arrays_are_copied_only_after_wait_for(primitive, queue):
    src, gate = np.zeros_like(X, order="F"), cl.UserEvent(queue.context)

    def arrive():
        src[...] = X
        gate.set_status(COMPLETE)

    threading.Timer(0.05, arrive).start()
    assert_normalized(primitive.execute(src=src, wait_for=[gate]).dst)


def test_wait_for_takes_any_iterable_of_events(primitive, queue):
    src = cla.to_device(queue, X)
    with closed_gate(queue) as gate:
        event = primitive.execute(src=src, wait_for=iter([gate])).event
        queue.flush()
        threading.Event().wait(0.05)
        assert event.command_execution_status != COMPLETE
    with pytest.raises(TypeError, match="wait_for"):
        primitive.execute(src=src, wait_for=event)


def test_a_pool_lends_nothing_to_another_queue_nor_to_a_dense_copy(primitive, queue):
    pool = MemoryPool(ImmediateAllocator(queue))
    src = cla.to_device(queue, X.T.copy(), allocator=pool)
    for view in (src, src.T):
        primitive.execute(src=view, queue=cl.CommandQueue(queue.context)).event.wait()
    assert pool.held_blocks == 0
    result = primitive.execute(src=src.T)
    assert_normalized(result.dst)
    assert isinstance(result.dst.base_data, cl.tools.PooledBuffer)
    assert pool.held_blocks == 0


@pytest.mark.parametrize("kind", ["numpy", "strided", "pyopencl"])
@pytest.mark.parametrize("name", ["src", "residual"])
def test_backward_refuses_whichever_input_forward_replaced(engine, kind, name):
    def place(array):
        if kind == "pyopencl":
            return cla.to_device(opencl_queue(engine), array)
        return array.copy("F" if kind == "strided" else "C")

    desc = BatchNormDesc(engine, X.shape, "f32", "nc", activation="silu", residual=True)
    forward, backward = Primitive(desc), Primitive(desc.backward())
    inputs = {"src": place(X), "residual": place(Y)}
    out = forward.execute(**inputs, dst=inputs[name])
    saved = {"diff_dst": place(X), "mean": out.mean, "variance": out.variance}
    with pytest.raises(ValueError, match=f"{name}: forward ran in place"):
        backward.execute(**inputs, **saved)
    forward.execute(**inputs)
    assert backward.execute(**inputs, **saved).diff_src.shape == X.shape


def test_an_overlap_hidden_behind_a_smaller_array(engine):
    primitive = Primitive(BatchNormDesc(engine, (4, 2), "f32", "nc", "C"))
    whole = np.arange(8, dtype=np.float32)
    with pytest.raises(ValueError, match="mean: overlaps src"):
        primitive.execute(src=whole.reshape(4, 2), scale=whole[2:4], mean=whole[6:])


def test_numpy_arrays_that_come_again_are_checked_again(primitive):
    whole = np.zeros(8, np.float32)
    src, dst = whole[:4].reshape(X.shape), whole[4:].reshape(X.shape)
    src[...] = X
    for _ in range(2):
        assert_normalized(primitive.execute(src=src, dst=dst).dst)
        with pytest.raises(ValueError, match="dst: overlaps src"):
            primitive.execute(src=src, dst=whole[2:6].reshape(X.shape))
    dst.flags.writeable = False
    with pytest.raises(ValueError, match="dst: is read-only"):
        primitive.execute(src=src, dst=dst)


def test_an_allocated_output_is_as_pyopencl_would_make_it(primitive, queue):
    src = cla.to_device(queue, X)
    first, second = (primitive.execute(src=src).dst for _ in range(2))
    own = dict.fromkeys(("base_data", "events"))
    assert vars(first) | own == vars(cla.empty_like(src)) | own
    assert first.base_data != second.base_data
    assert len(first.events) == len(second.events) == 1


def test_a_scratchpad_of_objects_is_refused(primitive):
    with pytest.raises(TypeError, match="scratchpad"):
        primitive.execute(src=X, scratchpad=np.empty(primitive.desc.scratchpad_size + 1, object))


@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")
@pytest.mark.parametrize("order", ["C", "F"])
def test_a_subclass_in_and_out(primitive, order):
    src, dst = np.asmatrix(X.copy(order)), np.asmatrix(np.zeros_like(X, order=order))
    assert primitive.execute(src=src, dst=dst).dst is dst
    assert_normalized(np.asarray(dst))


@pytest.mark.parametrize(("name", "value"), [("eps", np.array(0.1)), ("layout", ["n"]), ("activation", {})])
def test_one_call_names_an_unhashable_argument(engine, name, value):
    with pytest.raises((ValueError, TypeError), match=name):
        batch_norm(X, engine=engine, **{name: value})


def test_one_call_takes_a_numpy_scalar_for_a_number_but_not_for_an_array(engine):
    assert_normalized(batch_norm(X, eps=np.float32(0), engine=engine))
    with pytest.raises(TypeError, match="scale"):
        batch_norm(X, np.float32(2), engine=engine)
