// The GPU instructions that the device code names directly. Tests put a host version in its place.
#pragma once

#define PATHFOLD_INLINE __device__ __forceinline__

namespace pathfold::hardware {

// The special-function unit: one instruction each, within about 2^-22. Subnormal numbers count as zero.
#define PATHFOLD_APPROXIMATE(name, instruction)                    \
  PATHFOLD_INLINE float name(float x) {                            \
    float y;                                                       \
    asm(instruction ".approx.ftz.f32 %0, %1;" : "=f"(y) : "f"(x)); \
    return y;                                                      \
  }
PATHFOLD_APPROXIMATE(exp2, "ex2")
PATHFOLD_APPROXIMATE(log2, "lg2")
PATHFOLD_APPROXIMATE(sqrt, "sqrt")
PATHFOLD_APPROXIMATE(reciprocal, "rcp")
PATHFOLD_APPROXIMATE(sin, "sin")
PATHFOLD_APPROXIMATE(cos, "cos")
#undef PATHFOLD_APPROXIMATE

// These read only the high word, so they are within about 2^-20.
PATHFOLD_INLINE double rough_inverse_sqrt(double x) {
  double y;
  asm("rsqrt.approx.ftz.f64 %0, %1;" : "=d"(y) : "d"(x));
  return y;
}

PATHFOLD_INLINE double rough_reciprocal(double x) {
  double y;
  asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(y) : "d"(x));
  return y;
}

// a b + c, held from 0 to 1. NaN gives 0.
PATHFOLD_INLINE float saturated_fma(float a, float b, float c) {
  asm("fma.rn.ftz.sat.f32 %0, %0, %1, %2;" : "+f"(a) : "f"(b), "f"(c));
  return a;
}

// Unlike fabsf it keeps subnormal numbers, and so costs the special-function unit no instruction before it.
PATHFOLD_INLINE float abs(float x) {
  asm("abs.f32 %0, %0;" : "+f"(x));
  return x;
}

// NaN if either is.
PATHFOLD_INLINE float min(float a, float b) {
#if __CUDA_ARCH__ >= 800
  asm("min.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
  return a;
#else
  return b < a || b != b ? b : a;
#endif
}

PATHFOLD_INLINE float max(float a, float b) {
#if __CUDA_ARCH__ >= 800
  asm("max.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
  return a;
#else
  return b > a || b != b ? b : a;
#endif
}

// The whole part of x, held from 0 to `last`. NaN gives 0. The conversions saturate, so no test goes before them.
PATHFOLD_INLINE unsigned index_up_to(int last, float x) {
  return ::min(__float2uint_rz(x), static_cast<unsigned>(last));
}
PATHFOLD_INLINE unsigned index_up_to(int last, double x) { return ::max(::min(__double2int_rz(x), last), 0); }

// Hides how the address was made, or the compiler would add its parts again for each index.
template <class T>
PATHFOLD_INLINE const T* whole_address(const T* address) {
  asm("" : "+l"(address));
  return address;
}

// A number that does not change while the kernel runs. Unlike __ldg, the compiler may move this out of a loop.
#define PATHFOLD_INVARIANT(Type, suffix, constraint)                                 \
  PATHFOLD_INLINE Type invariant(const Type* address) {                              \
    Type value;                                                                      \
    asm("ld.global.nc." suffix " %0, [%1];" : "=" constraint(value) : "l"(address)); \
    return value;                                                                    \
  }
PATHFOLD_INVARIANT(int, "s32", "r")
PATHFOLD_INVARIANT(float, "f32", "f")
PATHFOLD_INVARIANT(double, "f64", "d")
#undef PATHFOLD_INVARIANT

// The same for one of 16 aligned bytes. The compiler merges the loads of neighbours into one.
template <int index>
PATHFOLD_INLINE float invariant_of_row(const float* row) {
  float four[4];
  asm("ld.global.nc.v4.f32 {%0, %1, %2, %3}, [%4 + %5];"
      : "=f"(four[0]), "=f"(four[1]), "=f"(four[2]), "=f"(four[3])
      : "l"(row), "n"(index / 4 * 16));
  return four[index % 4];
}

template <int index>
PATHFOLD_INLINE double invariant_of_row(const double* row) {
  double two[2];
  asm("ld.global.nc.v2.f64 {%0, %1}, [%2 + %3];" : "=d"(two[0]), "=d"(two[1]) : "l"(row), "n"(index / 2 * 16));
  return two[index % 2];
}

// Four aligned numbers that do not change while the kernel runs.
PATHFOLD_INLINE void load_constant(float* to, const float* from) {
  *reinterpret_cast<float4*>(to) = __ldg(reinterpret_cast<const float4*>(from));
}

PATHFOLD_INLINE void load_constant(double* to, const double* from) {
  for (int i = 0; i < 2; ++i) reinterpret_cast<double2*>(to)[i] = __ldg(reinterpret_cast<const double2*>(from) + i);
}

PATHFOLD_INLINE void prefetch(const void* address) { asm volatile("prefetch.global.L2 [%0];" : : "l"(address)); }

// Every thread of the warp must call these.
#if __CUDA_ARCH__ >= 800
#define PATHFOLD_OVER_WARP(choose) asm volatile("redux.sync." #choose ".s32 %0, %0, 0xffffffff;" : "+r"(mine))
#else
#define PATHFOLD_OVER_WARP(choose) \
  for (int bit = 1; bit < 32; bit *= 2) mine = ::choose(mine, __shfl_xor_sync(0xffffffff, mine, bit))
#endif
PATHFOLD_INLINE int least_in_warp(int mine) {
  PATHFOLD_OVER_WARP(min);
  return mine;
}

PATHFOLD_INLINE int largest_in_warp(int mine) {
  PATHFOLD_OVER_WARP(max);
  return mine;
}
#undef PATHFOLD_OVER_WARP

// Every thread of the warp must call it. It adds A B' to a sum, where A and B are 8 by 4. Thread t has the entry
// [t / 4][t % 4] of each, and of the sum the two from [t / 4][t % 4 * 2] on.
PATHFOLD_INLINE void add_product(double (&sum)[2], double a, double b) {
#if __CUDA_ARCH__ >= 800
  asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
      : "+d"(sum[0]), "+d"(sum[1])
      : "d"(a), "d"(b));
#else
  for (int k = 0; k < 4; ++k) {
    const double of_row = __shfl_sync(0xffffffff, a, k, 4);
    for (int i = 0; i < 2; ++i)
      sum[i] = fma(of_row, __shfl_sync(0xffffffff, b, (threadIdx.x % 4 * 2 + i) * 4 + k), sum[i]);
  }
#endif
}

// After this read has seen a count, the thread and its block see all that was written before the counts up to it.
PATHFOLD_INLINE int acquire(const int& counter) {
  int count;
  asm volatile("ld.acquire.gpu.global.s32 %0, [%1];" : "=r"(count) : "l"(&counter) : "memory");
  return count;
}

// Adds 1 and returns the count before, which it also acquires.
PATHFOLD_INLINE int release(int& counter) {
  int count;
  asm volatile("atom.acq_rel.gpu.global.add.s32 %0, [%1], 1;" : "=r"(count) : "l"(&counter) : "memory");
  return count;
}

// Keeps a rare block of code behind its branch, where the compiler would run it always and select.
PATHFOLD_INLINE void keep_branch() { asm volatile(""); }

}  // namespace pathfold::hardware
