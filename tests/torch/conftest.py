import importlib.util

import pytest

# Without PyTorch this folder itself is found as a namespace package "torch", which has no origin.
_torch = importlib.util.find_spec("torch")
collect_ignore_glob = [] if _torch and _torch.origin else ["*"]


@pytest.fixture(params=["cpu", "cuda"])
def device(request):
    """Fails if the kernels cannot run on a device that is there, or PyTorch would be tested on itself."""
    import torch

    from bnorm_ocl.torch import devices

    if request.param == "cuda" and not torch.cuda.is_available():
        pytest.skip("no CUDA device")
    device = torch.empty(0, device=request.param).device
    assert devices.why_unusable(device) is None
    torch.manual_seed(0)
    return device


@pytest.fixture(params=["cuda"])  # so that -k cuda selects its tests
def cuda():
    import torch

    if not torch.cuda.is_available():
        pytest.skip("no CUDA device")
    torch.manual_seed(0)
    return torch.device("cuda", torch.cuda.current_device())


@pytest.fixture
def no_plans():
    from twins import fresh_plans

    with fresh_plans():
        yield


@pytest.fixture
def launches(monkeypatch):
    """The problem of each primitive that PyTorch's tensors have run through."""
    from bnorm_ocl.torch import plan

    seen = []
    run = plan.Plan._run

    def spy(self, steps, *arguments):
        seen.extend(step.desc.problem for step in steps)
        return run(self, steps, *arguments)

    monkeypatch.setattr(plan.Plan, "_run", spy)
    return seen
