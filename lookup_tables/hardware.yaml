# What drivers do not report, or report wrongly. Every profile whose `match` fits a device applies, in order.
# `name` matches a part of the device's name. The fields are those of bnorm_ocl/hardware.py.
# `bnorm-ocl tune --calibrate` measures the rates of your own device, and they then come last.
version: 1
profiles:
  # Untested devices: round figures of the right order, which steer only the choice among valid blockings.
  - match: {kind: gpu}
    set: {resident_work_items: 512, dram_gbps: 400, cache_gbps: 1200, unit_gbps: 40, unit_gops: 80,
          latency_us: 0.4, launch_us: 5, atomic_ns: 20}
  - match: {kind: gpu, vendor: amd}
    set: {dram_gbps: 800, cache_gbps: 2500, unit_gbps: 60, unit_gops: 130}
  - match: {kind: gpu, vendor: intel}  # a compute unit is one vector engine, not a whole core
    set: {resident_work_items: 64, dram_gbps: 200, cache_gbps: 700, unit_gbps: 5, unit_gops: 14}
  - match: {kind: gpu, vendor: apple}
    set: {dram_gbps: 150, cache_gbps: 500, unit_gbps: 30, unit_gops: 160, launch_us: 15}
  - match: {kind: gpu, vendor: nvidia}
    set: {dram_gbps: 900, cache_gbps: 2500, unit_gbps: 75, unit_gops: 170, launch_us: 2.5, atomic_ns: 5}
  - match: {kind: cpu}
    set: {resident_work_items: 1, dram_gbps: 100, cache_gbps: 200, unit_gbps: 12, unit_gops: 45,
          latency_us: 0.1, launch_us: 2.5, atomic_ns: 20}

  # NVIDIA's OpenCL reports 48 KB of local memory whatever the chip has.
  - match: {ptx: 70}
    set: {local_bytes: 98304}
  - match: {ptx: 75}
    set: {local_bytes: 65536}
  - match: {ptx: 80}
    set: {local_bytes: 167936}
  - match: {ptx: 86}
    set: {local_bytes: 102400}
  - match: {ptx: 89}
    set: {local_bytes: 102400}
  - match: {ptx: 90}
    set: {local_bytes: 233472}

  # Each half of the L2 keeps its own copy of a line, so half of the size counts.
  - match: {name: NVIDIA H100}
    set: {cache_bytes: 26214400, dram_gbps: 3000, cache_gbps: 6900, unit_gbps: 97, unit_gops: 235,
          latency_us: 0.345, launch_us: 3.9, atomic_ns: 0.74}
  - match: {name: NVIDIA H100, runtime: cuda}
    set: {launch_us: 0.64}

  # As calibration gives them.
  - match: {name: NVIDIA H200}
    set: {cache_bytes: 47579136, dram_gbps: 3910, cache_gbps: 7780, unit_gbps: 97.7, unit_gops: 235,
          latency_us: 0.334, launch_us: 1.52, atomic_ns: 0.74}
  - match: {name: NVIDIA H200, runtime: cuda}
    set: {launch_us: 0.53}
