# Parameters measured by `bnorm-ocl tune`. For one problem, the last entry wins.
version: 1
entries:
- device: NVIDIA H100 80GB HBM3
  runtime: opencl
  kernels: aa647fe2ee5c
  problem: {batch: 1, outer: 1000000, ic: 64, inner: 1, dtype: f32, computes_stats: true, activation: relu,
    workspace: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 4, ic_block: 64, sp_block: 7576, update_sp_block: 7576,
    unroll: 8, work_group: 512}
  driver: 580.178.04
  time_us: 265.47
  model_us: 275.12
- device: NVIDIA H100 80GB HBM3
  runtime: opencl
  kernels: aa647fe2ee5c
  problem: {batch: 16, outer: 4096, ic: 320, inner: 1, fold: 10, dtype: bf16, computes_stats: true, activation: silu,
    reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 320, sp_block: 512, update_sp_block: 512,
    unroll: 8, work_group: 512}
  driver: 580.178.04
  time_us: 45.32
  model_us: 46.53
- device: NVIDIA H100 80GB HBM3
  runtime: opencl
  kernels: aa647fe2ee5c
  problem: {batch: 1, outer: 64, ic: 512, inner: 400, dtype: bf16, computes_stats: true, activation: silu,
    reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 4, sp_block: 25600, update_sp_block: 25600,
    unroll: 4, work_group: 512}
  driver: 580.178.04
  time_us: 29.0
  model_us: 30.49
- device: NVIDIA H100 80GB HBM3
  runtime: opencl
  kernels: aa647fe2ee5c
  problem: {batch: 1, outer: 50176, ic: 1024, inner: 1, dtype: f16, computes_stats: true, activation: relu,
    residual: true, workspace: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 128, sp_block: 761, update_sp_block: 761,
    unroll: 4, work_group: 256}
  driver: 580.178.04
  time_us: 138.31
  model_us: 145.61
- device: NVIDIA H100 80GB HBM3
  runtime: opencl
  kernels: aa647fe2ee5c
  problem: {batch: 1, outer: 12544, ic: 672, inner: 1, dtype: bf16, computes_stats: true, activation: silu,
    reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 32, sp_block: 1046, update_sp_block: 1046,
    unroll: 4, work_group: 256}
  driver: 580.178.04
  time_us: 21.04
  model_us: 22.34
- device: NVIDIA H100 80GB HBM3
  runtime: opencl
  kernels: aa647fe2ee5c
  problem: {batch: 1, outer: 1, ic: 128, inner: 262144, fold: 4, dtype: bf16, computes_stats: true, activation: silu,
    reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 4, sp_block: 16384, update_sp_block: 16384,
    unroll: 4, work_group: 256}
  driver: 580.178.04
  time_us: 60.47
  model_us: 67.34
- device: NVIDIA H100 80GB HBM3
  runtime: opencl
  kernels: aa647fe2ee5c
  problem: {batch: 8, outer: 65536, ic: 64, inner: 1, dtype: f32, computes_stats: true, activation: relu,
    workspace: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 4, ic_block: 32, sp_block: 1986, update_sp_block: 1986,
    unroll: 8, work_group: 512}
  driver: 580.178.04
  time_us: 121.87
  model_us: 126.98
- device: NVIDIA H100 80GB HBM3
  runtime: opencl
  kernels: aa647fe2ee5c
  problem: {batch: 1, outer: 12544, ic: 2048, inner: 1, dtype: f16, computes_stats: true, activation: relu,
    residual: true, workspace: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 128, sp_block: 1568, update_sp_block: 1568,
    unroll: 4, work_group: 512}
  driver: 580.178.04
  time_us: 71.33
  model_us: 73.54
- device: NVIDIA H100 80GB HBM3
  runtime: opencl
  kernels: aa647fe2ee5c
  problem: {batch: 1, outer: 262144, ic: 128, inner: 1, fold: 4, dtype: bf16, computes_stats: true, activation: silu,
    reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 64, sp_block: 1986, update_sp_block: 1986,
    unroll: 4, work_group: 512}
  driver: 580.178.04
  time_us: 66.84
  model_us: 69.4
- device: NVIDIA H100 80GB HBM3
  runtime: opencl
  kernels: aa647fe2ee5c
  problem: {batch: 1, outer: 12544, ic: 672, inner: 1, dtype: bf16, backward: true, computes_stats: true,
    activation: silu, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 112, sp_block: 143, update_sp_block: 143,
    unroll: 4, work_group: 128}
  driver: 580.178.04
  time_us: 33.34
  model_us: 34.8
- device: NVIDIA H100 80GB HBM3
  runtime: opencl
  kernels: aa647fe2ee5c
  problem: {batch: 2, outer: 32768, ic: 128, inner: 1, dtype: f16, backward: true, computes_stats: true,
    activation: leaky_relu, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 64, sp_block: 993, update_sp_block: 993,
    unroll: 2, work_group: 512}
  driver: 580.178.04
  time_us: 28.28
  model_us: 29.04
- device: NVIDIA H100 80GB HBM3
  runtime: opencl
  kernels: aa647fe2ee5c
  problem: {batch: 1, outer: 100352, ic: 64, inner: 1, dtype: bf16, computes_stats: true, activation: relu,
    workspace: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 32, sp_block: 1521, update_sp_block: 1521,
    unroll: 4, work_group: 512}
  driver: 580.178.04
  time_us: 19.42
  model_us: 20.24
- device: NVIDIA H100 80GB HBM3
  runtime: opencl
  kernels: aa647fe2ee5c
  problem: {batch: 1, outer: 200704, ic: 24, inner: 1, dtype: bf16, computes_stats: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 4, ic_block: 24, sp_block: 1521, update_sp_block: 1521,
    unroll: 2, work_group: 512}
  driver: 580.178.04
  time_us: 17.12
  model_us: 17.64
- device: NVIDIA H100 80GB HBM3
  runtime: opencl
  kernels: aa647fe2ee5c
  problem: {batch: 1, outer: 16384, ic: 512, inner: 1, fold: 16, dtype: bf16, backward: true, computes_stats: true,
    activation: silu, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 64, sp_block: 249, update_sp_block: 249,
    unroll: 2, work_group: 128}
  driver: 580.178.04
  time_us: 31.44
  model_us: 32.13
- device: NVIDIA H100 80GB HBM3
  runtime: opencl
  kernels: aa647fe2ee5c
  problem: {batch: 1, outer: 4096, ic: 1024, inner: 1, dtype: f32, computes_stats: true, activation: relu,
    workspace: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 4, ic_block: 24, sp_block: 683, update_sp_block: 683,
    unroll: 4, work_group: 256}
  driver: 580.178.04
  time_us: 18.64
  model_us: 19.21
- device: NVIDIA H100 80GB HBM3
  runtime: opencl
  kernels: aa647fe2ee5c
  problem: {batch: 1, outer: 3136, ic: 1152, inner: 1, dtype: bf16, computes_stats: true, activation: silu,
    reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 32, sp_block: 224, update_sp_block: 224,
    unroll: 2, work_group: 128}
  driver: 580.178.04
  time_us: 13.87
  model_us: 15.2
- device: NVIDIA H100 80GB HBM3
  runtime: opencl
  kernels: aa647fe2ee5c
  problem: {batch: 1, outer: 6272, ic: 1024, inner: 1, dtype: bf16, backward: true, computes_stats: true,
    activation: relu, residual: true, workspace: true, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 64, sp_block: 392, update_sp_block: 392,
    unroll: 2, work_group: 256}
  driver: 580.178.04
  time_us: 25.92
  model_us: 26.74
- device: NVIDIA H100 80GB HBM3
  runtime: opencl
  kernels: aa647fe2ee5c
  problem: {batch: 1, outer: 32, ic: 64, inner: 12544, dtype: f32, backward: true, computes_stats: true,
    activation: relu, workspace: true, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 4, ic_block: 2, sp_block: 12164, update_sp_block: 12164,
    unroll: 4, work_group: 256}
  driver: 580.178.04
  time_us: 132.52
  model_us: 138.15
- device: NVIDIA H100 80GB HBM3
  runtime: opencl
  kernels: aa647fe2ee5c
  problem: {batch: 2, outer: 1, ic: 320, inner: 4096, fold: 10, dtype: f16, computes_stats: true, activation: silu,
    reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 20, sp_block: 256, update_sp_block: 256,
    unroll: 2, work_group: 128}
  driver: 580.178.04
  time_us: 12.56
  model_us: 13.39
- device: NVIDIA H100 80GB HBM3
  runtime: opencl
  kernels: aa647fe2ee5c
  problem: {batch: 1, outer: 200704, ic: 24, inner: 1, dtype: bf16, backward: true, computes_stats: true,
    param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 24, sp_block: 1521, update_sp_block: 1521,
    unroll: 8, work_group: 256}
  driver: 580.178.04
  time_us: 20.84
  model_us: 21.49
- device: NVIDIA H100 80GB HBM3
  runtime: opencl
  kernels: aa647fe2ee5c
  problem: {batch: 1, outer: 200704, ic: 128, inner: 1, dtype: f16, backward: true, computes_stats: true,
    activation: relu, workspace: true, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 64, sp_block: 1521, update_sp_block: 1521,
    unroll: 2, work_group: 512}
  driver: 580.178.04
  time_us: 81.56
  model_us: 83.69
- device: NVIDIA H100 80GB HBM3
  runtime: opencl
  kernels: aa647fe2ee5c
  problem: {batch: 2, outer: 1024, ic: 640, inner: 1, fold: 20, dtype: f16, computes_stats: true, activation: silu,
    reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 40, sp_block: 256, update_sp_block: 256,
    unroll: 2, work_group: 256}
  driver: 580.178.04
  time_us: 11.17
  model_us: 11.47
- device: NVIDIA H100 80GB HBM3
  runtime: opencl
  kernels: aa647fe2ee5c
  problem: {batch: 2, outer: 1024, ic: 640, inner: 1, fold: 20, dtype: f16, backward: true, computes_stats: true,
    activation: silu, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 80, sp_block: 128, update_sp_block: 128,
    unroll: 2, work_group: 256}
  driver: 580.178.04
  time_us: 13.55
  model_us: 14.18
- device: NVIDIA H100 80GB HBM3
  runtime: opencl
  kernels: aa647fe2ee5c
  problem: {batch: 2, outer: 4096, ic: 320, inner: 1, fold: 10, dtype: f16, backward: true, computes_stats: true,
    activation: silu, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 40, sp_block: 512, update_sp_block: 512,
    unroll: 4, work_group: 256}
  driver: 580.178.04
  time_us: 17.57
  model_us: 18.44
- device: NVIDIA H100 80GB HBM3
  runtime: opencl
  kernels: aa647fe2ee5c
  problem: {batch: 1, outer: 32, ic: 512, inner: 49, dtype: f32, backward: true, computes_stats: true,
    activation: relu, workspace: true, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 1, ic_block: 4, sp_block: 1568, update_sp_block: 1568,
    unroll: 2, work_group: 512}
  driver: 580.178.04
  time_us: 12.0
  model_us: 12.89
- device: NVIDIA H100 80GB HBM3
  runtime: opencl
  kernels: aa647fe2ee5c
  problem: {batch: 1, outer: 1568, ic: 2048, inner: 1, dtype: bf16, backward: true, computes_stats: true,
    activation: relu, residual: true, workspace: true, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 48, sp_block: 262, update_sp_block: 262,
    unroll: 4, work_group: 256}
  driver: 580.178.04
  time_us: 16.45
  model_us: 17.22
- device: NVIDIA H100 80GB HBM3
  runtime: opencl
  kernels: aa647fe2ee5c
  problem: {batch: 1, outer: 1568, ic: 512, inner: 1, dtype: bf16, backward: true, computes_stats: true,
    activation: relu, workspace: true, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 32, sp_block: 98, update_sp_block: 98, unroll: 4,
    work_group: 128}
  driver: 580.178.04
  time_us: 10.03
  model_us: 10.33
- device: NVIDIA H100 80GB HBM3
  runtime: opencl
  kernels: aa647fe2ee5c
  problem: {batch: 2, outer: 1, ic: 320, inner: 4096, fold: 10, dtype: f16, backward: true, computes_stats: true,
    activation: silu, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 40, sp_block: 512, update_sp_block: 512,
    unroll: 4, work_group: 256}
  driver: 580.178.04
  time_us: 16.04
  model_us: 17.07
- device: NVIDIA H100 80GB HBM3
  runtime: opencl
  kernels: aa647fe2ee5c
  problem: {batch: 1, outer: 3136, ic: 1152, inner: 1, dtype: bf16, backward: true, computes_stats: true,
    activation: silu, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 64, sp_block: 448, update_sp_block: 448,
    unroll: 4, work_group: 256}
  driver: 580.178.04
  time_us: 19.31
  model_us: 20.25
- device: NVIDIA H100 80GB HBM3
  runtime: opencl
  kernels: aa647fe2ee5c
  problem: {batch: 1, outer: 12544, ic: 2048, inner: 1, dtype: f16, backward: true, computes_stats: true,
    activation: relu, residual: true, workspace: true, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 128, sp_block: 381, update_sp_block: 381,
    unroll: 4, work_group: 256}
  driver: 580.178.04
  time_us: 95.18
  model_us: 100.85
- device: NVIDIA H100 80GB HBM3
  runtime: opencl
  kernels: aa647fe2ee5c
  problem: {batch: 1, outer: 1, ic: 128, inner: 262144, fold: 4, dtype: bf16, backward: true, computes_stats: true,
    activation: silu, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 4, sp_block: 5462, update_sp_block: 5462,
    unroll: 4, work_group: 128}
  driver: 580.178.04
  time_us: 95.21
  model_us: 104.56
- device: NVIDIA H100 80GB HBM3
  runtime: opencl
  kernels: aa647fe2ee5c
  problem: {batch: 2, outer: 1, ic: 32, inner: 2097152, dtype: f16, backward: true, computes_stats: true,
    activation: leaky_relu, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 1, sp_block: 23832, update_sp_block: 23832,
    unroll: 4, work_group: 128}
  driver: 580.178.04
  time_us: 337.93
  model_us: 376.05
- device: NVIDIA H100 80GB HBM3
  runtime: opencl
  kernels: aa647fe2ee5c
  problem: {batch: 1, outer: 50176, ic: 1024, inner: 1, dtype: f16, backward: true, computes_stats: true,
    activation: relu, residual: true, workspace: true, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 128, sp_block: 761, update_sp_block: 761,
    unroll: 2, work_group: 512}
  driver: 580.178.04
  time_us: 186.52
  model_us: 200.64
