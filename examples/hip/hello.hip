// A whole HIP program, with device variables and printf.
#include <hip/hip_runtime.h>

#include <cstdio>

__device__ int calls = 100;
__constant__ float weights[4] = {0.5f, 1, 2, 4};

__global__ void weigh(float *values) {
    unsigned i = threadIdx.x;
    values[i] = weights[i] * sqrtf(values[i]);
    atomicAdd(&calls, 1);
    __syncthreads();
    if (i == 0)
        printf("%s counted %d calls\n", "the device", calls);
}

int main() {
    float values[4] = {4, 9, 16, 25}, *on_device;
    if (hipMalloc(&on_device, sizeof values) != hipSuccess ||
        hipMemcpy(on_device, values, sizeof values, hipMemcpyHostToDevice) != hipSuccess) {
        std::fputs("there is no GPU to run on\n", stderr);
        return 1;
    }
    weigh<<<1, 4>>>(on_device);
    if (hipMemcpy(values, on_device, sizeof values, hipMemcpyDeviceToHost) != hipSuccess)
        return 1;
    std::printf("%g %g %g %g\n", values[0], values[1], values[2], values[3]);
    return hipFree(on_device) != hipSuccess;
}
