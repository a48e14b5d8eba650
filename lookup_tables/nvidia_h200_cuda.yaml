# Parameters measured by `bnorm-ocl tune`. For one problem, the last entry wins.
version: 1
entries:
- device: NVIDIA H200
  runtime: cuda
  kernels: aa647fe2ee5c
  problem: {batch: 1, outer: 3211264, ic: 64, inner: 1, dtype: f16, computes_stats: true, activation: relu,
    reads_src: true}
  params: {reduction: regular, passes: 1, vect: 8, ic_block: 64, sp_block: 12164, update_sp_block: 256,
    unroll: 8, work_group: 256}
  driver: CUDA 13000
  time_us: 309.84
  model_us: 316.96
- device: NVIDIA H200
  runtime: cuda
  kernels: aa647fe2ee5c
  problem: {batch: 8, outer: 65536, ic: 64, inner: 1, dtype: f32, computes_stats: true, activation: relu,
    reads_src: true}
  params: {reduction: resident, passes: 1, vect: 4, ic_block: 64, sp_block: 993, update_sp_block: 993,
    unroll: 8, work_group: 256}
  driver: CUDA 13000
  time_us: 90.9
  model_us: 93.68
- device: NVIDIA H200
  runtime: cuda
  kernels: aa647fe2ee5c
  problem: {batch: 1, outer: 1, ic: 128, inner: 262144, fold: 4, dtype: bf16, computes_stats: true, activation: silu,
    reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 4, sp_block: 7944, update_sp_block: 7944,
    unroll: 4, work_group: 128}
  driver: CUDA 13000
  time_us: 49.29
  model_us: 52.03
- device: NVIDIA H200
  runtime: cuda
  kernels: aa647fe2ee5c
  problem: {batch: 1, outer: 50176, ic: 1024, inner: 1, dtype: f16, computes_stats: true, activation: relu,
    residual: true, workspace: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 128, sp_block: 1521, update_sp_block: 1521,
    unroll: 8, work_group: 512}
  driver: CUDA 13000
  time_us: 107.95
  model_us: 114.13
- device: NVIDIA H200
  runtime: cuda
  kernels: aa647fe2ee5c
  problem: {batch: 1, outer: 200704, ic: 512, inner: 1, dtype: f16, computes_stats: true, activation: relu,
    residual: true, workspace: true, reads_src: true}
  params: {reduction: regular, passes: 1, vect: 8, ic_block: 128, sp_block: 3041, update_sp_block: 128,
    unroll: 4, work_group: 256}
  driver: CUDA 13000
  time_us: 215.12
  model_us: 223.55
- device: NVIDIA H200
  runtime: cuda
  kernels: aa647fe2ee5c
  problem: {batch: 1, outer: 802816, ic: 256, inner: 1, dtype: f16, computes_stats: true, activation: relu,
    residual: true, workspace: true, reads_src: true}
  params: {reduction: regular, passes: 1, vect: 8, ic_block: 128, sp_block: 6082, update_sp_block: 192,
    unroll: 4, work_group: 256}
  driver: CUDA 13000
  time_us: 414.61
  model_us: 432.72
- device: NVIDIA H200
  runtime: cuda
  kernels: aa647fe2ee5c
  problem: {batch: 1, outer: 1, ic: 128, inner: 262144, fold: 4, dtype: bf16, backward: true, computes_stats: true,
    activation: silu, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 4, sp_block: 5462, update_sp_block: 5462,
    unroll: 4, work_group: 128}
  driver: CUDA 13000
  time_us: 76.98
  model_us: 81.76
- device: NVIDIA H200
  runtime: cuda
  kernels: aa647fe2ee5c
  problem: {batch: 1, outer: 1000000, ic: 64, inner: 1, dtype: f32, backward: true, computes_stats: true,
    activation: relu, param_grads: true, reads_src: true}
  params: {reduction: regular, passes: 1, vect: 4, ic_block: 64, sp_block: 1894, update_sp_block: 64,
    unroll: 2, work_group: 256}
  driver: CUDA 13000
  time_us: 301.41
  model_us: 312.43
- device: NVIDIA H200
  runtime: cuda
  kernels: aa647fe2ee5c
  problem: {batch: 1, outer: 1000000, ic: 64, inner: 1, dtype: f32, backward: true, computes_stats: true,
    activation: relu, workspace: true, param_grads: true, reads_src: true}
  params: {reduction: regular, passes: 1, vect: 4, ic_block: 64, sp_block: 1894, update_sp_block: 64,
    unroll: 2, work_group: 256}
  driver: CUDA 13000
  time_us: 304.75
  model_us: 311.71
- device: NVIDIA H200
  runtime: cuda
  kernels: aa647fe2ee5c
  problem: {batch: 1, outer: 3211264, ic: 64, inner: 1, dtype: f16, computes_stats: true, activation: relu,
    workspace: true, reads_src: true}
  params: {reduction: regular, passes: 1, vect: 8, ic_block: 64, sp_block: 12164, update_sp_block: 256,
    unroll: 8, work_group: 256}
  driver: CUDA 13000
  time_us: 320.91
  model_us: 332.46
- device: NVIDIA H200
  runtime: cuda
  kernels: aa647fe2ee5c
  problem: {batch: 1, outer: 12544, ic: 2048, inner: 1, dtype: f16, computes_stats: true, activation: relu,
    residual: true, workspace: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 128, sp_block: 1568, update_sp_block: 1568,
    unroll: 8, work_group: 512}
  driver: CUDA 13000
  time_us: 53.23
  model_us: 55.55
- device: NVIDIA H200
  runtime: cuda
  kernels: aa647fe2ee5c
  problem: {batch: 1, outer: 32, ic: 64, inner: 12544, dtype: f32, backward: true, computes_stats: true,
    activation: relu, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 4, ic_block: 1, sp_block: 12164, update_sp_block: 12164,
    unroll: 4, work_group: 128}
  driver: CUDA 13000
  time_us: 96.7
  model_us: 100.18
- device: NVIDIA H200
  runtime: cuda
  kernels: aa647fe2ee5c
  problem: {batch: 16, outer: 4096, ic: 320, inner: 1, fold: 10, dtype: bf16, computes_stats: true, activation: silu,
    reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 320, sp_block: 512, update_sp_block: 512,
    unroll: 8, work_group: 512}
  driver: CUDA 13000
  time_us: 34.9
  model_us: 37.38
- device: NVIDIA H200
  runtime: cuda
  kernels: aa647fe2ee5c
  problem: {batch: 1, outer: 32, ic: 64, inner: 12544, dtype: f32, backward: true, computes_stats: true,
    activation: relu, workspace: true, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 4, ic_block: 1, sp_block: 12164, update_sp_block: 12164,
    unroll: 4, work_group: 128}
  driver: CUDA 13000
  time_us: 99.57
  model_us: 103.2
- device: NVIDIA H200
  runtime: cuda
  kernels: aa647fe2ee5c
  problem: {batch: 1, outer: 50176, ic: 1024, inner: 1, dtype: f16, backward: true, computes_stats: true,
    activation: relu, residual: true, workspace: true, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 128, sp_block: 761, update_sp_block: 761,
    unroll: 2, work_group: 512}
  driver: CUDA 13000
  time_us: 143.47
  model_us: 147.01
- device: NVIDIA H200
  runtime: cuda
  kernels: aa647fe2ee5c
  problem: {batch: 1, outer: 64, ic: 512, inner: 400, dtype: bf16, computes_stats: true, activation: silu,
    reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 1, sp_block: 25600, update_sp_block: 25600,
    unroll: 4, work_group: 128}
  driver: CUDA 13000
  time_us: 18.4
  model_us: 19.58
- device: NVIDIA H200
  runtime: cuda
  kernels: aa647fe2ee5c
  problem: {batch: 1, outer: 200704, ic: 128, inner: 1, dtype: f16, backward: true, computes_stats: true,
    activation: relu, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 64, sp_block: 1521, update_sp_block: 1521,
    unroll: 4, work_group: 512}
  driver: CUDA 13000
  time_us: 60.4
  model_us: 61.86
- device: NVIDIA H200
  runtime: cuda
  kernels: aa647fe2ee5c
  problem: {batch: 1, outer: 200704, ic: 128, inner: 1, dtype: f16, backward: true, computes_stats: true,
    activation: relu, workspace: true, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 64, sp_block: 1521, update_sp_block: 1521,
    unroll: 2, work_group: 512}
  driver: CUDA 13000
  time_us: 62.82
  model_us: 65.68
- device: NVIDIA H200
  runtime: cuda
  kernels: aa647fe2ee5c
  problem: {batch: 2, outer: 32768, ic: 128, inner: 1, dtype: f16, computes_stats: true, activation: leaky_relu,
    reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 32, sp_block: 497, update_sp_block: 497,
    unroll: 4, work_group: 128}
  driver: CUDA 13000
  time_us: 14.35
  model_us: 14.93
- device: NVIDIA H200
  runtime: cuda
  kernels: aa647fe2ee5c
  problem: {batch: 1, outer: 200704, ic: 24, inner: 1, dtype: bf16, computes_stats: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 4, ic_block: 24, sp_block: 1521, update_sp_block: 1521,
    unroll: 8, work_group: 512}
  driver: CUDA 13000
  time_us: 11.57
  model_us: 11.92
- device: NVIDIA H200
  runtime: cuda
  kernels: aa647fe2ee5c
  problem: {batch: 1, outer: 4096, ic: 1024, inner: 1, dtype: f32, computes_stats: true, activation: relu,
    workspace: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 4, ic_block: 64, sp_block: 256, update_sp_block: 256,
    unroll: 8, work_group: 256}
  driver: CUDA 13000
  time_us: 12.25
  model_us: 12.64
- device: NVIDIA H200
  runtime: cuda
  kernels: aa647fe2ee5c
  problem: {batch: 1, outer: 3136, ic: 1152, inner: 1, dtype: bf16, computes_stats: true, activation: silu,
    reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 32, sp_block: 224, update_sp_block: 224,
    unroll: 2, work_group: 128}
  driver: CUDA 13000
  time_us: 8.7
  model_us: 9.09
- device: NVIDIA H200
  runtime: cuda
  kernels: aa647fe2ee5c
  problem: {batch: 1, outer: 100352, ic: 64, inner: 1, dtype: bf16, computes_stats: true, activation: relu,
    reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 32, sp_block: 381, update_sp_block: 381,
    unroll: 4, work_group: 128}
  driver: CUDA 13000
  time_us: 13.25
  model_us: 13.58
- device: NVIDIA H200
  runtime: cuda
  kernels: aa647fe2ee5c
  problem: {batch: 1, outer: 3211264, ic: 64, inner: 1, dtype: f16, backward: true, computes_stats: true,
    activation: relu, param_grads: true, reads_src: true}
  params: {reduction: regular, passes: 1, vect: 8, ic_block: 64, sp_block: 12164, update_sp_block: 256,
    unroll: 4, work_group: 256}
  driver: CUDA 13000
  time_us: 474.74
  model_us: 487.52
- device: NVIDIA H200
  runtime: cuda
  kernels: aa647fe2ee5c
  problem: {batch: 1, outer: 100352, ic: 64, inner: 1, dtype: bf16, computes_stats: true, activation: relu,
    workspace: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 32, sp_block: 761, update_sp_block: 761,
    unroll: 4, work_group: 256}
  driver: CUDA 13000
  time_us: 13.87
  model_us: 14.25
- device: NVIDIA H200
  runtime: cuda
  kernels: aa647fe2ee5c
  problem: {batch: 1, outer: 802816, ic: 96, inner: 1, dtype: bf16, backward: true, computes_stats: true,
    activation: silu, param_grads: true, reads_src: true}
  params: {reduction: regular, passes: 1, vect: 8, ic_block: 96, sp_block: 3041, update_sp_block: 252,
    unroll: 4, work_group: 256}
  driver: CUDA 13000
  time_us: 201.2
  model_us: 209.74
- device: NVIDIA H200
  runtime: cuda
  kernels: aa647fe2ee5c
  problem: {batch: 1, outer: 32, ic: 512, inner: 49, dtype: f32, computes_stats: true, activation: relu,
    reads_src: true}
  params: {reduction: resident, passes: 1, vect: 1, ic_block: 4, sp_block: 1568, update_sp_block: 1568,
    unroll: 4, work_group: 512}
  driver: CUDA 13000
  time_us: 5.41
  model_us: 5.76
- device: NVIDIA H200
  runtime: cuda
  kernels: aa647fe2ee5c
  problem: {batch: 2, outer: 4096, ic: 320, inner: 1, fold: 10, dtype: f16, computes_stats: true, activation: silu,
    reads_src: true}
  params: {reduction: resident, passes: 1, vect: 4, ic_block: 80, sp_block: 256, update_sp_block: 256,
    unroll: 8, work_group: 512}
  driver: CUDA 13000
  time_us: 8.53
  model_us: 9.53
- device: NVIDIA H200
  runtime: cuda
  kernels: aa647fe2ee5c
  problem: {batch: 2, outer: 1024, ic: 640, inner: 1, fold: 20, dtype: f16, backward: true, computes_stats: true,
    activation: silu, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 80, sp_block: 128, update_sp_block: 128,
    unroll: 2, work_group: 256}
  driver: CUDA 13000
  time_us: 8.21
  model_us: 9.26
- device: NVIDIA H200
  runtime: cuda
  kernels: aa647fe2ee5c
  problem: {batch: 1, outer: 200704, ic: 512, inner: 1, dtype: f16, backward: true, computes_stats: true,
    activation: relu, residual: true, workspace: true, param_grads: true, reads_src: true}
  params: {reduction: regular, passes: 1, vect: 8, ic_block: 128, sp_block: 3041, update_sp_block: 128,
    unroll: 4, work_group: 256}
  driver: CUDA 13000
  time_us: 305.31
  model_us: 326.96
- device: NVIDIA H200
  runtime: cuda
  kernels: aa647fe2ee5c
  problem: {batch: 1, outer: 32, ic: 512, inner: 49, dtype: f32, backward: true, computes_stats: true,
    activation: relu, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 1, ic_block: 4, sp_block: 1568, update_sp_block: 1568,
    unroll: 4, work_group: 512}
  driver: CUDA 13000
  time_us: 6.12
  model_us: 6.85
- device: NVIDIA H200
  runtime: cuda
  kernels: aa647fe2ee5c
  problem: {batch: 1, outer: 32, ic: 512, inner: 49, dtype: f32, backward: true, computes_stats: true,
    activation: relu, workspace: true, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 1, ic_block: 4, sp_block: 1568, update_sp_block: 1568,
    unroll: 4, work_group: 512}
  driver: CUDA 13000
  time_us: 7.07
  model_us: 7.82
- device: NVIDIA H200
  runtime: cuda
  kernels: aa647fe2ee5c
  problem: {batch: 2, outer: 256, ic: 1280, inner: 1, fold: 40, dtype: f16, computes_stats: true, activation: silu,
    reads_src: true}
  params: {reduction: resident, passes: 1, vect: 4, ic_block: 40, sp_block: 128, update_sp_block: 128,
    unroll: 2, work_group: 256}
  driver: CUDA 13000
  time_us: 5.08
  model_us: 5.36
- device: NVIDIA H200
  runtime: cuda
  kernels: aa647fe2ee5c
  problem: {batch: 2, outer: 1, ic: 320, inner: 4096, fold: 10, dtype: f16, computes_stats: true, activation: silu,
    reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 30, sp_block: 342, update_sp_block: 342,
    unroll: 4, work_group: 256}
  driver: CUDA 13000
  time_us: 7.55
  model_us: 7.93
- device: NVIDIA H200
  runtime: cuda
  kernels: aa647fe2ee5c
  problem: {batch: 1, outer: 3136, ic: 1152, inner: 1, dtype: bf16, backward: true, computes_stats: true,
    activation: silu, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 32, sp_block: 224, update_sp_block: 224,
    unroll: 2, work_group: 128}
  driver: CUDA 13000
  time_us: 11.69
  model_us: 12.56
- device: NVIDIA H200
  runtime: cuda
  kernels: aa647fe2ee5c
  problem: {batch: 2, outer: 256, ic: 1280, inner: 1, fold: 40, dtype: f16, backward: true, computes_stats: true,
    activation: silu, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 4, ic_block: 80, sp_block: 64, update_sp_block: 64, unroll: 2,
    work_group: 256}
  driver: CUDA 13000
  time_us: 6.32
  model_us: 6.49
- device: NVIDIA H200
  runtime: cuda
  kernels: aa647fe2ee5c
  problem: {batch: 16, outer: 4096, ic: 320, inner: 1, fold: 10, dtype: bf16, backward: true, computes_stats: true,
    activation: silu, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 320, sp_block: 512, update_sp_block: 512,
    unroll: 4, work_group: 512}
  driver: CUDA 13000
  time_us: 57.4
  model_us: 65.89
- device: NVIDIA H200
  runtime: cuda
  kernels: aa647fe2ee5c
  problem: {batch: 1, outer: 25088, ic: 128, inner: 1, dtype: bf16, backward: true, computes_stats: true,
    activation: relu, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 32, sp_block: 761, update_sp_block: 761,
    unroll: 4, work_group: 512}
  driver: CUDA 13000
  time_us: 10.82
  model_us: 11.47
- device: NVIDIA H200
  runtime: cuda
  kernels: aa647fe2ee5c
  problem: {batch: 1, outer: 100352, ic: 256, inner: 1, dtype: bf16, backward: true, computes_stats: true,
    activation: relu, residual: true, workspace: true, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 128, sp_block: 761, update_sp_block: 761,
    unroll: 2, work_group: 512}
  driver: CUDA 13000
  time_us: 73.45
  model_us: 77.53
- device: NVIDIA H200
  runtime: cuda
  kernels: aa647fe2ee5c
  problem: {batch: 1, outer: 12544, ic: 2048, inner: 1, dtype: f16, backward: true, computes_stats: true,
    activation: relu, residual: true, workspace: true, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 128, sp_block: 784, update_sp_block: 784,
    unroll: 4, work_group: 512}
  driver: CUDA 13000
  time_us: 70.37
  model_us: 73.5
- device: NVIDIA H200
  runtime: cuda
  kernels: aa647fe2ee5c
  problem: {batch: 1, outer: 3211264, ic: 64, inner: 1, dtype: f16, backward: true, computes_stats: true,
    activation: relu, workspace: true, param_grads: true, reads_src: true}
  params: {reduction: regular, passes: 1, vect: 8, ic_block: 64, sp_block: 12164, update_sp_block: 256,
    unroll: 4, work_group: 256}
  driver: CUDA 13000
  time_us: 486.34
  model_us: 500.29
- device: NVIDIA H200
  runtime: cuda
  kernels: aa647fe2ee5c
  problem: {batch: 2, outer: 1, ic: 320, inner: 4096, fold: 10, dtype: f16, backward: true, computes_stats: true,
    activation: silu, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 10, sp_block: 512, update_sp_block: 512,
    unroll: 4, work_group: 128}
  driver: CUDA 13000
  time_us: 10.04
  model_us: 10.44
- device: NVIDIA H200
  runtime: cuda
  kernels: aa647fe2ee5c
  problem: {batch: 2, outer: 1, ic: 32, inner: 2097152, dtype: f16, backward: true, computes_stats: true,
    activation: leaky_relu, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 1, sp_block: 23832, update_sp_block: 23832,
    unroll: 4, work_group: 128}
  driver: CUDA 13000
  time_us: 254.13
  model_us: 286.58
- device: NVIDIA H200
  runtime: cuda
  kernels: aa647fe2ee5c
  problem: {batch: 1, outer: 802816, ic: 256, inner: 1, dtype: f16, backward: true, computes_stats: true,
    activation: relu, residual: true, workspace: true, param_grads: true, reads_src: true}
  params: {reduction: regular, passes: 1, vect: 8, ic_block: 128, sp_block: 6082, update_sp_block: 128,
    unroll: 4, work_group: 256}
  driver: CUDA 13000
  time_us: 596.05
  model_us: 613.18
