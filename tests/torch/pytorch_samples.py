"""Runs PyTorch's own sample inputs through a function or module: `python pytorch_samples.py DEVICE NAME`.

It is a program because importing them freezes `torch.backends` flags for the whole process.
"""

import copy
import sys
import warnings

import pytest
import torch
from torch.autograd import gradcheck, gradgradcheck
from torch.utils._pytree import tree_flatten, tree_map_only, tree_unflatten
from twins import assert_near, wide

import bnorm_ocl.torch as ours
from bnorm_ocl.torch import plan

DTYPES = (torch.float32, torch.float64)


def compare(call_ours, call_stock, arguments, states=({}, {})):
    """Ours on the arguments, against PyTorch's on float64 copies: the output, gradients and statistics."""
    # Samples share tensors, whose gradients would add up.
    arguments = tree_map_only(torch.Tensor, lambda x: x.detach().requires_grad_(x.requires_grad), arguments)
    twin_arguments = tree_map_only(torch.Tensor, wide, arguments)
    y, expected = (
        call_ours(*arguments[0], **arguments[1]),
        call_stock(*twin_arguments[0], **twin_arguments[1]),
    )
    assert_near(y, expected)
    leaves = [tree_flatten(tree)[0] for tree in ((arguments, states[0]), (twin_arguments, states[1]))]
    pairs = [pair for pair in zip(*leaves, strict=True) if isinstance(pair[0], torch.Tensor)]
    if y.requires_grad and y.numel():
        grad = torch.randn_like(y)
        y.backward(grad)
        expected.backward(wide(grad))
    for tensor, twin in pairs if y.numel() else ():
        assert_near(tensor, twin)
        if twin.grad is not None:
            assert_near(tensor.grad, twin.grad)


def check_derivatives(function, arguments):
    leaves, structure = tree_flatten(arguments)

    def flat(*leaves):
        # Running statistics must not drift between the evaluations.
        fresh = tree_map_only(torch.Tensor, lambda x: x if x.requires_grad else x.clone(), leaves)
        args, kwargs = tree_unflatten(list(fresh), structure)
        return function(*args, **kwargs)

    assert gradcheck(flat, leaves, fast_mode=True)
    assert gradgradcheck(flat, leaves, fast_mode=True)


def run_function(name, device):
    from torch.testing._internal.common_methods_invocations import op_db

    info = next(info for info in op_db if info.name == f"nn.functional.{name}" and not info.variant_test_name)
    function = getattr(ours.functional, name)
    for dtype in DTYPES:
        for sample in info.sample_inputs(device, dtype, requires_grad=True):
            arguments = ((sample.input, *sample.args), sample.kwargs)
            compare(function, info.op, arguments)
            if dtype == torch.float64 and sample.input.numel():
                check_derivatives(function, arguments)
    for error in info.error_inputs(device) if info.error_inputs_func else ():
        sample = error.sample_input
        with pytest.raises(error.error_type, match=error.error_regex):
            function(sample.input, *sample.args, **sample.kwargs)


def run_module(name, device):
    from torch.testing._internal.common_modules import module_db

    info = next(info for info in module_db if info.module_cls is getattr(torch.nn, name))
    for dtype in DTYPES:
        for training in (True, False):
            options = {"device": device, "dtype": dtype, "requires_grad": True, "training": training}
            for sample in info.module_inputs_func(info, **options):
                made = sample.constructor_input
                module = getattr(ours, name)(*made.args, **made.kwargs).to(device, dtype).train(training)
                stock = info.module_cls(*made.args, **made.kwargs).double().train(training)
                stock.load_state_dict(module.state_dict())
                arguments = (sample.forward_input.args, sample.forward_input.kwargs)
                compare(
                    module, stock, arguments, [dict(m.state_dict(keep_vars=True)) for m in (module, stock)]
                )
                if dtype == torch.float64 and arguments[0][0].numel():
                    check_derivatives(copy.deepcopy(module), arguments)


if __name__ == "__main__":
    device, name = sys.argv[1:]
    warnings.filterwarnings("error", "bnorm_ocl")
    torch.manual_seed(0)
    (run_function if name.islower() else run_module)(name, device)
    assert plan._plans, "no sample reached the kernels"
