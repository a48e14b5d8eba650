"""What a converted model promises its owner: it stays the same model, whatever is done to it next."""

import copy
import importlib.util
import inspect
import io
import linecache
import pickle
import sys

import pytest
import torch
from converting import (
    Block,
    SmallNet,
    assert_same,
    compare_step,
    counting_fusions,
    randomized,
    sample,
    step,
    twins,
)
from torch import nn
from torch.nn.utils.fusion import fuse_conv_bn_eval
from torch.utils.checkpoint import checkpoint

import bnorm_ocl.torch
from bnorm_ocl.torch import convert, fusion_report, revert

ALL_FUSED = dict(SmallNet.FUSIONS)


def images(device="cpu", dtype=torch.float64):
    return sample(3, 1, 5, 5, device=device, dtype=dtype)


def test_model_keeps_its_class_parameters_and_state_dict():
    model = SmallNet()
    tensors, signature = model.state_dict(keep_vars=True), inspect.signature(model.first.forward)
    names = [name for name, _ in model.named_modules()]

    assert convert(model) is model

    assert (type(model), type(model.first), type(model.stem)) == (SmallNet, Block, nn.Sequential)
    assert type(model.first.bn1) is bnorm_ocl.torch.BatchNorm2d
    assert isinstance(model.first.bn1, nn.BatchNorm2d)
    after = model.state_dict(keep_vars=True)
    assert list(after) == list(tensors)
    assert all(after[key] is tensor for key, tensor in tensors.items())
    assert [name for name, _ in model.named_modules()] == names
    assert inspect.signature(model.first.forward) == signature


def test_other_instances_of_the_class_are_untouched():
    stock, _ = twins(SmallNet())
    with counting_fusions() as counts:
        stock(images())
    assert not counts


def test_revert_leaves_no_trace():
    stock, model = twins(SmallNet())

    assert revert(convert(model)) is model

    for before, after in zip(stock.modules(), model.modules(), strict=True):
        assert (type(after), vars(after).keys()) == (type(before), vars(before).keys())
    assert b"bnorm_ocl" not in pickle.dumps(model)
    assert compare_step(stock, model, images()) == {}


def test_norm_built_as_ours_keeps_its_activation_through_convert_and_revert():
    model = nn.Sequential(bnorm_ocl.torch.BatchNorm2d(4, activation="relu"), nn.Sigmoid()).double()
    x = sample(3, 4, 5, 5)
    expected = model(x)

    torch.testing.assert_close(convert(model)(x), expected)
    assert fusion_report(model).norms[0].activation == "relu"
    torch.testing.assert_close(revert(model)(x), expected)


@pytest.mark.parametrize("function", [convert, revert, fusion_report])
def test_what_is_not_a_module_is_refused(function):
    with pytest.raises(TypeError, match=r"model: got OrderedDict, expected a torch\.nn\.Module"):
        function(SmallNet().state_dict())


def test_report_lists_each_norm():
    report = fusion_report(convert(SmallNet()))

    assert (report.activations, report.residuals) == (5, 2)
    lines = str(report).splitlines()
    assert lines[2].split(maxsplit=1) == ["first.bn2", "norm + add + relu"]
    assert lines[5].startswith(
        "second.downsample.1  norm: `out += identity` changes a tensor in place (Block."
    )
    assert lines[6] == "6 of 6 norms converted, 5 with an activation, 2 with an add"


def test_report_of_a_stock_model_changes_nothing_and_claims_nothing():
    model = SmallNet()
    assert not any(norm.converted or norm.activation for norm in fusion_report(model).norms)
    assert type(model.first.bn1) is nn.BatchNorm2d


HOOKS = {
    "register_forward_pre_hook": lambda seen: lambda _, inputs: seen.append(inputs[0].clone()),
    "register_forward_hook": lambda seen: lambda _, inputs, output: seen.append(output.clone()),
    "register_full_backward_hook": lambda seen: lambda _, inputs, outputs: seen.append(inputs[0].clone()),
    "register_full_backward_pre_hook": lambda seen: lambda _, outputs: seen.append(outputs[0].clone()),
}


@pytest.mark.parametrize("kind", HOOKS)
@pytest.mark.parametrize("name", ["0", "0.1", "1", "2"], ids=["parent", "norm", "identity", "relu"])
def test_hook_sees_what_it_saw_before_and_fusion_returns_without_it(name, kind):
    model = nn.Sequential(nn.Sequential(nn.Conv2d(1, 4, 1), nn.BatchNorm2d(4)), nn.Identity(), nn.ReLU())
    models, seen = twins(model), ([], [])
    handles = [
        getattr(m.get_submodule(name), kind)(HOOKS[kind](s)) for m, s in zip(models, seen, strict=True)
    ]

    assert compare_step(*models, images()) == {}
    assert len(seen[0]) == 1
    torch.testing.assert_close(seen[1], seen[0])
    assert fusion_report(models[1]).norms[0].reason.startswith(f"{name} has a hook")

    handles[1].remove()
    assert compare_step(*models, images()) == {"relu": 1}


def test_global_hook_sees_every_module():
    stock, converted = twins(SmallNet())
    seen = []
    with nn.modules.module.register_module_forward_hook(lambda *call: seen.append(call[2].clone())):
        stock(images())
        count = len(seen)
        converted(images())
    torch.testing.assert_close(seen[count:], seen[:count])


def wrap_forward(module):
    """As accelerate does, on the instance."""
    forward = module.forward
    module.forward = lambda x: forward(x) * 2


class Inverted(Block):
    def forward(self, x):
        return -x


def fold_norm(model):
    block = model.eval().first
    block.conv2, block.bn2 = fuse_conv_bn_eval(block.conv2, block.bn2), nn.Identity()


EDITS = {
    "fold_norm": fold_norm,
    "sync": nn.SyncBatchNorm.convert_sync_batchnorm,
    "replace_norm": lambda model: setattr(model.first, "bn2", nn.GroupNorm(2, 8).double()),
    "replace_activation": lambda model: setattr(model.second, "relu", nn.Softsign()),
    "other_fusable_activation": lambda model: setattr(model.second, "relu", nn.SiLU()),
    "remove_activation": lambda model: setattr(model.second, "relu", nn.Identity()),
    "activation_becomes_function": lambda model: model.first.__dict__.update(relu=lambda x: x * x),
    "insert_layer": lambda model: model.stem.insert(2, nn.AvgPool2d(2)),
    "cut_sequence": lambda model: setattr(model, "stem", model.stem[:2]),
    "add_shortcut": lambda model: setattr(model.first, "downsample", nn.Tanh()),
    "wrap_norm": lambda model: wrap_forward(model.first.bn1),
    "wrap_activation": lambda model: wrap_forward(model.stem[2]),
    "wrap_block": lambda model: wrap_forward(model.first),
    "replace_class": lambda model: setattr(model.first, "__class__", Inverted),
}


@pytest.mark.parametrize("edit", EDITS)
def test_model_stays_right_after_an_edit_and_after_converting_again(edit):
    stock, converted = twins(SmallNet())
    EDITS[edit](stock)
    EDITS[edit](converted)

    compare_step(stock, converted, images())
    compare_step(stock, convert(converted), images())
    compare_step(stock, revert(converted), images())


def test_sync_norms_fuse_when_converted_again():
    stock, converted = map(nn.SyncBatchNorm.convert_sync_batchnorm, twins(SmallNet()))
    assert fusion_report(converted).activations == 0
    assert compare_step(stock, convert(converted), images()) == ALL_FUSED


def test_edit_that_lets_a_shortcut_overwrite_the_input_is_an_error():
    block = convert(Block(4, 8).double())
    block.conv1 = block.bn1 = block.relu = block.conv2 = nn.Identity()
    block.bn2, block.downsample = bnorm_ocl.torch.BatchNorm2d(4).double(), nn.ReLU(inplace=True)
    x = sample(3, 4, 5, 5)

    with torch.no_grad():
        with pytest.raises(RuntimeError, match=r"changed in place.*convert\(model\) again"):
            block(x.clone())
        torch.testing.assert_close(convert(block)(x.clone()), block.bn2(x) + x.relu())


def saved_and_loaded(model):
    file = io.BytesIO()
    torch.save(model, file)
    return torch.load(io.BytesIO(file.getvalue()), weights_only=False)


@pytest.mark.parametrize("duplicate", [copy.deepcopy, saved_and_loaded])
def test_copy_is_fused_and_runs_on_its_own_parameters(duplicate):
    stock, converted = twins(SmallNet())
    twin = duplicate(converted)
    for parameter in converted.parameters():
        parameter.detach().fill_(torch.nan)

    assert compare_step(stock, twin, images()) == ALL_FUSED
    assert b"bnorm_ocl" not in pickle.dumps(revert(twin))


@pytest.mark.parametrize("duplicate", [copy.copy, lambda module: module._replicate_for_data_parallel()])
def test_shallow_copy_runs_as_itself(duplicate):
    block = convert(Block(4, 4))
    twin = duplicate(block)
    assert (twin.forward.__self__, block.forward.__self__) == (twin, block)


SOURCE = """
import torch

class Net(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.bn = torch.nn.BatchNorm2d(1)

    def forward(self, x):
        return torch.relu(self.bn(x)) * 2
"""


def imported(path, text, monkeypatch):
    path.write_text(text)
    linecache.checkcache(str(path))
    spec = importlib.util.spec_from_file_location("users_model", path)
    module = importlib.util.module_from_spec(spec)
    monkeypatch.setitem(sys.modules, "users_model", module)
    spec.loader.exec_module(module)
    return module


@pytest.mark.parametrize(
    "text", [SOURCE.replace("* 2", "* 3"), "", "def ("], ids=["edited", "gone", "broken"]
)
def test_source_that_is_not_the_loaded_code_is_not_used(text, tmp_path, monkeypatch):
    model = imported(tmp_path / "model.py", SOURCE, monkeypatch).Net()
    (tmp_path / "model.py").write_text(text)
    stock, converted = twins(model)

    assert compare_step(stock, converted, images()) == {}
    assert "the source of Net.forward is missing" in fusion_report(converted).norms[0].reason


def test_method_reloaded_in_place_runs_its_new_code(tmp_path, monkeypatch):
    old = imported(tmp_path / "old.py", SOURCE, monkeypatch).Net
    stock, converted = twins(old())
    new = imported(tmp_path / "new.py", SOURCE.replace("* 2", "* 3"), monkeypatch).Net
    old.forward.__code__ = new.forward.__code__  # as IPython's autoreload does

    assert compare_step(stock, converted, images()) == {}
    assert compare_step(stock, convert(converted), images()) == {"relu": 1}


def test_scripted_lazy_and_parametrized_parts_stay_right():
    def build():
        torch.manual_seed(0)
        scripted = torch.jit.script(nn.Sequential(nn.BatchNorm2d(1), nn.ReLU()))
        parametrized = nn.utils.parametrize.register_parametrization(nn.BatchNorm2d(1), "weight", nn.Tanh())
        lazy = nn.LazyBatchNorm2d()
        return nn.Sequential(scripted, parametrized, nn.ReLU(), lazy, nn.ReLU(), Block(1, 4)).double()

    assert compare_step(build(), convert(build()), images()) == {"relu": 1, "add+relu": 1}


def test_pickle_loaded_beside_newer_source_runs_the_newer_source(tmp_path, monkeypatch):
    stock, converted = twins(imported(tmp_path / "old.py", SOURCE, monkeypatch).Net())
    pickles = [pickle.dumps(model) for model in (stock, converted)]
    imported(
        tmp_path / "new.py", SOURCE.replace("torch.relu(self.bn(x)) * 2", "self.bn(x).abs()"), monkeypatch
    )

    assert compare_step(*map(pickle.loads, pickles), images()) == {}


@pytest.mark.parametrize("reentrant", [False, True])
def test_checkpointed_step_equals_a_plain_one(reentrant, device):
    stock, converted = twins(SmallNet(), device)
    actual = step(converted, images(device), call=lambda x: checkpoint(converted, x, use_reentrant=reentrant))
    assert_same(actual, step(stock, images(device)))


def test_inference_mode(device):
    stock, converted = twins(SmallNet().eval(), device)
    with torch.inference_mode(), counting_fusions() as counts:
        torch.testing.assert_close(converted(images(device)), stock(images(device)))
    assert counts == ALL_FUSED


def test_distributed_data_parallel(device, tmp_path):
    stock, converted = twins(SmallNet(), device)
    torch.distributed.init_process_group("gloo", f"file://{tmp_path}/store", rank=0, world_size=1)
    try:
        parallel = nn.parallel.DistributedDataParallel(converted)
        assert compare_step(stock, parallel, images(device)) == ALL_FUSED
    finally:
        torch.distributed.destroy_process_group()


TRACERS = {
    "export": lambda model, x: torch.export.export(model, (x,)).module(),
    "strict_export": lambda model, x: torch.export.export(model, (x,), strict=True).module(),
    "jit": lambda model, x: torch.jit.trace(model, x),
    "fx": lambda model, x: torch.fx.symbolic_trace(model),
}


@pytest.mark.parametrize("tracer", TRACERS)
def test_traced_graph_has_only_stock_operators(tracer):
    stock = randomized(SmallNet().eval())
    traced = TRACERS[tracer](convert(copy.deepcopy(stock)), images())

    if tracer == "jit":
        calls = [node.kind() for node in traced.inlined_graph.nodes()]
    else:
        calls = [str(node.target) for node in traced.graph.nodes]
    assert not [call for call in calls if "bnorm_ocl" in call or "PythonOp" in call]
    assert sum("relu" in call or call == "stem.2" for call in calls) == 5
    torch.testing.assert_close(traced(images() * 2), stock(images() * 2))
