"""What a stage costs. Rates are the device's; the constants here describe the kernels. See docs/model.md."""

from bnorm_ocl.cost import cpu, gpu
from bnorm_ocl.finishing import Stage
from bnorm_ocl.variant import Variant


def price_us(stage: Stage, variant: Variant) -> float:
    device = cpu if variant.cpu else gpu
    if stage.tiling is None:
        return variant.hardware.launch_us + device.finish_us(stage, variant)
    return variant.hardware.launch_us + device.sweep_us(stage, stage.tiling, variant)
