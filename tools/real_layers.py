"""Checks every batch-norm layer of a pretrained ResNet-50, on photographs, against float64.

Capturing needs transformers, scikit-image and the model microsoft/resnet-50. A file written with --save
holds a few layers, and --load checks those on a machine that has none of the three.
"""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from rich.console import Console
from rich.table import Table

from bnorm_ocl.check import Mismatch, compare, run
from bnorm_ocl.descriptor import Descriptor
from bnorm_ocl.dtypes import DataType
from bnorm_ocl.engine import Engine, default_engine
from bnorm_ocl.problem import Problem

MODEL = "microsoft/resnet-50"
PHOTOGRAPHS = ("astronaut", "chelsea", "coffee", "rocket")
SIDE = 224
IMAGENET_MEAN, IMAGENET_STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
SAVED_BYTES = 14_000_000
OUTPUTS = ("mean", "variance", "dst", "diff_src", "diff_scale", "diff_shift")

Layer = dict[str, np.ndarray]  # src and diff_dst, channels-last; scale and shift


def photographs() -> np.ndarray:
    from skimage import data, transform

    images = [transform.resize(getattr(data, name)(), (SIDE, SIDE)) for name in PHOTOGRAPHS]
    return ((np.stack(images) - IMAGENET_MEAN) / IMAGENET_STD).astype(np.float32)


def capture(model_name: str) -> dict[str, Layer]:
    """One training step, towards the labels that the model itself gives at inference."""
    import torch
    from transformers import ResNetForImageClassification

    model = ResNetForImageClassification.from_pretrained(model_name)
    pixels = torch.from_numpy(photographs()).permute(0, 3, 1, 2)
    with torch.no_grad():
        labels = model(pixels).logits.argmax(1)
    names = {
        module: name for name, module in model.named_modules() if isinstance(module, torch.nn.BatchNorm2d)
    }
    layers: dict[str, Layer] = {}

    def channels_last(tensor: torch.Tensor) -> np.ndarray:
        return tensor.detach().permute(0, 2, 3, 1).numpy().copy()

    def record(module: torch.nn.BatchNorm2d, inputs: tuple[torch.Tensor], output: torch.Tensor) -> None:
        scale, shift = module.weight.detach().numpy(), module.bias.detach().numpy()
        layer = layers[names[module]] = {"src": channels_last(inputs[0]), "scale": scale, "shift": shift}
        output.register_hook(lambda gradient: layer.update(diff_dst=channels_last(gradient)))

    for module in names:
        module.register_forward_hook(record)
    model.train()(pixels, labels=labels).loss.backward()
    return layers


def save(layers: dict[str, Layer], path: Path) -> None:
    """The last layer of each shape, smallest first, while they fit."""
    of_shape = {layer["src"].shape: name for name, layer in layers.items()}
    arrays: dict[str, np.ndarray] = {}
    for name in sorted(of_shape.values(), key=lambda name: layers[name]["src"].size):
        more = arrays | {f"{name}/{key}": array for key, array in layers[name].items()}
        if sum(array.nbytes for array in more.values()) <= SAVED_BYTES:
            arrays = more
    with path.open("wb") as file:
        np.savez(file, allow_pickle=False, **arrays)


def load(path: Path) -> dict[str, Layer]:
    layers: dict[str, Layer] = {}
    with np.load(path) as arrays:
        for full_name, array in arrays.items():
            name, key = full_name.split("/")
            layers.setdefault(name, {})[key] = array
    return layers


def check_layer(engine: Engine, layer: Layer) -> Iterator[str]:
    """The table's cells: each output's worst error as a share of its bound, and the reductions."""
    forward = Problem("batch", layer["src"].shape, DataType.F32, "nhwc", scale=True, shift=True)
    descs = [Descriptor(engine, forward), Descriptor(engine, replace(forward, direction="backward"))]
    shares: dict[str, float] = {}
    for desc in descs:
        outputs = run(desc, layer)
        shares |= compare(desc.problem, layer, outputs)
        layer = layer | outputs
    yield from (f"{shares[name]:.1%}" for name in OUTPUTS)
    yield ", ".join(desc.conf.reduction for desc in descs)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device")
    parser.add_argument("--model", default=MODEL, help="a name on the Hugging Face hub, or a folder")
    parser.add_argument("--save", type=Path, metavar="FILE", help="also write a few layers, under 15 MB")
    parser.add_argument("--load", type=Path, metavar="FILE", help="check saved layers, and capture none")
    args = parser.parse_args()
    layers = load(args.load) if args.load else capture(args.model)
    if args.save:
        save(layers, args.save)

    engine, console, failed = default_engine(args.device), Console(width=170, markup=False), 0
    title = f"Worst error as a share of its bound, on {engine.hardware.name}"
    table = Table("Layer", "Shape", *OUTPUTS, "Reductions", title=title, box=None)
    for name, layer in layers.items():
        try:
            shape = "×".join(map(str, layer["src"].shape))
            table.add_row(name.removesuffix(".normalization"), shape, *check_layer(engine, layer))
        except Mismatch as mismatch:
            failed += 1
            console.print(f"FAILED {name}: {mismatch}")
    console.print(table, f"{len(layers) - failed} layers passed, {failed} failed", sep="\n")
    return 1 if failed else 0


if __name__ == "__main__":
    raise SystemExit(main())
