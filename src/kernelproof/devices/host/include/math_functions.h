// kp/cuda.h, which precedes every CUDA source, has all of this.
