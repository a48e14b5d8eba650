"""Converted models of other libraries match the stock ones, and fuse what they should."""

import copy
import pickle

import pytest
import torch
from converting import assert_same, compare_step, counting_fusions, sample, step, twins
from torch.nn import functional as F

from bnorm_ocl.torch import convert, fusion_report, revert

RESNET_50 = {"relu": 33, "add+relu": 16}
MOBILENET_V3 = {"hardswish": 20, "relu": 11, "add": 10}


def library(name):
    if name == "timm":  # whose import needs torchvision
        library("torchvision")
    return pytest.importorskip(name)


def torchvision_model(name):
    return library("torchvision").models.get_model(name, num_classes=10)


def timm_model(name):
    return library("timm").create_model(name, num_classes=10)


def transformers_resnet(**sizes):
    transformers = library("transformers")
    return transformers.ResNetForImageClassification(transformers.ResNetConfig(**sizes))


def narrow_resnet():
    return transformers_resnet(embedding_size=8, hidden_sizes=[16, 32, 32, 32])


def case(build, name, fusions, *marks):
    return pytest.param(lambda: build(name), fusions, id=f"{build.__name__}-{name}", marks=marks)


slow = pytest.mark.slow
CLASSIFIERS = [
    pytest.param(narrow_resnet, RESNET_50, id="transformers-narrow_resnet50"),
    case(torchvision_model, "resnet18", {"relu": 9, "add+relu": 8}),
    case(timm_model, "test_resnet", {"relu": 8, "add+relu": 4}),
    case(timm_model, "test_efficientnet", {"silu": 9}),
    case(timm_model, "test_efficientnet_gn", {"silu": 9}),
    case(torchvision_model, "resnet50", RESNET_50, slow),
    case(torchvision_model, "efficientnet_b0", {"silu": 33}, slow),
    case(torchvision_model, "mobilenet_v3_large", MOBILENET_V3, slow),
    case(torchvision_model, "densenet121", {"relu": 121}, slow),
    case(timm_model, "resnet50", RESNET_50, slow),
    case(timm_model, "efficientnet_b0", {"silu": 33, "add": 9}, slow),
    case(timm_model, "mobilenetv3_large_100", MOBILENET_V3, slow),
    case(timm_model, "densenet121", {"relu": 121}, slow),
]


def assert_reported(model, fusions):
    report = fusion_report(model)
    assert report.activations == sum(count for name, count in fusions.items() if name != "add")
    assert report.residuals == sum(count for name, count in fusions.items() if name.startswith("add"))


@pytest.mark.parametrize(("build", "fusions"), CLASSIFIERS)
def test_classifier_matches_stock(build, fusions, device, monkeypatch):
    stock, converted = twins(build().to(memory_format=torch.channels_last), device)
    x = sample(3, 3, 64, 64, device=device).contiguous(memory_format=torch.channels_last)

    if device.type == "cuda":  # where PyTorch's hardswish rounds its 1/6 to float32, whatever the type
        monkeypatch.setattr(F, "hardswish", lambda x, inplace=False: x * (x + 3).clamp(0, 6) / 6)
    assert compare_step(stock, converted, x) == fusions
    assert compare_step(stock.eval(), converted.eval(), x) == fusions
    assert_reported(converted, fusions)


def test_no_relu_of_resnet_50_runs_by_itself(device):
    stock, converted = twins(narrow_resnet(), device)

    def relus(model):
        with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CPU]) as profile:
            model(sample(3, 3, 64, 64, device=device))
        return sum(event.name in ("aten::relu", "aten::relu_") for event in profile.events())

    assert (relus(stock), relus(converted)) == (49, 0)


def test_timm_norm_keeps_its_class_and_survives_timms_own_edits():
    layers = library("timm").layers
    stock, converted = twins(timm_model("test_efficientnet"))
    x = sample(3, 3, 64, 64)

    assert type(converted.bn1) is layers.BatchNormAct2d
    fusions = compare_step(stock, pickle.loads(pickle.dumps(converted)), x)
    stock, converted = twins(timm_model("test_efficientnet"))
    for model in (stock, converted):
        layers.freeze_batch_norm_2d(model).double()
    assert compare_step(stock, converted, x) == {}
    assert compare_step(stock, convert(converted), x) == fusions
    assert b"bnorm_ocl" not in pickle.dumps(revert(converted))


IMAGE_SIZES = [(64, 96), (83, 70), (70, 70)]


def small_detr():
    transformers = library("transformers")
    backbone = transformers.ResNetConfig(
        embedding_size=8, hidden_sizes=[16, 32, 32, 32], out_features=["stage4"]
    )
    sizes = {"encoder_layers": 1, "decoder_layers": 1, "encoder_ffn_dim": 16, "decoder_ffn_dim": 16}
    config = transformers.DetrConfig(backbone_config=backbone, d_model=16, num_queries=4, **sizes)
    return transformers.DetrForObjectDetection(config)


def test_detr_with_frozen_norms_matches_stock_at_every_size(device):
    stock, converted = twins(small_detr(), device)
    for size in IMAGE_SIZES:
        assert compare_step(stock, converted, sample(2, 3, *size, device=device)) == RESNET_50
    assert_reported(converted, RESNET_50)


def test_frozen_norm_promotes_under_autocast_as_the_original_does(device):
    stock, converted = twins(small_detr().model.backbone, device, torch.float32)
    stems = [next(m for m in model.modules() if hasattr(m, "normalization")) for model in (stock, converted)]
    x = sample(2, 3, 64, 64, device=device, dtype=torch.float32)

    with torch.autocast(device.type, torch.bfloat16), counting_fusions() as counts:
        torch.testing.assert_close(stems[1](x), stems[0](x))
    assert counts == {"relu": 1}


@slow
def test_retinanet_with_frozen_norms_matches_stock_on_images_of_mixed_sizes(device):
    torchvision = library("torchvision")
    detection = torchvision.models.detection
    backbone = detection.backbone_utils.resnet_fpn_backbone(backbone_name="resnet50", weights=None)
    stock, converted = twins(detection.RetinaNet(backbone, 3, min_size=64, max_size=96), device)
    target = {
        "boxes": torch.tensor([[8.0, 8, 50, 56]]).double().to(device),
        "labels": torch.tensor([1]).to(device),
    }

    for sizes in (IMAGE_SIZES[:2], IMAGE_SIZES[2:]):
        images = [sample(3, *size, device=device) for size in sizes]

        def losses(model, images=images):
            return step(model, *images, call=lambda *x: model(list(x), [target] * len(x)))

        with counting_fusions() as counts:
            assert_same(losses(converted), losses(stock))
        assert counts == RESNET_50
    assert_reported(converted, RESNET_50)


DIFFUSION = {"block_out_channels": (8, 16), "norm_num_groups": 4, "layers_per_block": 1}


def norms_before_silu(model):
    """Those of the residual blocks and the last one. The others feed attention."""
    resnets = [module for module in model.modules() if type(module).__name__ == "ResnetBlock2D"]
    return 2 * len(resnets) + sum(name.endswith("conv_norm_out") for name, _ in model.named_modules())


def test_vae_fuses_every_silu(device):
    blocks = {"down_block_types": ["DownEncoderBlock2D"] * 2, "up_block_types": ["UpDecoderBlock2D"] * 2}
    stock, converted = twins(library("diffusers").AutoencoderKL(**blocks, **DIFFUSION), device)
    fusions = {"silu": norms_before_silu(stock)}

    assert compare_step(stock, converted, sample(2, 3, 16, 16, device=device)) == fusions
    assert_reported(converted, fusions)


def small_unet():
    return library("diffusers").UNet2DConditionModel(
        down_block_types=("CrossAttnDownBlock2D", "DownBlock2D"),
        up_block_types=("UpBlock2D", "CrossAttnUpBlock2D"),
        cross_attention_dim=8,
        attention_head_dim=2,
        **DIFFUSION,
    )


def unet_inputs(device):
    return (
        sample(2, 4, 8, 8, device=device),
        torch.tensor([3, 500]).to(device),
        sample(2, 5, 8, device=device),
    )


def test_unet_fuses_every_silu(device):
    stock, converted = twins(small_unet(), device)
    fusions = {"silu": norms_before_silu(stock)}

    assert compare_step(stock, converted, *unet_inputs(device)) == fusions
    assert_reported(converted, fusions)


@slow
def test_pretrained_resnet_50_gives_the_stock_logits_on_photographs(device, monkeypatch):
    data = library("skimage.data")
    monkeypatch.setattr(torch.backends.cudnn, "allow_tf32", False)
    stock = (
        library("transformers").ResNetForImageClassification.from_pretrained("microsoft/resnet-50").to(device)
    )
    converted = convert(copy.deepcopy(stock))
    photographs = [
        torch.tensor(each).permute(2, 0, 1)[None] / 255 for each in (data.chelsea(), data.coffee())
    ]
    x = torch.cat([torch.nn.functional.interpolate(each, (224, 224), mode="area") for each in photographs])
    mean, std = torch.tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])[..., None, None]  # ImageNet's
    x = ((x - mean) / std).to(device)

    with torch.no_grad(), counting_fusions() as counts:
        logits, expected = converted(x).logits, stock(x).logits

    assert counts == RESNET_50
    # Logits reach about 10, and each of the 53 layers rounds to float32.
    torch.testing.assert_close(logits, expected, rtol=0, atol=10 * 53 * torch.finfo().eps)
    cat, coffee = [stock.config.id2label[index] for index in logits.argmax(1).tolist()]
    assert "cat" in cat
    assert coffee == "espresso"
