# Parameters measured by `bnorm-ocl tune`. For one problem, the last entry wins.
version: 1
entries:
- device: NVIDIA H200
  runtime: opencl
  kernels: aa647fe2ee5c
  problem: {batch: 1, outer: 1, ic: 128, inner: 262144, fold: 4, dtype: bf16, computes_stats: true, activation: silu,
    reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 4, sp_block: 16384, update_sp_block: 16384,
    unroll: 4, work_group: 256}
  driver: 580.178.04
  time_us: 53.97
  model_us: 58.89
- device: NVIDIA H200
  runtime: opencl
  kernels: aa647fe2ee5c
  problem: {batch: 8, outer: 65536, ic: 64, inner: 1, dtype: f32, computes_stats: true, activation: relu,
    workspace: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 4, ic_block: 64, sp_block: 993, update_sp_block: 993,
    unroll: 4, work_group: 256}
  driver: 580.178.04
  time_us: 99.57
  model_us: 108.22
- device: NVIDIA H200
  runtime: opencl
  kernels: aa647fe2ee5c
  problem: {batch: 1, outer: 50176, ic: 1024, inner: 1, dtype: f16, computes_stats: true, activation: relu,
    residual: true, workspace: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 128, sp_block: 761, update_sp_block: 761,
    unroll: 4, work_group: 256}
  driver: 580.178.04
  time_us: 112.54
  model_us: 119.36
- device: NVIDIA H200
  runtime: opencl
  kernels: aa647fe2ee5c
  problem: {batch: 1, outer: 802816, ic: 256, inner: 1, dtype: f16, computes_stats: true, activation: relu,
    residual: true, workspace: true, reads_src: true}
  params: {reduction: regular, passes: 1, vect: 8, ic_block: 256, sp_block: 3041, update_sp_block: 64,
    unroll: 4, work_group: 256}
  driver: 580.178.04
  time_us: 419.71
  model_us: 431.11
- device: NVIDIA H200
  runtime: opencl
  kernels: aa647fe2ee5c
  problem: {batch: 1, outer: 12544, ic: 2048, inner: 1, dtype: f16, computes_stats: true, activation: relu,
    residual: true, workspace: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 128, sp_block: 1568, update_sp_block: 1568,
    unroll: 4, work_group: 512}
  driver: 580.178.04
  time_us: 58.45
  model_us: 60.18
- device: NVIDIA H200
  runtime: opencl
  kernels: aa647fe2ee5c
  problem: {batch: 1, outer: 200704, ic: 128, inner: 1, dtype: f16, backward: true, computes_stats: true,
    activation: relu, workspace: true, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 64, sp_block: 1521, update_sp_block: 1521,
    unroll: 2, work_group: 512}
  driver: 580.178.04
  time_us: 68.12
  model_us: 70.46
- device: NVIDIA H200
  runtime: opencl
  kernels: aa647fe2ee5c
  problem: {batch: 1, outer: 200704, ic: 512, inner: 1, dtype: f16, backward: true, computes_stats: true,
    activation: relu, residual: true, workspace: true, param_grads: true, reads_src: true}
  params: {reduction: regular, passes: 1, vect: 8, ic_block: 256, sp_block: 1521, update_sp_block: 32,
    unroll: 4, work_group: 256}
  driver: 580.178.04
  time_us: 323.14
  model_us: 334.97
- device: NVIDIA H200
  runtime: opencl
  kernels: aa647fe2ee5c
  problem: {batch: 2, outer: 1, ic: 32, inner: 2097152, dtype: f16, backward: true, computes_stats: true,
    activation: leaky_relu, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 1, sp_block: 47663, update_sp_block: 47663,
    unroll: 4, work_group: 256}
  driver: 580.178.04
  time_us: 277.27
  model_us: 313.55
- device: NVIDIA H200
  runtime: opencl
  kernels: aa647fe2ee5c
  problem: {batch: 1, outer: 262144, ic: 128, inner: 1, fold: 4, dtype: bf16, backward: true, computes_stats: true,
    activation: silu, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 128, sp_block: 993, update_sp_block: 993,
    unroll: 4, work_group: 256}
  driver: 580.178.04
  time_us: 95.5
  model_us: 100.41
- device: NVIDIA H200
  runtime: opencl
  kernels: aa647fe2ee5c
  problem: {batch: 1, outer: 1, ic: 128, inner: 262144, fold: 4, dtype: bf16, backward: true, computes_stats: true,
    activation: silu, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 4, sp_block: 10923, update_sp_block: 10923,
    unroll: 4, work_group: 256}
  driver: 580.178.04
  time_us: 86.65
  model_us: 90.94
- device: NVIDIA H200
  runtime: opencl
  kernels: aa647fe2ee5c
  problem: {batch: 1, outer: 100352, ic: 256, inner: 1, dtype: bf16, backward: true, computes_stats: true,
    activation: relu, residual: true, workspace: true, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 128, sp_block: 761, update_sp_block: 761,
    unroll: 4, work_group: 512}
  driver: 580.178.04
  time_us: 78.9
  model_us: 81.92
- device: NVIDIA H200
  runtime: opencl
  kernels: aa647fe2ee5c
  problem: {batch: 1, outer: 32, ic: 64, inner: 12544, dtype: f32, backward: true, computes_stats: true,
    activation: relu, workspace: true, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 4, ic_block: 2, sp_block: 12164, update_sp_block: 12164,
    unroll: 4, work_group: 256}
  driver: 580.178.04
  time_us: 104.73
  model_us: 115.6
- device: NVIDIA H200
  runtime: opencl
  kernels: aa647fe2ee5c
  problem: {batch: 16, outer: 4096, ic: 320, inner: 1, fold: 10, dtype: bf16, computes_stats: true, activation: silu,
    reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 320, sp_block: 512, update_sp_block: 512,
    unroll: 4, work_group: 512}
  driver: 580.178.04
  time_us: 40.65
  model_us: 41.69
- device: NVIDIA H200
  runtime: opencl
  kernels: aa647fe2ee5c
  problem: {batch: 1, outer: 64, ic: 512, inner: 400, dtype: bf16, computes_stats: true, activation: silu,
    reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 4, sp_block: 25600, update_sp_block: 25600,
    unroll: 4, work_group: 512}
  driver: 580.178.04
  time_us: 24.72
  model_us: 26.11
- device: NVIDIA H200
  runtime: opencl
  kernels: aa647fe2ee5c
  problem: {batch: 1, outer: 12544, ic: 672, inner: 1, dtype: bf16, computes_stats: true, activation: silu,
    reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 32, sp_block: 1046, update_sp_block: 1046,
    unroll: 4, work_group: 256}
  driver: 580.178.04
  time_us: 19.65
  model_us: 20.57
- device: NVIDIA H200
  runtime: opencl
  kernels: aa647fe2ee5c
  problem: {batch: 1, outer: 3211264, ic: 64, inner: 1, dtype: f16, backward: true, computes_stats: true,
    activation: relu, workspace: true, param_grads: true, reads_src: true}
  params: {reduction: regular, passes: 1, vect: 8, ic_block: 64, sp_block: 12164, update_sp_block: 256,
    unroll: 4, work_group: 256}
  driver: 580.178.04
  time_us: 494.74
  model_us: 508.63
- device: NVIDIA H200
  runtime: opencl
  kernels: aa647fe2ee5c
  problem: {batch: 1, outer: 3136, ic: 1152, inner: 1, dtype: bf16, computes_stats: true, activation: silu,
    reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 48, sp_block: 286, update_sp_block: 286,
    unroll: 4, work_group: 256}
  driver: 580.178.04
  time_us: 14.34
  model_us: 14.65
- device: NVIDIA H200
  runtime: opencl
  kernels: aa647fe2ee5c
  problem: {batch: 1, outer: 200704, ic: 24, inner: 1, dtype: bf16, backward: true, computes_stats: true,
    param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 24, sp_block: 1521, update_sp_block: 1521,
    unroll: 8, work_group: 256}
  driver: 580.178.04
  time_us: 18.49
  model_us: 19.51
- device: NVIDIA H200
  runtime: opencl
  kernels: aa647fe2ee5c
  problem: {batch: 1, outer: 1568, ic: 2048, inner: 1, dtype: bf16, backward: true, computes_stats: true,
    activation: relu, residual: true, workspace: true, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 48, sp_block: 262, update_sp_block: 262,
    unroll: 4, work_group: 256}
  driver: 580.178.04
  time_us: 15.38
  model_us: 16.02
- device: NVIDIA H200
  runtime: opencl
  kernels: aa647fe2ee5c
  problem: {batch: 1, outer: 3136, ic: 1152, inner: 1, dtype: bf16, backward: true, computes_stats: true,
    activation: silu, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 64, sp_block: 448, update_sp_block: 448,
    unroll: 4, work_group: 512}
  driver: 580.178.04
  time_us: 18.47
  model_us: 19.0
- device: NVIDIA H200
  runtime: opencl
  kernels: aa647fe2ee5c
  problem: {batch: 1, outer: 12544, ic: 2048, inner: 1, dtype: f16, backward: true, computes_stats: true,
    activation: relu, residual: true, workspace: true, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 128, sp_block: 381, update_sp_block: 381,
    unroll: 4, work_group: 256}
  driver: 580.178.04
  time_us: 75.26
  model_us: 79.36
- device: NVIDIA H200
  runtime: opencl
  kernels: aa647fe2ee5c
  problem: {batch: 2, outer: 1, ic: 320, inner: 4096, fold: 10, dtype: f16, computes_stats: true, activation: silu,
    reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 40, sp_block: 256, update_sp_block: 256,
    unroll: 4, work_group: 256}
  driver: 580.178.04
  time_us: 12.66
  model_us: 12.94
- device: NVIDIA H200
  runtime: opencl
  kernels: aa647fe2ee5c
  problem: {batch: 1, outer: 32, ic: 512, inner: 49, dtype: f32, backward: true, computes_stats: true,
    activation: relu, workspace: true, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 1, ic_block: 1, sp_block: 1568, update_sp_block: 1568,
    unroll: 2, work_group: 128}
  driver: 580.178.04
  time_us: 11.92
  model_us: 12.56
- device: NVIDIA H200
  runtime: opencl
  kernels: aa647fe2ee5c
  problem: {batch: 2, outer: 4096, ic: 320, inner: 1, fold: 10, dtype: f16, backward: true, computes_stats: true,
    activation: silu, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 40, sp_block: 512, update_sp_block: 512,
    unroll: 4, work_group: 256}
  driver: 580.178.04
  time_us: 16.88
  model_us: 17.66
- device: NVIDIA H200
  runtime: opencl
  kernels: aa647fe2ee5c
  problem: {batch: 16, outer: 4096, ic: 320, inner: 1, fold: 10, dtype: bf16, backward: true, computes_stats: true,
    activation: silu, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 320, sp_block: 512, update_sp_block: 512,
    unroll: 4, work_group: 512}
  driver: 580.178.04
  time_us: 63.13
  model_us: 68.3
- device: NVIDIA H200
  runtime: opencl
  kernels: aa647fe2ee5c
  problem: {batch: 1, outer: 32, ic: 512, inner: 784, dtype: f32, backward: true, computes_stats: true,
    activation: relu, residual: true, workspace: true, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 4, ic_block: 2, sp_block: 5018, update_sp_block: 5018,
    unroll: 4, work_group: 256}
  driver: 580.178.04
  time_us: 69.77
  model_us: 71.59
- device: NVIDIA H200
  runtime: opencl
  kernels: aa647fe2ee5c
  problem: {batch: 2, outer: 1024, ic: 640, inner: 1, fold: 20, dtype: f16, backward: true, computes_stats: true,
    activation: silu, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 40, sp_block: 256, update_sp_block: 256,
    unroll: 4, work_group: 256}
  driver: 580.178.04
  time_us: 13.14
  model_us: 13.78
- device: NVIDIA H200
  runtime: opencl
  kernels: aa647fe2ee5c
  problem: {batch: 2, outer: 1, ic: 320, inner: 4096, fold: 10, dtype: f16, backward: true, computes_stats: true,
    activation: silu, param_grads: true, reads_src: true}
  params: {reduction: resident, passes: 1, vect: 8, ic_block: 20, sp_block: 1024, update_sp_block: 1024,
    unroll: 4, work_group: 512}
  driver: 580.178.04
  time_us: 15.99
  model_us: 16.51
- device: NVIDIA H200
  runtime: opencl
  kernels: aa647fe2ee5c
  problem: {batch: 1, outer: 802816, ic: 256, inner: 1, dtype: f16, backward: true, computes_stats: true,
    activation: relu, residual: true, workspace: true, param_grads: true, reads_src: true}
  params: {reduction: regular, passes: 1, vect: 8, ic_block: 64, sp_block: 12164, update_sp_block: 128,
    unroll: 4, work_group: 256}
  driver: 580.178.04
  time_us: 606.3
  model_us: 622.53
