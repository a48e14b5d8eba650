"""What a converted model keeps for backward, and the max pool that lets go of its input."""

import copy
import pickle

import pytest
import torch
from converting import assert_same, compare_step, sample, step, twins
from test_convert_models import library, narrow_resnet, timm_model, torchvision_model
from torch import nn
from torch.multiprocessing.reductions import StorageWeakRef
from torch.utils.checkpoint import checkpoint

from bnorm_ocl.torch import convert, revert

RESNETS = {
    "transformers": narrow_resnet,
    "torchvision": lambda: torchvision_model("resnet50"),
    "timm": lambda: timm_model("resnet50"),
}


def stem(**pooling):
    return nn.Sequential(nn.Conv2d(3, 8, 3), nn.BatchNorm2d(8), nn.ReLU(), nn.MaxPool2d(3, 2, 1, **pooling))


def images(device="cpu", layout=torch.channels_last, size=12, **options):
    return sample(3, 3, size, size, device=device, **options).contiguous(memory_format=layout)


def keeps_pool_input(model, x):
    """Watches through a hook on the pool, which must still fire."""
    seen = []
    with model[-1].register_forward_pre_hook(
        lambda _, args: seen.append(StorageWeakRef(args[0].untyped_storage()))
    ):
        _output = model(x)
    [storage] = seen
    return not storage.expired()


def kept_bytes(model, x):
    """What the allocator has handed out during forward and not had back, while the graph lives."""
    model(x)
    if x.is_cuda:
        before = torch.cuda.memory_allocated()
        _output = model(x)
        return torch.cuda.memory_allocated() - before
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CPU], profile_memory=True) as run:
        _output = model(x)
    return sum(event.self_cpu_memory_usage for event in run.events())


@pytest.mark.parametrize("name", RESNETS)
def test_resnet_50_keeps_no_more_than_stock(name, device):
    stock, converted = twins(RESNETS[name]().to(memory_format=torch.channels_last), device, torch.float32)
    x = images(device, size=96, dtype=torch.float32)
    with torch.autocast(device.type, torch.bfloat16):  # beside 16-bit data, ReLU's bits weigh the most
        assert 0 < kept_bytes(converted, x) <= kept_bytes(stock, x)


@pytest.mark.parametrize("layout", [torch.channels_last, torch.contiguous_format], ids=str)
@pytest.mark.parametrize("pooling", [{}, {"return_indices": True, "ceil_mode": True}], ids=str)
def test_a_pool_lets_go_of_a_fused_output(device, layout, pooling):
    stock, converted = twins(stem(**pooling), device)
    x = images(device, layout)

    assert (keeps_pool_input(stock, x), keeps_pool_input(converted, x)) == (True, False)
    assert compare_step(stock, converted, x) == {"relu": 1}


def test_a_pool_lets_go_after_timms_norm_with_its_own_activation():
    norm = library("timm").layers.BatchNormAct2d(3)
    assert not keeps_pool_input(convert(nn.Sequential(norm, nn.MaxPool2d(2)).double()), images())


def test_copies_let_go_too_and_revert_leaves_no_trace():
    stock, converted = twins(stem())
    for twin in (copy.deepcopy(converted), pickle.loads(pickle.dumps(converted))):
        assert not keeps_pool_input(twin, images())
        twin[-1].stride = 1
        assert twin(images()).shape[-1] == 10
    assert vars(revert(converted)[-1]).keys() == vars(stock[-1]).keys()


def test_a_model_without_norms_is_left_alone():
    assert b"bnorm_ocl" not in pickle.dumps(convert(nn.Sequential(nn.ReLU(), nn.MaxPool2d(2))))


def offloaded(model, x):
    with torch.autograd.graph.save_on_cpu():
        return model(x)


def input_gradient(model, x):
    return torch.autograd.grad(model(x).square().sum(), x, create_graph=True)


WAYS = {
    "checkpoint": lambda model, x: checkpoint(model, x, use_reentrant=False),
    "reentrant": lambda model, x: checkpoint(model, x, use_reentrant=True),
    "save_on_cpu": offloaded,
    "double backward": input_gradient,
    "compile": lambda model, x: torch.compile(model, backend="aot_eager", fullgraph=True)(x),
    "export": lambda model, x: torch.export.export(model, (x,)).module()(x),
    "trace": lambda model, x: torch.jit.trace(model, x, check_trace=False)(x),
}


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.filterwarnings("ignore:.*torch.jit")
def test_gradients_through_the_pool_equal_stock(way, device):
    actual, expected = [
        step(model, images(device), call=lambda x, model=model: WAYS[way](model, x))
        for model in reversed(twins(stem().eval(), device))
    ]
    assert_same(actual, expected)
