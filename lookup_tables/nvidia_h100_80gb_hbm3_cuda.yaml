# Parameters measured by `bnorm-ocl tune`. For one problem, the last entry wins.
version: 1
entries:
- device: NVIDIA H100 80GB HBM3
  runtime: cuda
  kernels: aa647fe2ee5c
  problem: {batch: 1, outer: 50176, ic: 1024, inner: 1, dtype: f16, computes_stats: true, activation: relu,
    residual: true, workspace: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 128, sp_block: 1521, update_sp_block: 1521,
    unroll: 8, work_group: 512}
  driver: CUDA 13000
  time_us: 135.26
  model_us: 142.4
- device: NVIDIA H100 80GB HBM3
  runtime: cuda
  kernels: aa647fe2ee5c
  problem: {batch: 1, outer: 12544, ic: 2048, inner: 1, dtype: f16, computes_stats: true, activation: relu,
    residual: true, workspace: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 128, sp_block: 1568, update_sp_block: 1568,
    unroll: 8, work_group: 512}
  driver: CUDA 13000
  time_us: 67.3
  model_us: 69.69
- device: NVIDIA H100 80GB HBM3
  runtime: cuda
  kernels: aa647fe2ee5c
  problem: {batch: 1, outer: 1000000, ic: 64, inner: 1, dtype: f32, computes_stats: true, activation: relu,
    reads_src: true}
  params: {reduction: resident, passes: 1, vect: 4, ic_block: 64, sp_block: 7576, update_sp_block: 7576,
    unroll: 8, work_group: 512}
  driver: CUDA 13000
  time_us: 254.9
  model_us: 261.92
- device: NVIDIA H100 80GB HBM3
  runtime: cuda
  kernels: aa647fe2ee5c
  problem: {batch: 1, outer: 200704, ic: 128, inner: 1, dtype: f16, computes_stats: true, activation: relu,
    workspace: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 64, sp_block: 3041, update_sp_block: 3041,
    unroll: 4, work_group: 512}
  driver: CUDA 13000
  time_us: 48.05
  model_us: 49.34
- device: NVIDIA H100 80GB HBM3
  runtime: cuda
  kernels: aa647fe2ee5c
  problem: {batch: 1, outer: 64, ic: 512, inner: 400, dtype: bf16, computes_stats: true, activation: silu,
    reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 1, sp_block: 25600, update_sp_block: 25600,
    unroll: 8, work_group: 128}
  driver: CUDA 13000
  time_us: 20.73
  model_us: 21.86
- device: NVIDIA H100 80GB HBM3
  runtime: cuda
  kernels: aa647fe2ee5c
  problem: {batch: 1, outer: 25088, ic: 512, inner: 1, dtype: bf16, computes_stats: true, activation: relu,
    residual: true, workspace: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 64, sp_block: 1568, update_sp_block: 1568,
    unroll: 8, work_group: 512}
  driver: CUDA 13000
  time_us: 34.9
  model_us: 35.83
- device: NVIDIA H100 80GB HBM3
  runtime: cuda
  kernels: aa647fe2ee5c
  problem: {batch: 1, outer: 100352, ic: 64, inner: 1, dtype: bf16, computes_stats: true, activation: relu,
    reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 32, sp_block: 1521, update_sp_block: 1521,
    unroll: 2, work_group: 256}
  driver: CUDA 13000
  time_us: 14.99
  model_us: 15.64
- device: NVIDIA H100 80GB HBM3
  runtime: cuda
  kernels: aa647fe2ee5c
  problem: {batch: 1, outer: 3136, ic: 1152, inner: 1, dtype: bf16, computes_stats: true, activation: silu,
    reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 32, sp_block: 224, update_sp_block: 224,
    unroll: 2, work_group: 128}
  driver: CUDA 13000
  time_us: 9.18
  model_us: 9.81
- device: NVIDIA H100 80GB HBM3
  runtime: cuda
  kernels: aa647fe2ee5c
  problem: {batch: 1, outer: 100352, ic: 256, inner: 1, dtype: bf16, computes_stats: true, activation: relu,
    residual: true, workspace: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 128, sp_block: 1521, update_sp_block: 1521,
    unroll: 4, work_group: 512}
  driver: CUDA 13000
  time_us: 68.27
  model_us: 70.04
- device: NVIDIA H100 80GB HBM3
  runtime: cuda
  kernels: aa647fe2ee5c
  problem: {batch: 1, outer: 12544, ic: 672, inner: 1, dtype: bf16, computes_stats: true, activation: silu,
    reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 32, sp_block: 502, update_sp_block: 502,
    unroll: 2, work_group: 128}
  driver: CUDA 13000
  time_us: 16.22
  model_us: 16.73
- device: NVIDIA H100 80GB HBM3
  runtime: cuda
  kernels: aa647fe2ee5c
  problem: {batch: 1, outer: 32, ic: 512, inner: 49, dtype: f32, computes_stats: true, activation: relu,
    reads_src: true}
  params: {reduction: resident, passes: 1, vect: 1, ic_block: 1, sp_block: 1568, update_sp_block: 1568,
    unroll: 4, work_group: 256}
  driver: CUDA 13000
  time_us: 5.6
  model_us: 6.01
- device: NVIDIA H100 80GB HBM3
  runtime: cuda
  kernels: aa647fe2ee5c
  problem: {batch: 1, outer: 32, ic: 512, inner: 49, dtype: f32, backward: true, computes_stats: true,
    activation: relu, workspace: true, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 1, ic_block: 4, sp_block: 1568, update_sp_block: 1568,
    unroll: 4, work_group: 512}
  driver: CUDA 13000
  time_us: 7.47
  model_us: 8.11
- device: NVIDIA H100 80GB HBM3
  runtime: cuda
  kernels: aa647fe2ee5c
  problem: {batch: 2, outer: 32768, ic: 128, inner: 1, dtype: f16, computes_stats: true, activation: leaky_relu,
    reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 32, sp_block: 497, update_sp_block: 497,
    unroll: 8, work_group: 128}
  driver: CUDA 13000
  time_us: 16.0
  model_us: 17.89
- device: NVIDIA H100 80GB HBM3
  runtime: cuda
  kernels: aa647fe2ee5c
  problem: {batch: 1, outer: 12544, ic: 512, inner: 1, dtype: f16, computes_stats: true, activation: relu,
    reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 32, sp_block: 784, update_sp_block: 784,
    unroll: 4, work_group: 256}
  driver: CUDA 13000
  time_us: 12.65
  model_us: 13.85
- device: NVIDIA H100 80GB HBM3
  runtime: cuda
  kernels: aa647fe2ee5c
  problem: {batch: 1, outer: 32, ic: 512, inner: 49, dtype: f32, backward: true, computes_stats: true,
    activation: relu, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 1, ic_block: 1, sp_block: 1568, update_sp_block: 1568,
    unroll: 4, work_group: 256}
  driver: CUDA 13000
  time_us: 6.55
  model_us: 7.47
- device: NVIDIA H100 80GB HBM3
  runtime: cuda
  kernels: aa647fe2ee5c
  problem: {batch: 1, outer: 1568, ic: 512, inner: 1, dtype: bf16, backward: true, computes_stats: true,
    activation: relu, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 4, ic_block: 64, sp_block: 98, update_sp_block: 98, unroll: 4,
    work_group: 256}
  driver: CUDA 13000
  time_us: 5.03
  model_us: 5.28
- device: NVIDIA H100 80GB HBM3
  runtime: cuda
  kernels: aa647fe2ee5c
  problem: {batch: 1, outer: 32, ic: 64, inner: 12544, dtype: f32, backward: true, computes_stats: true,
    activation: relu, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 4, ic_block: 1, sp_block: 25088, update_sp_block: 25088,
    unroll: 8, work_group: 512}
  driver: CUDA 13000
  time_us: 118.86
  model_us: 123.39
- device: NVIDIA H100 80GB HBM3
  runtime: cuda
  kernels: aa647fe2ee5c
  problem: {batch: 1, outer: 25088, ic: 128, inner: 1, dtype: bf16, backward: true, computes_stats: true,
    activation: relu, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 32, sp_block: 761, update_sp_block: 761,
    unroll: 4, work_group: 512}
  driver: CUDA 13000
  time_us: 12.0
  model_us: 12.79
- device: NVIDIA H100 80GB HBM3
  runtime: cuda
  kernels: aa647fe2ee5c
  problem: {batch: 1, outer: 50176, ic: 1024, inner: 1, dtype: f16, backward: true, computes_stats: true,
    activation: relu, residual: true, workspace: true, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 128, sp_block: 761, update_sp_block: 761,
    unroll: 2, work_group: 512}
  driver: CUDA 13000
  time_us: 180.67
  model_us: 194.8
- device: NVIDIA H100 80GB HBM3
  runtime: cuda
  kernels: aa647fe2ee5c
  problem: {batch: 1, outer: 3136, ic: 1152, inner: 1, dtype: bf16, backward: true, computes_stats: true,
    activation: silu, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 32, sp_block: 224, update_sp_block: 224,
    unroll: 2, work_group: 128}
  driver: CUDA 13000
  time_us: 12.88
  model_us: 13.61
- device: NVIDIA H100 80GB HBM3
  runtime: cuda
  kernels: aa647fe2ee5c
  problem: {batch: 1, outer: 12544, ic: 2048, inner: 1, dtype: f16, backward: true, computes_stats: true,
    activation: relu, residual: true, workspace: true, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 128, sp_block: 784, update_sp_block: 784,
    unroll: 2, work_group: 512}
  driver: CUDA 13000
  time_us: 89.44
  model_us: 96.13
- device: NVIDIA H100 80GB HBM3
  runtime: cuda
  kernels: aa647fe2ee5c
  problem: {batch: 2, outer: 1, ic: 32, inner: 2097152, dtype: f16, backward: true, computes_stats: true,
    activation: leaky_relu, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 1, sp_block: 23832, update_sp_block: 23832,
    unroll: 4, work_group: 128}
  driver: CUDA 13000
  time_us: 315.66
  model_us: 347.52
- device: NVIDIA H100 80GB HBM3
  runtime: cuda
  kernels: aa647fe2ee5c
  problem: {batch: 2, outer: 256, ic: 1280, inner: 1, fold: 40, dtype: f16, computes_stats: true, activation: silu,
    reads_src: true}
  params: {reduction: resident, passes: 1, vect: 4, ic_block: 80, sp_block: 64, update_sp_block: 64, unroll: 4,
    work_group: 256}
  driver: CUDA 13000
  time_us: 5.1
  model_us: 5.45
- device: NVIDIA H100 80GB HBM3
  runtime: cuda
  kernels: aa647fe2ee5c
  problem: {batch: 2, outer: 1024, ic: 640, inner: 1, fold: 20, dtype: f16, computes_stats: true, activation: silu,
    reads_src: true}
  params: {reduction: resident, passes: 1, vect: 4, ic_block: 80, sp_block: 128, update_sp_block: 128,
    unroll: 2, work_group: 512}
  driver: CUDA 13000
  time_us: 6.58
  model_us: 6.83
- device: NVIDIA H100 80GB HBM3
  runtime: cuda
  kernels: aa647fe2ee5c
  problem: {batch: 2, outer: 1, ic: 320, inner: 4096, fold: 10, dtype: f16, computes_stats: true, activation: silu,
    reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 10, sp_block: 512, update_sp_block: 512,
    unroll: 4, work_group: 128}
  driver: CUDA 13000
  time_us: 7.96
  model_us: 8.2
- device: NVIDIA H100 80GB HBM3
  runtime: cuda
  kernels: aa647fe2ee5c
  problem: {batch: 2, outer: 256, ic: 1280, inner: 1, fold: 40, dtype: f16, backward: true, computes_stats: true,
    activation: silu, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 4, ic_block: 80, sp_block: 64, update_sp_block: 64, unroll: 8,
    work_group: 256}
  driver: CUDA 13000
  time_us: 6.3
  model_us: 6.47
- device: NVIDIA H100 80GB HBM3
  runtime: cuda
  kernels: aa647fe2ee5c
  problem: {batch: 2, outer: 4096, ic: 320, inner: 1, fold: 10, dtype: f16, computes_stats: true, activation: silu,
    reads_src: true}
  params: {reduction: resident, passes: 1, vect: 4, ic_block: 80, sp_block: 256, update_sp_block: 256,
    unroll: 4, work_group: 512}
  driver: CUDA 13000
  time_us: 9.02
  model_us: 10.2
- device: NVIDIA H100 80GB HBM3
  runtime: cuda
  kernels: aa647fe2ee5c
  problem: {batch: 16, outer: 4096, ic: 320, inner: 1, fold: 10, dtype: bf16, computes_stats: true, activation: silu,
    reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 320, sp_block: 512, update_sp_block: 512,
    unroll: 8, work_group: 512}
  driver: CUDA 13000
  time_us: 39.35
  model_us: 41.64
- device: NVIDIA H100 80GB HBM3
  runtime: cuda
  kernels: aa647fe2ee5c
  problem: {batch: 2, outer: 1024, ic: 640, inner: 1, fold: 20, dtype: f16, backward: true, computes_stats: true,
    activation: silu, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 80, sp_block: 128, update_sp_block: 128,
    unroll: 2, work_group: 256}
  driver: CUDA 13000
  time_us: 8.45
  model_us: 9.51
- device: NVIDIA H100 80GB HBM3
  runtime: cuda
  kernels: aa647fe2ee5c
  problem: {batch: 1, outer: 1, ic: 128, inner: 262144, fold: 4, dtype: bf16, computes_stats: true, activation: silu,
    reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 4, sp_block: 32768, update_sp_block: 32768,
    unroll: 4, work_group: 512}
  driver: CUDA 13000
  time_us: 56.93
  model_us: 61.23
- device: NVIDIA H100 80GB HBM3
  runtime: cuda
  kernels: aa647fe2ee5c
  problem: {batch: 2, outer: 1, ic: 320, inner: 4096, fold: 10, dtype: f16, backward: true, computes_stats: true,
    activation: silu, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 10, sp_block: 512, update_sp_block: 512,
    unroll: 4, work_group: 128}
  driver: CUDA 13000
  time_us: 10.68
  model_us: 11.18
- device: NVIDIA H100 80GB HBM3
  runtime: cuda
  kernels: aa647fe2ee5c
  problem: {batch: 1, outer: 262144, ic: 128, inner: 1, fold: 4, dtype: bf16, computes_stats: true, activation: silu,
    reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 64, sp_block: 1986, update_sp_block: 1986,
    unroll: 4, work_group: 512}
  driver: CUDA 13000
  time_us: 64.3
  model_us: 66.07
- device: NVIDIA H100 80GB HBM3
  runtime: cuda
  kernels: aa647fe2ee5c
  problem: {batch: 16, outer: 4096, ic: 320, inner: 1, fold: 10, dtype: bf16, backward: true, computes_stats: true,
    activation: silu, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 320, sp_block: 256, update_sp_block: 256,
    unroll: 4, work_group: 512}
  driver: CUDA 13000
  time_us: 67.97
  model_us: 73.61
- device: NVIDIA H100 80GB HBM3
  runtime: cuda
  kernels: aa647fe2ee5c
  problem: {batch: 1, outer: 1, ic: 128, inner: 262144, fold: 4, dtype: bf16, backward: true, computes_stats: true,
    activation: silu, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 4, ic_block: 4, sp_block: 1986, update_sp_block: 1986,
    unroll: 4, work_group: 128}
  driver: CUDA 13000
  time_us: 89.92
  model_us: 94.59
