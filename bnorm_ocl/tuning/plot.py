"""The pictures of `bench` and `tune`. Importing this needs the `plot` extra."""

from collections.abc import Sequence
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from bnorm_ocl.tuning.report import Result

FORMATS = Figure().canvas.get_supported_filetypes()


def draw(path: Path, title: str, results: Sequence[Result]) -> None:
    figure = Figure(figsize=(11, 4.8), layout="constrained")
    roof, scatter = figure.subplots(1, 2)
    timed = sorted((each for each in results if each.time_us and each.bytes), key=lambda each: each.bytes)
    if timed:
        _draw_roof(roof, timed)
        draw_predictions(scatter, [(each.time_us, each.predicted_us) for each in timed])
    figure.suptitle(title)
    figure.savefig(path, dpi=120)


def _draw_roof(axes: Axes, results: Sequence[Result]) -> None:
    megabytes = [each.bytes / 1e6 for each in results]
    axes.plot(megabytes, [each.copy_gbps for each in results], "_", color="gray", ms=14, label="plain copy")
    axes.plot(megabytes, [each.gbps for each in results], "o", label="bnorm_ocl")
    axes.set(xscale="log", xlabel="MB, each tensor counted once", ylabel="GB/s", ylim=(0, None))
    axes.legend()


def draw_predictions(
    axes: Axes, chosen: Sequence[tuple[float, float]], others: Sequence[tuple[float, float]] = ()
) -> None:
    """Each point is a measured time and its prediction."""
    times = [time_us for point in (*chosen, *others) for time_us in point]
    low, high = min(times) / 1.3, max(times) * 1.3
    axes.fill_between(
        [low, high], [low * 0.8, high * 0.8], [low * 1.2, high * 1.2], color="0.88", label="±20%"
    )
    if others:
        axes.plot(*zip(*others, strict=True), ".", ms=2, color="C1", alpha=0.3, label="other candidates")
    axes.plot(*zip(*chosen, strict=True), "o", ms=4, color="C0", label="chosen")
    axes.set(xscale="log", yscale="log", xlabel="measured µs", ylabel="predicted µs")
    axes.set(xlim=(low, high), ylim=(low, high))
    axes.legend()
