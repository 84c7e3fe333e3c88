// Comes before every kernel. Kernels are OpenCL C 1.2, written with these names.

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
