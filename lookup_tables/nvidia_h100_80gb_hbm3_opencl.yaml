# Parameters measured by `bnorm-ocl tune`. For one problem, the last entry wins.
version: 1
entries:
- device: NVIDIA H100 80GB HBM3
  runtime: opencl
  kernels: d416e7470149
  problem: {batch: 1, outer: 262144, ic: 128, inner: 1, fold: 4, dtype: bf16, computes_stats: true, activation: silu,
    reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 64, sp_block: 1986, update_sp_block: 1986,
    unroll: 8, work_group: 512}
  driver: 580.178.04
  time_us: 68.37
  model_us: 73.29
- device: NVIDIA H100 80GB HBM3
  runtime: opencl
  kernels: d416e7470149
  problem: {batch: 1, outer: 3136, ic: 1152, inner: 1, dtype: bf16, computes_stats: true, activation: silu,
    reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 48, sp_block: 286, update_sp_block: 286,
    unroll: 4, work_group: 256}
  driver: 580.178.04
  time_us: 14.63
  model_us: 15.33
- device: NVIDIA H100 80GB HBM3
  runtime: opencl
  kernels: d416e7470149
  problem: {batch: 1, outer: 1, ic: 128, inner: 262144, fold: 4, dtype: bf16, computes_stats: true, activation: silu,
    reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 4, sp_block: 16384, update_sp_block: 16384,
    unroll: 4, work_group: 256}
  driver: 580.178.04
  time_us: 61.51
  model_us: 68.9
- device: NVIDIA H100 80GB HBM3
  runtime: opencl
  kernels: d416e7470149
  problem: {batch: 1, outer: 25088, ic: 128, inner: 1, dtype: bf16, computes_stats: true, activation: relu,
    workspace: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 32, sp_block: 761, update_sp_block: 761,
    unroll: 4, work_group: 256}
  driver: 580.178.04
  time_us: 13.93
  model_us: 14.64
- device: NVIDIA H100 80GB HBM3
  runtime: opencl
  kernels: d416e7470149
  problem: {batch: 1, outer: 3136, ic: 1152, inner: 1, dtype: bf16, backward: true, computes_stats: true,
    activation: silu, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 64, sp_block: 448, update_sp_block: 448,
    unroll: 4, work_group: 256}
  driver: 580.178.04
  time_us: 19.48
  model_us: 20.32
- device: NVIDIA H100 80GB HBM3
  runtime: opencl
  kernels: d416e7470149
  problem: {batch: 1, outer: 25088, ic: 128, inner: 1, dtype: bf16, backward: true, computes_stats: true,
    activation: relu, workspace: true, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 32, sp_block: 761, update_sp_block: 761,
    unroll: 4, work_group: 256}
  driver: 580.178.04
  time_us: 17.04
  model_us: 17.97
- device: NVIDIA H100 80GB HBM3
  runtime: opencl
  kernels: d416e7470149
  problem: {batch: 1, outer: 100352, ic: 256, inner: 1, dtype: bf16, computes_stats: true, activation: relu,
    residual: true, workspace: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 128, sp_block: 761, update_sp_block: 761,
    unroll: 4, work_group: 256}
  driver: 580.178.04
  time_us: 74.32
  model_us: 76.34
- device: NVIDIA H100 80GB HBM3
  runtime: opencl
  kernels: d416e7470149
  problem: {batch: 1, outer: 50176, ic: 240, inner: 1, dtype: bf16, computes_stats: true, activation: silu,
    reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 80, sp_block: 571, update_sp_block: 571,
    unroll: 4, work_group: 256}
  driver: 580.178.04
  time_us: 30.25
  model_us: 31.12
- device: NVIDIA H100 80GB HBM3
  runtime: opencl
  kernels: d416e7470149
  problem: {batch: 1, outer: 32, ic: 512, inner: 784, dtype: f32, backward: true, computes_stats: true,
    activation: relu, residual: true, workspace: true, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 4, ic_block: 2, sp_block: 6272, update_sp_block: 6272,
    unroll: 4, work_group: 256}
  driver: 580.178.04
  time_us: 90.13
  model_us: 93.79
- device: NVIDIA H100 80GB HBM3
  runtime: opencl
  kernels: d416e7470149
  problem: {batch: 1, outer: 100352, ic: 64, inner: 1, dtype: bf16, computes_stats: true, activation: relu,
    workspace: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 32, sp_block: 1521, update_sp_block: 1521,
    unroll: 4, work_group: 256}
  driver: 580.178.04
  time_us: 20.2
  model_us: 20.87
- device: NVIDIA H100 80GB HBM3
  runtime: opencl
  kernels: d416e7470149
  problem: {batch: 1, outer: 32, ic: 512, inner: 49, dtype: f32, computes_stats: true, activation: relu,
    workspace: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 1, ic_block: 1, sp_block: 1568, update_sp_block: 1568,
    unroll: 8, work_group: 256}
  driver: 580.178.04
  time_us: 12.42
  model_us: 13.04
- device: NVIDIA H100 80GB HBM3
  runtime: opencl
  kernels: d416e7470149
  problem: {batch: 2, outer: 1, ic: 320, inner: 4096, fold: 10, dtype: f16, backward: true, computes_stats: true,
    activation: silu, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 10, sp_block: 1024, update_sp_block: 1024,
    unroll: 4, work_group: 256}
  driver: 580.178.04
  time_us: 17.25
  model_us: 17.65
- device: NVIDIA H100 80GB HBM3
  runtime: opencl
  kernels: d416e7470149
  problem: {batch: 1, outer: 1568, ic: 512, inner: 1, dtype: bf16, backward: true, computes_stats: true,
    activation: relu, workspace: true, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 32, sp_block: 196, update_sp_block: 196,
    unroll: 4, work_group: 256}
  driver: 580.178.04
  time_us: 10.25
  model_us: 10.47
- device: NVIDIA H100 80GB HBM3
  runtime: opencl
  kernels: d416e7470149
  problem: {batch: 1, outer: 12544, ic: 512, inner: 1, dtype: f16, computes_stats: true, activation: relu,
    workspace: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 32, sp_block: 784, update_sp_block: 784,
    unroll: 4, work_group: 256}
  driver: 580.178.04
  time_us: 18.37
  model_us: 18.9
- device: NVIDIA H100 80GB HBM3
  runtime: opencl
  kernels: d416e7470149
  problem: {batch: 2, outer: 4096, ic: 320, inner: 1, fold: 10, dtype: f16, backward: true, computes_stats: true,
    activation: silu, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 40, sp_block: 512, update_sp_block: 512,
    unroll: 4, work_group: 256}
  driver: 580.178.04
  time_us: 17.75
  model_us: 18.74
- device: NVIDIA H100 80GB HBM3
  runtime: opencl
  kernels: d416e7470149
  problem: {batch: 1, outer: 12544, ic: 512, inner: 1, dtype: f16, backward: true, computes_stats: true,
    activation: relu, workspace: true, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 256, sp_block: 96, update_sp_block: 96,
    unroll: 4, work_group: 256}
  driver: 580.178.04
  time_us: 24.24
  model_us: 25.2
- device: NVIDIA H100 80GB HBM3
  runtime: opencl
  kernels: d416e7470149
  problem: {batch: 1, outer: 1, ic: 128, inner: 262144, fold: 4, dtype: bf16, backward: true, computes_stats: true,
    activation: silu, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 4, sp_block: 10923, update_sp_block: 10923,
    unroll: 4, work_group: 256}
  driver: 580.178.04
  time_us: 98.76
  model_us: 108.72
- device: NVIDIA H100 80GB HBM3
  runtime: opencl
  kernels: d416e7470149
  problem: {batch: 2, outer: 32768, ic: 128, inner: 1, dtype: f16, backward: true, computes_stats: true,
    activation: leaky_relu, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 64, sp_block: 993, update_sp_block: 993,
    unroll: 4, work_group: 512}
  driver: 580.178.04
  time_us: 29.06
  model_us: 29.83
- device: NVIDIA H100 80GB HBM3
  runtime: opencl
  kernels: d416e7470149
  problem: {batch: 1, outer: 16384, ic: 512, inner: 1, fold: 16, dtype: bf16, backward: true, computes_stats: true,
    activation: silu, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 64, sp_block: 1024, update_sp_block: 1024,
    unroll: 4, work_group: 512}
  driver: 580.178.04
  time_us: 32.81
  model_us: 34.53
- device: NVIDIA H100 80GB HBM3
  runtime: opencl
  kernels: d416e7470149
  problem: {batch: 1, outer: 12544, ic: 2048, inner: 1, dtype: f16, backward: true, computes_stats: true,
    activation: relu, residual: true, workspace: true, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 128, sp_block: 381, update_sp_block: 381,
    unroll: 4, work_group: 256}
  driver: 580.178.04
  time_us: 95.64
  model_us: 101.39
