# Parameters measured by `bnorm-ocl tune`. For one problem, the last entry wins.
version: 1
entries:
- device: NVIDIA H200
  runtime: cuda
  kernels: 074de78c04df
  problem: {batch: 1, outer: 1000000, ic: 64, inner: 1, dtype: f32, computes_stats: true, activation: relu,
    reads_src: true}
  params: {reduction: resident, passes: 1, vect: 4, ic_block: 64, sp_block: 7576, update_sp_block: 7576,
    unroll: 8, work_group: 512}
  driver: CUDA 13000
  time_us: 192.0
  model_us: 196.83
- device: NVIDIA H200
  runtime: cuda
  kernels: 074de78c04df
  problem: {batch: 1, outer: 802816, ic: 96, inner: 1, dtype: bf16, computes_stats: true, activation: silu,
    reads_src: true}
  params: {reduction: regular, passes: 1, vect: 8, ic_block: 96, sp_block: 3041, update_sp_block: 168,
    unroll: 8, work_group: 256}
  driver: CUDA 13000
  time_us: 128.93
  model_us: 133.86
- device: NVIDIA H200
  runtime: cuda
  kernels: 074de78c04df
  problem: {batch: 1, outer: 50176, ic: 1024, inner: 1, dtype: f16, computes_stats: true, activation: relu,
    residual: true, workspace: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 128, sp_block: 1521, update_sp_block: 1521,
    unroll: 8, work_group: 512}
  driver: CUDA 13000
  time_us: 107.1
  model_us: 112.78
- device: NVIDIA H200
  runtime: cuda
  kernels: 074de78c04df
  problem: {batch: 8, outer: 65536, ic: 64, inner: 1, dtype: f32, computes_stats: true, activation: relu,
    reads_src: true}
  params: {reduction: resident, passes: 1, vect: 4, ic_block: 32, sp_block: 1986, update_sp_block: 1986,
    unroll: 8, work_group: 512}
  driver: CUDA 13000
  time_us: 84.83
  model_us: 92.29
- device: NVIDIA H200
  runtime: cuda
  kernels: 074de78c04df
  problem: {batch: 1, outer: 200704, ic: 512, inner: 1, dtype: f16, computes_stats: true, activation: relu,
    residual: true, workspace: true, reads_src: true}
  params: {reduction: regular, passes: 1, vect: 8, ic_block: 128, sp_block: 3041, update_sp_block: 128,
    unroll: 4, work_group: 256}
  driver: CUDA 13000
  time_us: 212.27
  model_us: 220.82
- device: NVIDIA H200
  runtime: cuda
  kernels: 074de78c04df
  problem: {batch: 1, outer: 3211264, ic: 64, inner: 1, dtype: f16, computes_stats: true, activation: relu,
    reads_src: true}
  params: {reduction: regular, passes: 1, vect: 8, ic_block: 64, sp_block: 12164, update_sp_block: 256,
    unroll: 8, work_group: 256}
  driver: CUDA 13000
  time_us: 300.83
  model_us: 314.93
- device: NVIDIA H200
  runtime: cuda
  kernels: 074de78c04df
  problem: {batch: 1, outer: 3211264, ic: 64, inner: 1, dtype: f16, computes_stats: true, activation: relu,
    workspace: true, reads_src: true}
  params: {reduction: regular, passes: 1, vect: 8, ic_block: 64, sp_block: 12164, update_sp_block: 256,
    unroll: 8, work_group: 256}
  driver: CUDA 13000
  time_us: 313.6
  model_us: 330.74
- device: NVIDIA H200
  runtime: cuda
  kernels: 074de78c04df
  problem: {batch: 1, outer: 802816, ic: 256, inner: 1, dtype: f16, computes_stats: true, activation: relu,
    residual: true, workspace: true, reads_src: true}
  params: {reduction: regular, passes: 1, vect: 8, ic_block: 128, sp_block: 6082, update_sp_block: 192,
    unroll: 4, work_group: 256}
  driver: CUDA 13000
  time_us: 410.98
  model_us: 428.78
- device: NVIDIA H200
  runtime: cuda
  kernels: 074de78c04df
  problem: {batch: 8, outer: 65536, ic: 64, inner: 1, dtype: f32, computes_stats: true, activation: relu,
    workspace: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 4, ic_block: 32, sp_block: 1986, update_sp_block: 1986,
    unroll: 8, work_group: 512}
  driver: CUDA 13000
  time_us: 89.81
  model_us: 96.16
- device: NVIDIA H200
  runtime: cuda
  kernels: 074de78c04df
  problem: {batch: 1, outer: 1, ic: 128, inner: 262144, fold: 4, dtype: bf16, computes_stats: true, activation: silu,
    reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 8, sp_block: 7944, update_sp_block: 7944,
    unroll: 8, work_group: 256}
  driver: CUDA 13000
  time_us: 45.96
  model_us: 49.69
- device: NVIDIA H200
  runtime: cuda
  kernels: 074de78c04df
  problem: {batch: 1, outer: 1000000, ic: 64, inner: 1, dtype: f32, backward: true, computes_stats: true,
    activation: relu, workspace: true, param_grads: true, reads_src: true}
  params: {reduction: regular, passes: 1, vect: 4, ic_block: 64, sp_block: 1894, update_sp_block: 64,
    unroll: 2, work_group: 256}
  driver: CUDA 13000
  time_us: 304.38
  model_us: 311.79
- device: NVIDIA H200
  runtime: cuda
  kernels: 074de78c04df
  problem: {batch: 1, outer: 802816, ic: 96, inner: 1, dtype: bf16, backward: true, computes_stats: true,
    activation: silu, param_grads: true, reads_src: true}
  params: {reduction: regular, passes: 1, vect: 8, ic_block: 96, sp_block: 3041, update_sp_block: 168,
    unroll: 4, work_group: 256}
  driver: CUDA 13000
  time_us: 200.85
  model_us: 206.82
- device: NVIDIA H200
  runtime: cuda
  kernels: 074de78c04df
  problem: {batch: 1, outer: 12544, ic: 2048, inner: 1, dtype: f16, computes_stats: true, activation: relu,
    residual: true, workspace: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 128, sp_block: 1568, update_sp_block: 1568,
    unroll: 8, work_group: 512}
  driver: CUDA 13000
  time_us: 52.58
  model_us: 54.58
- device: NVIDIA H200
  runtime: cuda
  kernels: 074de78c04df
  problem: {batch: 8, outer: 65536, ic: 64, inner: 1, dtype: f32, backward: true, computes_stats: true,
    activation: relu, workspace: true, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 4, ic_block: 32, sp_block: 373, update_sp_block: 373,
    unroll: 4, work_group: 128}
  driver: CUDA 13000
  time_us: 144.67
  model_us: 149.57
- device: NVIDIA H200
  runtime: cuda
  kernels: 074de78c04df
  problem: {batch: 1, outer: 64, ic: 512, inner: 400, dtype: bf16, computes_stats: true, activation: silu,
    reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 1, sp_block: 25600, update_sp_block: 25600,
    unroll: 8, work_group: 128}
  driver: CUDA 13000
  time_us: 18.28
  model_us: 20.61
- device: NVIDIA H200
  runtime: cuda
  kernels: 074de78c04df
  problem: {batch: 1, outer: 200704, ic: 512, inner: 1, dtype: f16, backward: true, computes_stats: true,
    activation: relu, residual: true, workspace: true, param_grads: true, reads_src: true}
  params: {reduction: regular, passes: 1, vect: 8, ic_block: 128, sp_block: 3041, update_sp_block: 128,
    unroll: 4, work_group: 256}
  driver: CUDA 13000
  time_us: 304.45
  model_us: 323.49
- device: NVIDIA H200
  runtime: cuda
  kernels: 074de78c04df
  problem: {batch: 1, outer: 50176, ic: 1024, inner: 1, dtype: f16, backward: true, computes_stats: true,
    activation: relu, residual: true, workspace: true, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 128, sp_block: 761, update_sp_block: 761,
    unroll: 2, work_group: 512}
  driver: CUDA 13000
  time_us: 141.63
  model_us: 146.3
- device: NVIDIA H200
  runtime: cuda
  kernels: 074de78c04df
  problem: {batch: 1, outer: 200704, ic: 128, inner: 1, dtype: f16, backward: true, computes_stats: true,
    activation: relu, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 64, sp_block: 1521, update_sp_block: 1521,
    unroll: 2, work_group: 512}
  driver: CUDA 13000
  time_us: 59.6
  model_us: 61.48
- device: NVIDIA H200
  runtime: cuda
  kernels: 074de78c04df
  problem: {batch: 1, outer: 262144, ic: 128, inner: 1, fold: 4, dtype: bf16, backward: true, computes_stats: true,
    activation: silu, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 128, sp_block: 993, update_sp_block: 993,
    unroll: 4, work_group: 256}
  driver: CUDA 13000
  time_us: 88.59
  model_us: 91.8
- device: NVIDIA H200
  runtime: cuda
  kernels: 074de78c04df
  problem: {batch: 1, outer: 1, ic: 128, inner: 262144, fold: 4, dtype: bf16, backward: true, computes_stats: true,
    activation: silu, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 4, sp_block: 3972, update_sp_block: 3972,
    unroll: 4, work_group: 128}
  driver: CUDA 13000
  time_us: 75.27
  model_us: 77.25
- device: NVIDIA H200
  runtime: cuda
  kernels: 074de78c04df
  problem: {batch: 1, outer: 200704, ic: 128, inner: 1, dtype: f16, backward: true, computes_stats: true,
    activation: relu, workspace: true, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 64, sp_block: 1521, update_sp_block: 1521,
    unroll: 2, work_group: 512}
  driver: CUDA 13000
  time_us: 61.94
  model_us: 65.38
- device: NVIDIA H200
  runtime: cuda
  kernels: 074de78c04df
  problem: {batch: 16, outer: 4096, ic: 320, inner: 1, fold: 10, dtype: bf16, backward: true, computes_stats: true,
    activation: silu, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 320, sp_block: 512, update_sp_block: 512,
    unroll: 4, work_group: 512}
  driver: CUDA 13000
  time_us: 56.75
  model_us: 67.1
- device: NVIDIA H200
  runtime: cuda
  kernels: 074de78c04df
  problem: {batch: 2, outer: 1, ic: 32, inner: 2097152, dtype: f16, backward: true, computes_stats: true,
    activation: leaky_relu, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 1, sp_block: 23832, update_sp_block: 23832,
    unroll: 4, work_group: 128}
  driver: CUDA 13000
  time_us: 249.65
  model_us: 261.23
- device: NVIDIA H200
  runtime: cuda
  kernels: 074de78c04df
  problem: {batch: 1, outer: 12544, ic: 672, inner: 1, dtype: bf16, computes_stats: true, activation: silu,
    reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 64, sp_block: 1046, update_sp_block: 1046,
    unroll: 2, work_group: 512}
  driver: CUDA 13000
  time_us: 14.16
  model_us: 14.57
- device: NVIDIA H200
  runtime: cuda
  kernels: 074de78c04df
  problem: {batch: 1, outer: 100352, ic: 256, inner: 1, dtype: bf16, backward: true, computes_stats: true,
    activation: relu, residual: true, workspace: true, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 128, sp_block: 761, update_sp_block: 761,
    unroll: 2, work_group: 512}
  driver: CUDA 13000
  time_us: 72.5
  model_us: 76.4
- device: NVIDIA H200
  runtime: cuda
  kernels: 074de78c04df
  problem: {batch: 1, outer: 50176, ic: 240, inner: 1, dtype: bf16, computes_stats: true, activation: silu,
    reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 240, sp_block: 191, update_sp_block: 191,
    unroll: 2, work_group: 256}
  driver: CUDA 13000
  time_us: 20.84
  model_us: 22.01
- device: NVIDIA H200
  runtime: cuda
  kernels: 074de78c04df
  problem: {batch: 1, outer: 200704, ic: 24, inner: 1, dtype: bf16, computes_stats: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 4, ic_block: 24, sp_block: 761, update_sp_block: 761,
    unroll: 4, work_group: 256}
  driver: CUDA 13000
  time_us: 10.71
  model_us: 11.17
- device: NVIDIA H200
  runtime: cuda
  kernels: 074de78c04df
  problem: {batch: 1, outer: 16384, ic: 512, inner: 1, fold: 16, dtype: bf16, computes_stats: true, activation: silu,
    reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 64, sp_block: 1024, update_sp_block: 1024,
    unroll: 2, work_group: 512}
  driver: CUDA 13000
  time_us: 14.45
  model_us: 14.86
- device: NVIDIA H200
  runtime: cuda
  kernels: 074de78c04df
  problem: {batch: 1, outer: 4096, ic: 1024, inner: 1, dtype: f32, computes_stats: true, activation: relu,
    workspace: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 4, ic_block: 64, sp_block: 256, update_sp_block: 256,
    unroll: 2, work_group: 256}
  driver: CUDA 13000
  time_us: 11.8
  model_us: 12.15
- device: NVIDIA H200
  runtime: cuda
  kernels: 074de78c04df
  problem: {batch: 1, outer: 3211264, ic: 64, inner: 1, dtype: f16, backward: true, computes_stats: true,
    activation: relu, workspace: true, param_grads: true, reads_src: true}
  params: {reduction: regular, passes: 1, vect: 8, ic_block: 64, sp_block: 12164, update_sp_block: 256,
    unroll: 4, work_group: 256}
  driver: CUDA 13000
  time_us: 484.93
  model_us: 499.41
- device: NVIDIA H200
  runtime: cuda
  kernels: 074de78c04df
  problem: {batch: 2, outer: 32768, ic: 128, inner: 1, dtype: f16, computes_stats: true, activation: leaky_relu,
    reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 32, sp_block: 497, update_sp_block: 497,
    unroll: 8, work_group: 128}
  driver: CUDA 13000
  time_us: 13.55
  model_us: 13.98
- device: NVIDIA H200
  runtime: cuda
  kernels: 074de78c04df
  problem: {batch: 1, outer: 25088, ic: 128, inner: 1, dtype: bf16, computes_stats: true, activation: relu,
    reads_src: true}
  params: {reduction: resident, passes: 1, vect: 4, ic_block: 32, sp_block: 761, update_sp_block: 761,
    unroll: 4, work_group: 512}
  driver: CUDA 13000
  time_us: 7.54
  model_us: 7.89
- device: NVIDIA H200
  runtime: cuda
  kernels: 074de78c04df
  problem: {batch: 2, outer: 1, ic: 320, inner: 4096, fold: 10, dtype: f16, computes_stats: true, activation: silu,
    reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 30, sp_block: 342, update_sp_block: 342,
    unroll: 8, work_group: 256}
  driver: CUDA 13000
  time_us: 7.21
  model_us: 7.73
- device: NVIDIA H200
  runtime: cuda
  kernels: 074de78c04df
  problem: {batch: 2, outer: 4096, ic: 320, inner: 1, fold: 10, dtype: f16, computes_stats: true, activation: silu,
    reads_src: true}
  params: {reduction: resident, passes: 1, vect: 4, ic_block: 80, sp_block: 256, update_sp_block: 256,
    unroll: 4, work_group: 512}
  driver: CUDA 13000
  time_us: 7.72
  model_us: 8.67
- device: NVIDIA H200
  runtime: cuda
  kernels: 074de78c04df
  problem: {batch: 2, outer: 1024, ic: 640, inner: 1, fold: 20, dtype: f16, computes_stats: true, activation: silu,
    reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 80, sp_block: 128, update_sp_block: 128,
    unroll: 2, work_group: 256}
  driver: CUDA 13000
  time_us: 5.88
  model_us: 6.07
- device: NVIDIA H200
  runtime: cuda
  kernels: 074de78c04df
  problem: {batch: 1, outer: 3136, ic: 1152, inner: 1, dtype: bf16, computes_stats: true, activation: silu,
    reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 32, sp_block: 224, update_sp_block: 224,
    unroll: 2, work_group: 128}
  driver: CUDA 13000
  time_us: 8.02
  model_us: 8.35
- device: NVIDIA H200
  runtime: cuda
  kernels: 074de78c04df
  problem: {batch: 1, outer: 32, ic: 512, inner: 49, dtype: f32, computes_stats: true, activation: relu,
    reads_src: true}
  params: {reduction: resident, passes: 1, vect: 1, ic_block: 4, sp_block: 1568, update_sp_block: 1568,
    unroll: 4, work_group: 512}
  driver: CUDA 13000
  time_us: 5.17
  model_us: 5.39
- device: NVIDIA H200
  runtime: cuda
  kernels: 074de78c04df
  problem: {batch: 1, outer: 3211264, ic: 64, inner: 1, dtype: f16, backward: true, computes_stats: true,
    activation: relu, param_grads: true, reads_src: true}
  params: {reduction: regular, passes: 1, vect: 8, ic_block: 64, sp_block: 12164, update_sp_block: 256,
    unroll: 4, work_group: 256}
  driver: CUDA 13000
  time_us: 474.06
  model_us: 485.18
- device: NVIDIA H200
  runtime: cuda
  kernels: 074de78c04df
  problem: {batch: 1, outer: 32, ic: 512, inner: 784, dtype: f32, backward: true, computes_stats: true,
    activation: relu, residual: true, workspace: true, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 4, ic_block: 2, sp_block: 5018, update_sp_block: 5018,
    unroll: 4, work_group: 256}
  driver: CUDA 13000
  time_us: 61.19
  model_us: 63.63
- device: NVIDIA H200
  runtime: cuda
  kernels: 074de78c04df
  problem: {batch: 1, outer: 32, ic: 512, inner: 49, dtype: f32, computes_stats: true, activation: relu,
    workspace: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 1, ic_block: 1, sp_block: 1568, update_sp_block: 1568,
    unroll: 8, work_group: 128}
  driver: CUDA 13000
  time_us: 6.79
  model_us: 6.96
- device: NVIDIA H200
  runtime: cuda
  kernels: 074de78c04df
  problem: {batch: 1, outer: 32, ic: 512, inner: 49, dtype: f32, backward: true, computes_stats: true,
    activation: relu, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 1, ic_block: 4, sp_block: 1568, update_sp_block: 1568,
    unroll: 4, work_group: 512}
  driver: CUDA 13000
  time_us: 6.4
  model_us: 7.0
- device: NVIDIA H200
  runtime: cuda
  kernels: 074de78c04df
  problem: {batch: 1, outer: 1568, ic: 512, inner: 1, dtype: bf16, backward: true, computes_stats: true,
    activation: relu, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 64, sp_block: 98, update_sp_block: 98, unroll: 2,
    work_group: 256}
  driver: CUDA 13000
  time_us: 4.7
  model_us: 4.96
- device: NVIDIA H200
  runtime: cuda
  kernels: 074de78c04df
  problem: {batch: 1, outer: 32, ic: 512, inner: 49, dtype: f32, backward: true, computes_stats: true,
    activation: relu, workspace: true, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 1, ic_block: 4, sp_block: 1568, update_sp_block: 1568,
    unroll: 8, work_group: 512}
  driver: CUDA 13000
  time_us: 7.23
  model_us: 7.67
- device: NVIDIA H200
  runtime: cuda
  kernels: 074de78c04df
  problem: {batch: 1, outer: 1568, ic: 512, inner: 1, dtype: bf16, backward: true, computes_stats: true,
    activation: relu, workspace: true, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 64, sp_block: 98, update_sp_block: 98, unroll: 2,
    work_group: 256}
  driver: CUDA 13000
  time_us: 4.78
  model_us: 5.09
- device: NVIDIA H200
  runtime: cuda
  kernels: 074de78c04df
  problem: {batch: 2, outer: 1024, ic: 640, inner: 1, fold: 20, dtype: f16, backward: true, computes_stats: true,
    activation: silu, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 80, sp_block: 128, update_sp_block: 128,
    unroll: 2, work_group: 256}
  driver: CUDA 13000
  time_us: 7.97
  model_us: 8.67
- device: NVIDIA H200
  runtime: cuda
  kernels: 074de78c04df
  problem: {batch: 1, outer: 25088, ic: 128, inner: 1, dtype: bf16, backward: true, computes_stats: true,
    activation: relu, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 32, sp_block: 761, update_sp_block: 761,
    unroll: 4, work_group: 512}
  driver: CUDA 13000
  time_us: 10.27
  model_us: 10.79
- device: NVIDIA H200
  runtime: cuda
  kernels: 074de78c04df
  problem: {batch: 2, outer: 1, ic: 320, inner: 4096, fold: 10, dtype: f16, backward: true, computes_stats: true,
    activation: silu, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 10, sp_block: 512, update_sp_block: 512,
    unroll: 2, work_group: 128}
  driver: CUDA 13000
  time_us: 9.82
  model_us: 10.4
- device: NVIDIA H200
  runtime: cuda
  kernels: 074de78c04df
  problem: {batch: 1, outer: 802816, ic: 256, inner: 1, dtype: f16, backward: true, computes_stats: true,
    activation: relu, residual: true, workspace: true, param_grads: true, reads_src: true}
  params: {reduction: regular, passes: 1, vect: 8, ic_block: 128, sp_block: 6082, update_sp_block: 128,
    unroll: 4, work_group: 256}
  driver: CUDA 13000
  time_us: 595.07
  model_us: 611.73
- device: NVIDIA H200
  runtime: cuda
  kernels: 074de78c04df
  problem: {batch: 1, outer: 12544, ic: 2048, inner: 1, dtype: f16, backward: true, computes_stats: true,
    activation: relu, residual: true, workspace: true, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 128, sp_block: 784, update_sp_block: 784,
    unroll: 4, work_group: 512}
  driver: CUDA 13000
  time_us: 70.26
  model_us: 73.06
- device: NVIDIA H200
  runtime: cuda
  kernels: 074de78c04df
  problem: {batch: 1, outer: 50176, ic: 240, inner: 1, dtype: bf16, backward: true, computes_stats: true,
    activation: silu, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 240, sp_block: 191, update_sp_block: 191,
    unroll: 4, work_group: 256}
  driver: CUDA 13000
  time_us: 33.19
  model_us: 34.56
