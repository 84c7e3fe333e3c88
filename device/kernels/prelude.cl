// Comes before every kernel. Kernels are OpenCL C 1.2 written with these names, which lets NVRTC
// compile the same text for CUDA.

#ifdef __CUDACC__

typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;

#define KERNEL extern "C" __global__
#define FUNCTION static __device__ __forceinline__
#define GLOBAL
#define SHARED __shared__
#define LOCAL
#define ALIGNED(bytes) __attribute__((aligned(bytes)))
#define restrict __restrict__

#define ITEM threadIdx.x
#define GROUP_SIZE blockDim.x
#define GROUP_X blockIdx.x
#define GROUP_Y blockIdx.y
#define BARRIER() __syncthreads()
#define BARRIER_ALL() __syncthreads()
#define SWAP_BYTES(word) __byte_perm(word, 0, 0x0123)

#define as_float __uint_as_float
#define as_uint __float_as_uint
#define atomic_add atomicAdd
#define atomic_min atomicMin
#define clz __clz
#define popcount __popc
FUNCTION int clamp(int value, int low, int high) { return min(max(value, low), high); }

#else

#pragma OPENCL FP_CONTRACT OFF

#define KERNEL __kernel
// PoCL 3.1 miscompiles a function that is given a kernel's local variable unless it is inlined.
#define FUNCTION static inline __attribute__((always_inline))
#define GLOBAL __global
#define SHARED __local  // declares local memory
#define LOCAL __local   // points into it

#define ITEM ((uint)get_local_id(0))
#define GROUP_SIZE ((uint)get_local_size(0))
#define GROUP_X ((uint)get_group_id(0))
#define GROUP_Y ((uint)get_group_id(1))
#define BARRIER() barrier(CLK_LOCAL_MEM_FENCE)
#define BARRIER_ALL() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#define SWAP_BYTES(word) as_uint(as_uchar4(word).wzyx)
#define ALIGNED(bytes) __attribute__((aligned(bytes)))

#endif
