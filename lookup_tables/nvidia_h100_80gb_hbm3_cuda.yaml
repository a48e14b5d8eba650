# Parameters measured by `bnorm-ocl tune`. For one problem, the last entry wins.
version: 1
entries:
- device: NVIDIA H100 80GB HBM3
  runtime: cuda
  kernels: d416e7470149
  problem: {batch: 1, outer: 802816, ic: 256, inner: 1, dtype: f16, computes_stats: true, activation: relu,
    residual: true, workspace: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 128, sp_block: 6082, update_sp_block: 6082,
    unroll: 8, work_group: 256}
  driver: CUDA 13000
  time_us: 577.81
  model_us: 595.12
- device: NVIDIA H100 80GB HBM3
  runtime: cuda
  kernels: d416e7470149
  problem: {batch: 1, outer: 262144, ic: 128, inner: 1, fold: 4, dtype: bf16, computes_stats: true, activation: silu,
    reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 64, sp_block: 1986, update_sp_block: 1986,
    unroll: 4, work_group: 512}
  driver: CUDA 13000
  time_us: 64.22
  model_us: 68.91
- device: NVIDIA H100 80GB HBM3
  runtime: cuda
  kernels: d416e7470149
  problem: {batch: 1, outer: 1, ic: 128, inner: 262144, fold: 4, dtype: bf16, computes_stats: true, activation: silu,
    reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 4, sp_block: 32768, update_sp_block: 32768,
    unroll: 4, work_group: 512}
  driver: CUDA 13000
  time_us: 56.94
  model_us: 61.82
- device: NVIDIA H100 80GB HBM3
  runtime: cuda
  kernels: d416e7470149
  problem: {batch: 1, outer: 1000000, ic: 64, inner: 1, dtype: f32, computes_stats: true, activation: relu,
    reads_src: true}
  params: {reduction: resident, passes: 1, vect: 4, ic_block: 64, sp_block: 7576, update_sp_block: 7576,
    unroll: 8, work_group: 512}
  driver: CUDA 13000
  time_us: 258.66
  model_us: 268.32
- device: NVIDIA H100 80GB HBM3
  runtime: cuda
  kernels: d416e7470149
  problem: {batch: 8, outer: 65536, ic: 64, inner: 1, dtype: f32, computes_stats: true, activation: relu,
    reads_src: true}
  params: {reduction: resident, passes: 1, vect: 4, ic_block: 32, sp_block: 1986, update_sp_block: 1986,
    unroll: 8, work_group: 512}
  driver: CUDA 13000
  time_us: 112.46
  model_us: 118.94
- device: NVIDIA H100 80GB HBM3
  runtime: cuda
  kernels: d416e7470149
  problem: {batch: 1, outer: 200704, ic: 512, inner: 1, dtype: f16, computes_stats: true, activation: relu,
    residual: true, workspace: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 128, sp_block: 1521, update_sp_block: 1521,
    unroll: 8, work_group: 512}
  driver: CUDA 13000
  time_us: 282.11
  model_us: 293.6
- device: NVIDIA H100 80GB HBM3
  runtime: cuda
  kernels: d416e7470149
  problem: {batch: 2, outer: 1, ic: 32, inner: 2097152, dtype: f16, backward: true, computes_stats: true,
    activation: leaky_relu, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 1, sp_block: 23832, update_sp_block: 23832,
    unroll: 4, work_group: 128}
  driver: CUDA 13000
  time_us: 331.65
  model_us: 359.7
- device: NVIDIA H100 80GB HBM3
  runtime: cuda
  kernels: d416e7470149
  problem: {batch: 1, outer: 802816, ic: 256, inner: 1, dtype: f16, backward: true, computes_stats: true,
    activation: relu, residual: true, workspace: true, param_grads: true, reads_src: true}
  params: {reduction: regular, passes: 1, vect: 8, ic_block: 128, sp_block: 6082, update_sp_block: 6082,
    unroll: 4, work_group: 256}
  driver: CUDA 13000
  time_us: 870.42
  model_us: 906.62
- device: NVIDIA H100 80GB HBM3
  runtime: cuda
  kernels: d416e7470149
  problem: {batch: 1, outer: 802816, ic: 96, inner: 1, dtype: bf16, computes_stats: true, activation: silu,
    reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 96, sp_block: 6082, update_sp_block: 6082,
    unroll: 4, work_group: 512}
  driver: CUDA 13000
  time_us: 169.22
  model_us: 175.74
- device: NVIDIA H100 80GB HBM3
  runtime: cuda
  kernels: d416e7470149
  problem: {batch: 1, outer: 100352, ic: 256, inner: 1, dtype: bf16, computes_stats: true, activation: relu,
    residual: true, workspace: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 128, sp_block: 1521, update_sp_block: 1521,
    unroll: 4, work_group: 512}
  driver: CUDA 13000
  time_us: 69.29
  model_us: 71.63
- device: NVIDIA H100 80GB HBM3
  runtime: cuda
  kernels: d416e7470149
  problem: {batch: 8, outer: 65536, ic: 64, inner: 1, dtype: f32, computes_stats: true, activation: relu,
    workspace: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 4, ic_block: 32, sp_block: 1986, update_sp_block: 1986,
    unroll: 8, work_group: 512}
  driver: CUDA 13000
  time_us: 117.28
  model_us: 122.86
- device: NVIDIA H100 80GB HBM3
  runtime: cuda
  kernels: d416e7470149
  problem: {batch: 1, outer: 50176, ic: 1024, inner: 1, dtype: f16, computes_stats: true, activation: relu,
    residual: true, workspace: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 128, sp_block: 1521, update_sp_block: 1521,
    unroll: 8, work_group: 512}
  driver: CUDA 13000
  time_us: 137.17
  model_us: 142.05
- device: NVIDIA H100 80GB HBM3
  runtime: cuda
  kernels: d416e7470149
  problem: {batch: 1, outer: 1000000, ic: 64, inner: 1, dtype: f32, computes_stats: true, activation: relu,
    workspace: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 4, ic_block: 64, sp_block: 7576, update_sp_block: 7576,
    unroll: 8, work_group: 512}
  driver: CUDA 13000
  time_us: 265.58
  model_us: 277.57
- device: NVIDIA H100 80GB HBM3
  runtime: cuda
  kernels: d416e7470149
  problem: {batch: 8, outer: 65536, ic: 64, inner: 1, dtype: f32, backward: true, computes_stats: true,
    activation: relu, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 4, ic_block: 32, sp_block: 1490, update_sp_block: 1490,
    unroll: 2, work_group: 512}
  driver: CUDA 13000
  time_us: 180.91
  model_us: 185.58
- device: NVIDIA H100 80GB HBM3
  runtime: cuda
  kernels: d416e7470149
  problem: {batch: 16, outer: 4096, ic: 320, inner: 1, fold: 10, dtype: bf16, computes_stats: true, activation: silu,
    reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 320, sp_block: 512, update_sp_block: 512,
    unroll: 8, work_group: 512}
  driver: CUDA 13000
  time_us: 40.2
  model_us: 41.95
- device: NVIDIA H100 80GB HBM3
  runtime: cuda
  kernels: d416e7470149
  problem: {batch: 1, outer: 200704, ic: 128, inner: 1, dtype: f16, computes_stats: true, activation: relu,
    workspace: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 64, sp_block: 3041, update_sp_block: 3041,
    unroll: 4, work_group: 512}
  driver: CUDA 13000
  time_us: 48.27
  model_us: 49.88
- device: NVIDIA H100 80GB HBM3
  runtime: cuda
  kernels: d416e7470149
  problem: {batch: 1, outer: 1, ic: 128, inner: 262144, fold: 4, dtype: bf16, backward: true, computes_stats: true,
    activation: silu, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 4, sp_block: 5462, update_sp_block: 5462,
    unroll: 4, work_group: 128}
  driver: CUDA 13000
  time_us: 91.04
  model_us: 100.17
- device: NVIDIA H100 80GB HBM3
  runtime: cuda
  kernels: d416e7470149
  problem: {batch: 1, outer: 64, ic: 512, inner: 400, dtype: bf16, computes_stats: true, activation: silu,
    reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 1, sp_block: 25600, update_sp_block: 25600,
    unroll: 4, work_group: 128}
  driver: CUDA 13000
  time_us: 20.93
  model_us: 22.14
- device: NVIDIA H100 80GB HBM3
  runtime: cuda
  kernels: d416e7470149
  problem: {batch: 1, outer: 1000000, ic: 64, inner: 1, dtype: f32, backward: true, computes_stats: true,
    activation: relu, workspace: true, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 4, ic_block: 64, sp_block: 3788, update_sp_block: 3788,
    unroll: 4, work_group: 256}
  driver: CUDA 13000
  time_us: 431.41
  model_us: 447.46
- device: NVIDIA H100 80GB HBM3
  runtime: cuda
  kernels: d416e7470149
  problem: {batch: 1, outer: 12544, ic: 2048, inner: 1, dtype: f16, computes_stats: true, activation: relu,
    residual: true, workspace: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 128, sp_block: 1568, update_sp_block: 1568,
    unroll: 8, work_group: 512}
  driver: CUDA 13000
  time_us: 68.09
  model_us: 69.78
- device: NVIDIA H100 80GB HBM3
  runtime: cuda
  kernels: d416e7470149
  problem: {batch: 1, outer: 50176, ic: 256, inner: 1, dtype: f16, computes_stats: true, activation: relu,
    reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 128, sp_block: 761, update_sp_block: 761,
    unroll: 2, work_group: 512}
  driver: CUDA 13000
  time_us: 24.07
  model_us: 24.69
- device: NVIDIA H100 80GB HBM3
  runtime: cuda
  kernels: d416e7470149
  problem: {batch: 1, outer: 25088, ic: 512, inner: 1, dtype: bf16, computes_stats: true, activation: relu,
    residual: true, workspace: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 64, sp_block: 1568, update_sp_block: 1568,
    unroll: 8, work_group: 512}
  driver: CUDA 13000
  time_us: 35.39
  model_us: 37.42
- device: NVIDIA H100 80GB HBM3
  runtime: cuda
  kernels: d416e7470149
  problem: {batch: 1, outer: 50176, ic: 240, inner: 1, dtype: bf16, computes_stats: true, activation: silu,
    reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 64, sp_block: 1521, update_sp_block: 1521,
    unroll: 2, work_group: 512}
  driver: CUDA 13000
  time_us: 23.89
  model_us: 25.23
- device: NVIDIA H100 80GB HBM3
  runtime: cuda
  kernels: d416e7470149
  problem: {batch: 1, outer: 50176, ic: 256, inner: 1, dtype: f16, computes_stats: true, activation: relu,
    workspace: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 64, sp_block: 1521, update_sp_block: 1521,
    unroll: 2, work_group: 512}
  driver: CUDA 13000
  time_us: 24.6
  model_us: 25.97
- device: NVIDIA H100 80GB HBM3
  runtime: cuda
  kernels: d416e7470149
  problem: {batch: 1, outer: 200704, ic: 128, inner: 1, dtype: f16, backward: true, computes_stats: true,
    activation: relu, workspace: true, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 64, sp_block: 1521, update_sp_block: 1521,
    unroll: 2, work_group: 512}
  driver: CUDA 13000
  time_us: 78.22
  model_us: 80.1
- device: NVIDIA H100 80GB HBM3
  runtime: cuda
  kernels: d416e7470149
  problem: {batch: 1, outer: 100352, ic: 256, inner: 1, dtype: bf16, backward: true, computes_stats: true,
    activation: relu, residual: true, workspace: true, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 128, sp_block: 761, update_sp_block: 761,
    unroll: 2, work_group: 512}
  driver: CUDA 13000
  time_us: 95.14
  model_us: 97.79
- device: NVIDIA H100 80GB HBM3
  runtime: cuda
  kernels: d416e7470149
  problem: {batch: 16, outer: 4096, ic: 320, inner: 1, fold: 10, dtype: bf16, backward: true, computes_stats: true,
    activation: silu, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 320, sp_block: 256, update_sp_block: 256,
    unroll: 4, work_group: 512}
  driver: CUDA 13000
  time_us: 68.58
  model_us: 75.32
- device: NVIDIA H100 80GB HBM3
  runtime: cuda
  kernels: d416e7470149
  problem: {batch: 1, outer: 32, ic: 512, inner: 784, dtype: f32, backward: true, computes_stats: true,
    activation: relu, residual: true, workspace: true, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 4, ic_block: 2, sp_block: 5018, update_sp_block: 5018,
    unroll: 4, work_group: 256}
  driver: CUDA 13000
  time_us: 81.1
  model_us: 87.24
- device: NVIDIA H100 80GB HBM3
  runtime: cuda
  kernels: d416e7470149
  problem: {batch: 1, outer: 1000000, ic: 64, inner: 1, dtype: f32, backward: true, computes_stats: true,
    activation: relu, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 4, ic_block: 64, sp_block: 7576, update_sp_block: 7576,
    unroll: 4, work_group: 512}
  driver: CUDA 13000
  time_us: 419.39
  model_us: 434.21
- device: NVIDIA H100 80GB HBM3
  runtime: cuda
  kernels: d416e7470149
  problem: {batch: 1, outer: 100352, ic: 64, inner: 1, dtype: bf16, computes_stats: true, activation: relu,
    reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 32, sp_block: 1521, update_sp_block: 1521,
    unroll: 2, work_group: 256}
  driver: CUDA 13000
  time_us: 14.98
  model_us: 15.54
- device: NVIDIA H100 80GB HBM3
  runtime: cuda
  kernels: d416e7470149
  problem: {batch: 1, outer: 802816, ic: 96, inner: 1, dtype: bf16, backward: true, computes_stats: true,
    activation: silu, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 96, sp_block: 6082, update_sp_block: 6082,
    unroll: 4, work_group: 512}
  driver: CUDA 13000
  time_us: 270.93
  model_us: 286.35
- device: NVIDIA H100 80GB HBM3
  runtime: cuda
  kernels: d416e7470149
  problem: {batch: 2, outer: 32768, ic: 128, inner: 1, dtype: f16, computes_stats: true, activation: leaky_relu,
    reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 32, sp_block: 993, update_sp_block: 993,
    unroll: 2, work_group: 256}
  driver: CUDA 13000
  time_us: 15.89
  model_us: 16.38
- device: NVIDIA H100 80GB HBM3
  runtime: cuda
  kernels: d416e7470149
  problem: {batch: 1, outer: 12544, ic: 512, inner: 1, dtype: f16, computes_stats: true, activation: relu,
    reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 32, sp_block: 784, update_sp_block: 784,
    unroll: 2, work_group: 256}
  driver: CUDA 13000
  time_us: 12.69
  model_us: 13.85
- device: NVIDIA H100 80GB HBM3
  runtime: cuda
  kernels: d416e7470149
  problem: {batch: 1, outer: 100352, ic: 64, inner: 1, dtype: bf16, computes_stats: true, activation: relu,
    workspace: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 32, sp_block: 1521, update_sp_block: 1521,
    unroll: 2, work_group: 256}
  driver: CUDA 13000
  time_us: 15.7
  model_us: 16.27
- device: NVIDIA H100 80GB HBM3
  runtime: cuda
  kernels: d416e7470149
  problem: {batch: 1, outer: 50176, ic: 1024, inner: 1, dtype: f16, backward: true, computes_stats: true,
    activation: relu, residual: true, workspace: true, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 128, sp_block: 761, update_sp_block: 761,
    unroll: 4, work_group: 512}
  driver: CUDA 13000
  time_us: 185.12
  model_us: 198.8
- device: NVIDIA H100 80GB HBM3
  runtime: cuda
  kernels: d416e7470149
  problem: {batch: 1, outer: 3136, ic: 1152, inner: 1, dtype: bf16, computes_stats: true, activation: silu,
    reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 32, sp_block: 224, update_sp_block: 224,
    unroll: 4, work_group: 128}
  driver: CUDA 13000
  time_us: 9.14
  model_us: 9.76
- device: NVIDIA H100 80GB HBM3
  runtime: cuda
  kernels: d416e7470149
  problem: {batch: 1, outer: 25088, ic: 128, inner: 1, dtype: bf16, computes_stats: true, activation: relu,
    reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 32, sp_block: 761, update_sp_block: 761,
    unroll: 4, work_group: 512}
  driver: CUDA 13000
  time_us: 9.2
  model_us: 10.76
- device: NVIDIA H100 80GB HBM3
  runtime: cuda
  kernels: d416e7470149
  problem: {batch: 1, outer: 12544, ic: 512, inner: 1, dtype: f16, computes_stats: true, activation: relu,
    workspace: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 32, sp_block: 784, update_sp_block: 784,
    unroll: 2, work_group: 256}
  driver: CUDA 13000
  time_us: 13.85
  model_us: 14.73
- device: NVIDIA H100 80GB HBM3
  runtime: cuda
  kernels: d416e7470149
  problem: {batch: 1, outer: 25088, ic: 128, inner: 1, dtype: bf16, computes_stats: true, activation: relu,
    workspace: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 32, sp_block: 761, update_sp_block: 761,
    unroll: 4, work_group: 512}
  driver: CUDA 13000
  time_us: 9.52
  model_us: 10.95
- device: NVIDIA H100 80GB HBM3
  runtime: cuda
  kernels: d416e7470149
  problem: {batch: 1, outer: 12544, ic: 672, inner: 1, dtype: bf16, backward: true, computes_stats: true,
    activation: silu, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 64, sp_block: 1046, update_sp_block: 1046,
    unroll: 2, work_group: 512}
  driver: CUDA 13000
  time_us: 27.08
  model_us: 32.85
- device: NVIDIA H100 80GB HBM3
  runtime: cuda
  kernels: d416e7470149
  problem: {batch: 2, outer: 4096, ic: 320, inner: 1, fold: 10, dtype: f16, computes_stats: true, activation: silu,
    reads_src: true}
  params: {reduction: resident, passes: 1, vect: 4, ic_block: 80, sp_block: 256, update_sp_block: 256,
    unroll: 4, work_group: 512}
  driver: CUDA 13000
  time_us: 9.07
  model_us: 10.27
- device: NVIDIA H100 80GB HBM3
  runtime: cuda
  kernels: d416e7470149
  problem: {batch: 1, outer: 32, ic: 512, inner: 49, dtype: f32, computes_stats: true, activation: relu,
    reads_src: true}
  params: {reduction: resident, passes: 1, vect: 1, ic_block: 1, sp_block: 1568, update_sp_block: 1568,
    unroll: 4, work_group: 128}
  driver: CUDA 13000
  time_us: 5.86
  model_us: 6.23
- device: NVIDIA H100 80GB HBM3
  runtime: cuda
  kernels: d416e7470149
  problem: {batch: 1, outer: 12544, ic: 2048, inner: 1, dtype: f16, backward: true, computes_stats: true,
    activation: relu, residual: true, workspace: true, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 64, sp_block: 1046, update_sp_block: 1046,
    unroll: 2, work_group: 512}
  driver: CUDA 13000
  time_us: 91.68
  model_us: 97.1
- device: NVIDIA H100 80GB HBM3
  runtime: cuda
  kernels: d416e7470149
  problem: {batch: 1, outer: 200704, ic: 24, inner: 1, dtype: bf16, backward: true, computes_stats: true,
    param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 24, sp_block: 1521, update_sp_block: 1521,
    unroll: 2, work_group: 512}
  driver: CUDA 13000
  time_us: 15.97
  model_us: 16.67
- device: NVIDIA H100 80GB HBM3
  runtime: cuda
  kernels: d416e7470149
  problem: {batch: 2, outer: 256, ic: 1280, inner: 1, fold: 40, dtype: f16, computes_stats: true, activation: silu,
    reads_src: true}
  params: {reduction: resident, passes: 1, vect: 4, ic_block: 80, sp_block: 64, update_sp_block: 64, unroll: 8,
    work_group: 256}
  driver: CUDA 13000
  time_us: 5.09
  model_us: 5.38
- device: NVIDIA H100 80GB HBM3
  runtime: cuda
  kernels: d416e7470149
  problem: {batch: 2, outer: 1, ic: 320, inner: 4096, fold: 10, dtype: f16, computes_stats: true, activation: silu,
    reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 30, sp_block: 342, update_sp_block: 342,
    unroll: 4, work_group: 256}
  driver: CUDA 13000
  time_us: 8.08
  model_us: 8.67
- device: NVIDIA H100 80GB HBM3
  runtime: cuda
  kernels: d416e7470149
  problem: {batch: 1, outer: 32, ic: 512, inner: 49, dtype: f32, computes_stats: true, activation: relu,
    workspace: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 1, ic_block: 1, sp_block: 1568, update_sp_block: 1568,
    unroll: 8, work_group: 256}
  driver: CUDA 13000
  time_us: 7.99
  model_us: 8.43
- device: NVIDIA H100 80GB HBM3
  runtime: cuda
  kernels: d416e7470149
  problem: {batch: 1, outer: 1568, ic: 2048, inner: 1, dtype: bf16, computes_stats: true, activation: relu,
    residual: true, workspace: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 64, sp_block: 196, update_sp_block: 196,
    unroll: 4, work_group: 256}
  driver: CUDA 13000
  time_us: 10.76
  model_us: 11.3
- device: NVIDIA H100 80GB HBM3
  runtime: cuda
  kernels: d416e7470149
  problem: {batch: 1, outer: 32, ic: 512, inner: 49, dtype: f32, backward: true, computes_stats: true,
    activation: relu, workspace: true, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 1, ic_block: 4, sp_block: 1568, update_sp_block: 1568,
    unroll: 4, work_group: 512}
  driver: CUDA 13000
  time_us: 8.46
  model_us: 9.1
- device: NVIDIA H100 80GB HBM3
  runtime: cuda
  kernels: d416e7470149
  problem: {batch: 1, outer: 6272, ic: 256, inner: 1, dtype: bf16, backward: true, computes_stats: true,
    activation: relu, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 32, sp_block: 392, update_sp_block: 392,
    unroll: 2, work_group: 256}
  driver: CUDA 13000
  time_us: 7.72
  model_us: 7.92
- device: NVIDIA H100 80GB HBM3
  runtime: cuda
  kernels: d416e7470149
  problem: {batch: 1, outer: 1568, ic: 512, inner: 1, dtype: bf16, backward: true, computes_stats: true,
    activation: relu, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 4, ic_block: 64, sp_block: 98, update_sp_block: 98, unroll: 8,
    work_group: 256}
  driver: CUDA 13000
  time_us: 5.05
  model_us: 5.36
- device: NVIDIA H100 80GB HBM3
  runtime: cuda
  kernels: d416e7470149
  problem: {batch: 2, outer: 256, ic: 1280, inner: 1, fold: 40, dtype: f16, backward: true, computes_stats: true,
    activation: silu, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 4, ic_block: 80, sp_block: 64, update_sp_block: 64, unroll: 8,
    work_group: 256}
  driver: CUDA 13000
  time_us: 6.39
  model_us: 6.62
- device: NVIDIA H100 80GB HBM3
  runtime: cuda
  kernels: d416e7470149
  problem: {batch: 1, outer: 16384, ic: 512, inner: 1, fold: 16, dtype: bf16, backward: true, computes_stats: true,
    activation: silu, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 64, sp_block: 1024, update_sp_block: 1024,
    unroll: 2, work_group: 512}
  driver: CUDA 13000
  time_us: 25.82
  model_us: 27.07
- device: NVIDIA H100 80GB HBM3
  runtime: cuda
  kernels: d416e7470149
  problem: {batch: 1, outer: 32, ic: 512, inner: 49, dtype: f32, backward: true, computes_stats: true,
    activation: relu, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 1, ic_block: 1, sp_block: 1568, update_sp_block: 1568,
    unroll: 8, work_group: 256}
  driver: CUDA 13000
  time_us: 6.94
  model_us: 7.77
- device: NVIDIA H100 80GB HBM3
  runtime: cuda
  kernels: d416e7470149
  problem: {batch: 1, outer: 12544, ic: 512, inner: 1, dtype: f16, backward: true, computes_stats: true,
    activation: relu, workspace: true, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 64, sp_block: 784, update_sp_block: 784,
    unroll: 2, work_group: 512}
  driver: CUDA 13000
  time_us: 18.88
  model_us: 20.09
- device: NVIDIA H100 80GB HBM3
  runtime: cuda
  kernels: d416e7470149
  problem: {batch: 2, outer: 1, ic: 320, inner: 4096, fold: 10, dtype: f16, backward: true, computes_stats: true,
    activation: silu, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 10, sp_block: 512, update_sp_block: 512,
    unroll: 4, work_group: 128}
  driver: CUDA 13000
  time_us: 10.79
  model_us: 11.37
- device: NVIDIA H100 80GB HBM3
  runtime: cuda
  kernels: d416e7470149
  problem: {batch: 1, outer: 25088, ic: 128, inner: 1, dtype: bf16, backward: true, computes_stats: true,
    activation: relu, workspace: true, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 32, sp_block: 761, update_sp_block: 761,
    unroll: 2, work_group: 512}
  driver: CUDA 13000
  time_us: 12.23
  model_us: 13.42
