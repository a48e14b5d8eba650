"""Runs small checked cases of every GPU kernel, for Oclgrind or compute-sanitizer to watch.

python tests/kernel_tour.py [CASE ...]
"""

import sys
from typing import NamedTuple

from helpers import check, problem

from bnorm_ocl import Engine
from bnorm_ocl.descriptor import Descriptor


class Stop(NamedTuple):
    words: str
    params: str
    aligned: bool = True
    inplace: bool = False


# No size fills its last tile. A backward case also runs its forward.
TOUR = {
    "one_pass": Stop(
        "--tag=axb --dt=bf16 --flags=CHA --running=torch:cumulative mb3ic72iw13", "red=regular sspb=15"
    ),
    "two_passes_masked": Stop("--tag=abx --flags=CH --masked=true mb3ic5iw37", "red=regular pass=2 sspb=40"),
    "atomic_across": Stop("--tag=axb --flags=CH mb3ic7iw41", "red=atomic sspb=6"),
    "atomic_along": Stop("--dir=BWD_DW --tag=abx --dt=f16 --flags=CHR mb3ic5iw40", "red=atomic sspb=24"),
    "backward_across": Stop(
        "--gnorm --dir=BWD_DW --tag=axb --flags=CH --pre-bias=sample --activation=silu g3mb2ic12iw19",
        "red=regular icb=8 sspb=7",
    ),
    "running_unaligned": Stop(
        "--inorm --tag=abx --dt=f16 --running=torch:0.1 mb3ic5iw24", "red=regular", aligned=False
    ),
    "resident_across": Stop(
        "--tag=axb --dt=bf16 --flags=CHA mb3ic72iw13", "red=resident sspb=39", aligned=False, inplace=True
    ),
    "resident_along": Stop("--gnorm --tag=abx --flags=CHR g2mb2ic6iw1301", "red=resident sspb=1301 wg=32"),
    "resident_backward_across": Stop(
        "--dir=BWD_DW --tag=axb --flags=CH --masked=true mb3ic20iw13", "red=resident", inplace=True
    ),
    "resident_backward_along": Stop(
        "--gnorm --dir=BWD_DW --tag=abx --dt=f16 --flags=CHA g2mb3ic6iw40", "red=resident sspb=40"
    ),
    "samples_across": Stop("--gnorm --dir=BWD_DW --tag=axb --flags=CHA g2mb19ic8iw7", "red=resident icb=40"),
    "samples_along": Stop(
        "--inorm --tag=abx --flags=CHR --running=torch:0.1 mb19ic3iw13", "red=resident icb=15"
    ),
    "group_lines": Stop(
        "--gnorm --dir=BWD_DW --tag=nc --dt=f16 --flags=CHA --masked=true g3mb70ic36", "", inplace=True
    ),
    "inference_s8": Stop("--dir=FWD_I --tag=axb --dt=s8 --flags=GCHR mb3ic24iw5", ""),
    "split_f64": Stop("--tag=axb --dt=f64 --flags=CH --phase=merged --ranks=3 mb3ic6iw11", ""),
}
# Where work-groups share a slab: a meeting of one hop, and one of two with tickets.
MEETINGS = {
    "one_hop": Stop("--tag=axb --flags=CH mb1ic128iw120", "red=resident wg=256 icb=128 sspb=24"),
    "two_hops": Stop(
        "--gnorm --dir=BWD_DW --tag=axb --flags=CH g4mb3ic128iw288",
        "red=resident wg=256 icb=128 sspb=24",
        inplace=True,
    ),
}


def main(names):
    engine = Engine()
    stops = TOUR | (MEETINGS if engine.hardware.shares_slabs and engine.hardware.ptx else {})
    for name in names or stops:
        stop = stops[name]
        desc = Descriptor(engine, problem(stop.words), False, stop.params)
        check(desc, aligned=stop.aligned, inplace=stop.inplace)
        print(f"{name} on {engine.hardware.name}:", *(stage.kernel for stage in desc.stages), flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
