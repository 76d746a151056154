// Baseline: a program that takes the GPU and ends. No CUDA program is quicker from command to exit.
#include <cuda_runtime.h>

int main() { return cudaSetDevice(0) == cudaSuccess ? 0 : 1; }
