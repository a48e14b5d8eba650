# Parameters measured by `bnorm-ocl tune`. For one problem, the last entry wins.
version: 1
entries:
- device: NVIDIA H200
  runtime: opencl
  kernels: 074de78c04df
  problem: {batch: 8, outer: 65536, ic: 64, inner: 1, dtype: f32, computes_stats: true, activation: relu,
    workspace: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 4, ic_block: 64, sp_block: 497, update_sp_block: 497,
    unroll: 8, work_group: 256}
  driver: 580.178.04
  time_us: 93.62
  model_us: 98.37
- device: NVIDIA H200
  runtime: opencl
  kernels: 074de78c04df
  problem: {batch: 1, outer: 12544, ic: 2048, inner: 1, dtype: f16, computes_stats: true, activation: relu,
    residual: true, workspace: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 128, sp_block: 1568, update_sp_block: 1568,
    unroll: 4, work_group: 512}
  driver: 580.178.04
  time_us: 56.22
  model_us: 57.74
- device: NVIDIA H200
  runtime: opencl
  kernels: 074de78c04df
  problem: {batch: 1, outer: 1, ic: 128, inner: 262144, fold: 4, dtype: bf16, computes_stats: true, activation: silu,
    reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 4, sp_block: 7944, update_sp_block: 7944,
    unroll: 8, work_group: 128}
  driver: 580.178.04
  time_us: 50.29
  model_us: 53.79
- device: NVIDIA H200
  runtime: opencl
  kernels: 074de78c04df
  problem: {batch: 1, outer: 50176, ic: 1024, inner: 1, dtype: f16, computes_stats: true, activation: relu,
    residual: true, workspace: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 128, sp_block: 761, update_sp_block: 761,
    unroll: 4, work_group: 256}
  driver: 580.178.04
  time_us: 110.61
  model_us: 117.54
- device: NVIDIA H200
  runtime: opencl
  kernels: 074de78c04df
  problem: {batch: 1, outer: 64, ic: 512, inner: 400, dtype: bf16, computes_stats: true, activation: silu,
    reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 1, sp_block: 25600, update_sp_block: 25600,
    unroll: 4, work_group: 256}
  driver: 580.178.04
  time_us: 23.38
  model_us: 26.44
- device: NVIDIA H200
  runtime: opencl
  kernels: 074de78c04df
  problem: {batch: 1, outer: 802816, ic: 256, inner: 1, dtype: f16, computes_stats: true, activation: relu,
    residual: true, workspace: true, reads_src: true}
  params: {reduction: regular, passes: 1, vect: 8, ic_block: 128, sp_block: 6082, update_sp_block: 128,
    unroll: 4, work_group: 256}
  driver: 580.178.04
  time_us: 410.35
  model_us: 426.72
- device: NVIDIA H200
  runtime: opencl
  kernels: 074de78c04df
  problem: {batch: 1, outer: 200704, ic: 128, inner: 1, dtype: f16, backward: true, computes_stats: true,
    activation: relu, workspace: true, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 64, sp_block: 1521, update_sp_block: 1521,
    unroll: 2, work_group: 512}
  driver: 580.178.04
  time_us: 66.16
  model_us: 68.69
- device: NVIDIA H200
  runtime: opencl
  kernels: 074de78c04df
  problem: {batch: 16, outer: 4096, ic: 320, inner: 1, fold: 10, dtype: bf16, backward: true, computes_stats: true,
    activation: silu, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 320, sp_block: 512, update_sp_block: 512,
    unroll: 4, work_group: 512}
  driver: 580.178.04
  time_us: 63.07
  model_us: 82.58
- device: NVIDIA H200
  runtime: opencl
  kernels: 074de78c04df
  problem: {batch: 1, outer: 32, ic: 512, inner: 784, dtype: f32, backward: true, computes_stats: true,
    activation: relu, residual: true, workspace: true, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 4, ic_block: 2, sp_block: 5018, update_sp_block: 5018,
    unroll: 4, work_group: 256}
  driver: 580.178.04
  time_us: 66.11
  model_us: 68.5
- device: NVIDIA H200
  runtime: opencl
  kernels: 074de78c04df
  problem: {batch: 1, outer: 12544, ic: 672, inner: 1, dtype: bf16, computes_stats: true, activation: silu,
    reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 32, sp_block: 1046, update_sp_block: 1046,
    unroll: 4, work_group: 256}
  driver: 580.178.04
  time_us: 17.62
  model_us: 18.26
- device: NVIDIA H200
  runtime: opencl
  kernels: 074de78c04df
  problem: {batch: 1, outer: 1, ic: 128, inner: 262144, fold: 4, dtype: bf16, backward: true, computes_stats: true,
    activation: silu, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 4, sp_block: 3972, update_sp_block: 3972,
    unroll: 4, work_group: 128}
  driver: 580.178.04
  time_us: 81.23
  model_us: 86.17
- device: NVIDIA H200
  runtime: opencl
  kernels: 074de78c04df
  problem: {batch: 1, outer: 100352, ic: 256, inner: 1, dtype: bf16, backward: true, computes_stats: true,
    activation: relu, residual: true, workspace: true, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 128, sp_block: 761, update_sp_block: 761,
    unroll: 2, work_group: 512}
  driver: 580.178.04
  time_us: 75.41
  model_us: 79.15
- device: NVIDIA H200
  runtime: opencl
  kernels: 074de78c04df
  problem: {batch: 1, outer: 802816, ic: 96, inner: 1, dtype: bf16, backward: true, computes_stats: true,
    activation: silu, param_grads: true, reads_src: true}
  params: {reduction: regular, passes: 1, vect: 8, ic_block: 96, sp_block: 3041, update_sp_block: 168,
    unroll: 4, work_group: 256}
  driver: 580.178.04
  time_us: 208.8
  model_us: 214.49
- device: NVIDIA H200
  runtime: opencl
  kernels: 074de78c04df
  problem: {batch: 1, outer: 262144, ic: 128, inner: 1, fold: 4, dtype: bf16, backward: true, computes_stats: true,
    activation: silu, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 128, sp_block: 1986, update_sp_block: 1986,
    unroll: 4, work_group: 512}
  driver: 580.178.04
  time_us: 96.01
  model_us: 100.81
- device: NVIDIA H200
  runtime: opencl
  kernels: 074de78c04df
  problem: {batch: 1, outer: 200704, ic: 24, inner: 1, dtype: bf16, backward: true, computes_stats: true,
    param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 24, sp_block: 761, update_sp_block: 761,
    unroll: 4, work_group: 256}
  driver: 580.178.04
  time_us: 16.66
  model_us: 17.3
- device: NVIDIA H200
  runtime: opencl
  kernels: 074de78c04df
  problem: {batch: 1, outer: 50176, ic: 240, inner: 1, dtype: bf16, backward: true, computes_stats: true,
    activation: silu, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 240, sp_block: 381, update_sp_block: 381,
    unroll: 2, work_group: 512}
  driver: 580.178.04
  time_us: 38.85
  model_us: 40.88
- device: NVIDIA H200
  runtime: opencl
  kernels: 074de78c04df
  problem: {batch: 1, outer: 12544, ic: 2048, inner: 1, dtype: f16, backward: true, computes_stats: true,
    activation: relu, residual: true, workspace: true, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 128, sp_block: 381, update_sp_block: 381,
    unroll: 4, work_group: 256}
  driver: 580.178.04
  time_us: 73.23
  model_us: 78.07
- device: NVIDIA H200
  runtime: opencl
  kernels: 074de78c04df
  problem: {batch: 2, outer: 1, ic: 320, inner: 4096, fold: 10, dtype: f16, computes_stats: true, activation: silu,
    reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 40, sp_block: 512, update_sp_block: 512,
    unroll: 4, work_group: 256}
  driver: 580.178.04
  time_us: 10.49
  model_us: 10.76
- device: NVIDIA H200
  runtime: opencl
  kernels: 074de78c04df
  problem: {batch: 1, outer: 3211264, ic: 64, inner: 1, dtype: f16, backward: true, computes_stats: true,
    activation: relu, workspace: true, param_grads: true, reads_src: true}
  params: {reduction: regular, passes: 1, vect: 8, ic_block: 64, sp_block: 12164, update_sp_block: 256,
    unroll: 4, work_group: 256}
  driver: 580.178.04
  time_us: 490.33
  model_us: 504.15
- device: NVIDIA H200
  runtime: opencl
  kernels: 074de78c04df
  problem: {batch: 1, outer: 4096, ic: 1024, inner: 1, dtype: f32, backward: true, computes_stats: true,
    activation: relu, workspace: true, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 4, ic_block: 32, sp_block: 256, update_sp_block: 256,
    unroll: 4, work_group: 128}
  driver: 580.178.04
  time_us: 19.63
  model_us: 20.22
- device: NVIDIA H200
  runtime: opencl
  kernels: 074de78c04df
  problem: {batch: 1, outer: 12544, ic: 672, inner: 1, dtype: bf16, backward: true, computes_stats: true,
    activation: silu, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 64, sp_block: 1046, update_sp_block: 1046,
    unroll: 2, work_group: 512}
  driver: 580.178.04
  time_us: 28.93
  model_us: 31.12
- device: NVIDIA H200
  runtime: opencl
  kernels: 074de78c04df
  problem: {batch: 1, outer: 32, ic: 512, inner: 49, dtype: f32, computes_stats: true, activation: relu,
    workspace: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 1, ic_block: 1, sp_block: 1568, update_sp_block: 1568,
    unroll: 4, work_group: 128}
  driver: 580.178.04
  time_us: 9.08
  model_us: 9.3
- device: NVIDIA H200
  runtime: opencl
  kernels: 074de78c04df
  problem: {batch: 2, outer: 1024, ic: 640, inner: 1, fold: 20, dtype: f16, computes_stats: true, activation: silu,
    reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 40, sp_block: 256, update_sp_block: 256,
    unroll: 2, work_group: 256}
  driver: 580.178.04
  time_us: 8.54
  model_us: 8.88
- device: NVIDIA H200
  runtime: opencl
  kernels: 074de78c04df
  problem: {batch: 1, outer: 32, ic: 512, inner: 49, dtype: f32, backward: true, computes_stats: true,
    activation: relu, workspace: true, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 1, ic_block: 1, sp_block: 1568, update_sp_block: 1568,
    unroll: 2, work_group: 128}
  driver: 580.178.04
  time_us: 10.14
  model_us: 10.48
- device: NVIDIA H200
  runtime: opencl
  kernels: 074de78c04df
  problem: {batch: 2, outer: 32768, ic: 128, inner: 1, dtype: f16, backward: true, computes_stats: true,
    activation: leaky_relu, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 64, sp_block: 993, update_sp_block: 993,
    unroll: 2, work_group: 512}
  driver: 580.178.04
  time_us: 22.95
  model_us: 23.5
- device: NVIDIA H200
  runtime: opencl
  kernels: 074de78c04df
  problem: {batch: 1, outer: 3136, ic: 1152, inner: 1, dtype: bf16, backward: true, computes_stats: true,
    activation: silu, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 128, sp_block: 224, update_sp_block: 224,
    unroll: 2, work_group: 512}
  driver: 580.178.04
  time_us: 15.61
  model_us: 21.61
- device: NVIDIA H200
  runtime: opencl
  kernels: 074de78c04df
  problem: {batch: 2, outer: 1024, ic: 640, inner: 1, fold: 20, dtype: f16, backward: true, computes_stats: true,
    activation: silu, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 40, sp_block: 256, update_sp_block: 256,
    unroll: 2, work_group: 256}
  driver: 580.178.04
  time_us: 10.78
  model_us: 15.5
- device: NVIDIA H200
  runtime: opencl
  kernels: 074de78c04df
  problem: {batch: 1, outer: 16384, ic: 512, inner: 1, fold: 16, dtype: bf16, backward: true, computes_stats: true,
    activation: silu, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 64, sp_block: 1024, update_sp_block: 1024,
    unroll: 2, work_group: 512}
  driver: 580.178.04
  time_us: 26.8
  model_us: 28.62
- device: NVIDIA H200
  runtime: opencl
  kernels: 074de78c04df
  problem: {batch: 1, outer: 1568, ic: 2048, inner: 1, dtype: bf16, backward: true, computes_stats: true,
    activation: relu, residual: true, workspace: true, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 48, sp_block: 262, update_sp_block: 262,
    unroll: 4, work_group: 256}
  driver: 580.178.04
  time_us: 12.98
  model_us: 13.42
- device: NVIDIA H200
  runtime: opencl
  kernels: 074de78c04df
  problem: {batch: 1, outer: 200704, ic: 512, inner: 1, dtype: f16, backward: true, computes_stats: true,
    activation: relu, residual: true, workspace: true, param_grads: true, reads_src: true}
  params: {reduction: regular, passes: 1, vect: 8, ic_block: 64, sp_block: 6082, update_sp_block: 128,
    unroll: 4, work_group: 256}
  driver: 580.178.04
  time_us: 310.71
  model_us: 327.75
- device: NVIDIA H200
  runtime: opencl
  kernels: 074de78c04df
  problem: {batch: 2, outer: 1, ic: 320, inner: 4096, fold: 10, dtype: f16, backward: true, computes_stats: true,
    activation: silu, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 20, sp_block: 1024, update_sp_block: 1024,
    unroll: 4, work_group: 256}
  driver: 580.178.04
  time_us: 13.8
  model_us: 14.41
- device: NVIDIA H200
  runtime: opencl
  kernels: 074de78c04df
  problem: {batch: 2, outer: 1, ic: 32, inner: 2097152, dtype: f16, backward: true, computes_stats: true,
    activation: leaky_relu, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 1, sp_block: 47663, update_sp_block: 47663,
    unroll: 4, work_group: 256}
  driver: 580.178.04
  time_us: 270.46
  model_us: 293.14
- device: NVIDIA H200
  runtime: opencl
  kernels: 074de78c04df
  problem: {batch: 1, outer: 802816, ic: 256, inner: 1, dtype: f16, backward: true, computes_stats: true,
    activation: relu, residual: true, workspace: true, param_grads: true, reads_src: true}
  params: {reduction: regular, passes: 1, vect: 8, ic_block: 64, sp_block: 12164, update_sp_block: 128,
    unroll: 4, work_group: 256}
  driver: 580.178.04
  time_us: 602.01
  model_us: 617.42
