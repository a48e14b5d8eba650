"""Draws the README's chart from what `bench_peers.py --json` wrote.

python tools/draw_headline.py peers.json docs/headline.png
"""

import argparse
import json
from pathlib import Path
from statistics import geometric_mean

from matplotlib.figure import Figure

BARS = {
    "eager": ("PyTorch eager", "#b8bcc2"),
    "compiled": ("torch.compile", "#6f7780"),
    "torch": ("bnorm_ocl", "#1f6fd0"),
}
NETWORKS = {
    "ResNet-50": ("resnet50",),
    "EfficientNet": ("efficientnet_b0",),
    "Diffusion UNet\nand VAE": ("diffusion_unet", "diffusion_vae"),
    "Instance norm": ("unet3d", "style_transfer"),
    "Tables, points,\nspeech": ("tabular", "point_cloud", "conformer"),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("json", type=Path)
    parser.add_argument("picture", type=Path)
    args = parser.parse_args()
    run = json.loads(args.json.read_text())
    groups = {name: [row for row in run["rows"] if row["network"] in each] for name, each in NETWORKS.items()}
    groups["All"] = run["rows"]

    figure = Figure(figsize=(8.5, 3.6), layout="constrained")
    axes = figure.add_subplot(title=f"A layer's training step on an {run['hardware']['name']}")
    for shift, (key, (name, colour)) in enumerate(BARS.items(), -1):
        heights = [
            geometric_mean(row[f"{key}_us"] / (row["copy_us"] * row["floor_copies"]) for row in rows)
            for rows in groups.values()
        ]
        bars = axes.bar(
            [at + 0.27 * shift for at in range(len(groups))], heights, 0.27, color=colour, label=name
        )
        axes.bar_label(bars, fmt="%.1f", fontsize=8)
    axes.axhline(1, color="black", linestyle="--", linewidth=1, label="The floor: each tensor moved once")
    axes.set_xticks(
        range(len(groups)), [f"{name} ({len(rows)})" for name, rows in groups.items()], fontsize=9
    )
    axes.set_ylabel("Time over the floor; lower is better")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False, fontsize=9, loc="upper left")
    figure.savefig(args.picture, dpi=110)


if __name__ == "__main__":
    main()
