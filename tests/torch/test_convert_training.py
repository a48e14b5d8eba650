"""A small network learns scikit-learn's digits the same way, stock and converted."""

import copy

import pytest
import torch
from converting import SmallNet, counting_fusions
from torch import nn
from torch.nn import functional as F
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn, update_bn

from bnorm_ocl.torch import convert

datasets = pytest.importorskip("sklearn.datasets")


def digits(device, dtype):
    data = datasets.load_digits()
    images = torch.tensor(data.images / 16, device=device, dtype=dtype).unsqueeze(1)
    return list(
        zip(images[:1792].split(64), torch.tensor(data.target[:1792], device=device).split(64), strict=True)
    )


def fresh_pair(device, dtype):
    torch.manual_seed(0)
    stock = SmallNet().to(device, dtype)
    return stock, convert(copy.deepcopy(stock))


def train(model, batches, after_step=lambda: None):
    optimizer = torch.optim.SGD(model.parameters(), lr=0.05, momentum=0.9)
    losses = []
    for images, labels in batches:
        optimizer.zero_grad()
        loss = F.cross_entropy(model(images), labels)
        loss.backward()
        optimizer.step()
        after_step()
        losses.append(loss.item())
    return torch.tensor(losses, dtype=torch.float64)


def test_loss_curves_match_and_checkpoints_load_both_ways(device):
    # In float32 one flipped ReLU parts two runs of the stock model too, so the long run is in float64.
    batches = digits(device, torch.float64) * 3
    stock, converted = fresh_pair(device, torch.float64)

    losses = train(converted, batches)

    torch.testing.assert_close(losses, train(stock, batches), rtol=1e-7, atol=0)
    assert losses[-10:].mean() < losses[0] / 5  # it did learn
    images = batches[0][0]
    for trained, blank in zip((converted, stock), fresh_pair(device, torch.float64), strict=True):
        blank.load_state_dict(trained.state_dict())
        torch.testing.assert_close(blank.eval()(images), trained.eval()(images))


def test_float32_loss_curves_match(device, monkeypatch):
    monkeypatch.setattr(torch.backends.cudnn, "allow_tf32", False)
    batches = digits(device, torch.float32)[:10]
    stock, converted = fresh_pair(device, torch.float32)
    # A flipped ReLU moves a gradient by about one part in the 4096 values of its channel.
    torch.testing.assert_close(train(converted, batches), train(stock, batches), rtol=10 / 4096, atol=0)


def fine_tune(model, batches):
    """Trains with a frozen stem and a moving average, and returns the average with fresh statistics."""
    model.stem.requires_grad_(False).eval()
    average = AveragedModel(model, multi_avg_fn=get_ema_multi_avg_fn(0.9))
    train(model, batches, after_step=lambda: average.update_parameters(model))
    update_bn(batches[:4], average)
    return average.module.eval()


def test_fine_tuning_matches_stock_all_the_way_to_onnxruntime(device, tmp_path):
    batches = digits(device, torch.float64)
    images = batches[-1][0]
    stock, converted = [fine_tune(model, batches) for model in fresh_pair(device, torch.float64)]
    torch.testing.assert_close(converted.state_dict(), stock.state_dict())
    expected = stock(images).detach()

    with counting_fusions() as counts:
        half = copy.deepcopy(converted).half()(images.half())
    assert counts == dict(SmallNet.FUSIONS)
    # Each of the twelve layers rounds to half precision.
    bound = 12 * torch.finfo(torch.half).eps * expected.abs().max().item()
    torch.testing.assert_close(half.double(), expected, rtol=0, atol=bound)

    synchronized = nn.SyncBatchNorm.convert_sync_batchnorm(copy.deepcopy(converted))
    torch.testing.assert_close(synchronized(images), expected)

    pytest.importorskip("onnxscript")
    onnxruntime = pytest.importorskip("onnxruntime")
    images, path = images.float().cpu(), str(tmp_path / "model.onnx")
    torch.onnx.export(converted.float().cpu(), (images,), path, input_names=["images"])
    [logits] = onnxruntime.InferenceSession(path).run(None, {"images": images.numpy()})
    torch.testing.assert_close(torch.from_numpy(logits), expected.float().cpu(), rtol=0, atol=bound / 2**11)
