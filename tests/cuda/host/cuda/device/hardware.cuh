// Stands in for the GPU, so that device code compiles and runs on the host, one thread after another.
#pragma once

#include <vector_types.h>

#include <bit>
#include <cmath>
#include <cstdint>

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): CUDA's own names
#define PATHFOLD_INLINE inline
#define QUALIFIERS static inline
#define __launch_bounds__(...)

using std::fabs, std::fma, std::fmax, std::fmin;

inline uint3 threadIdx;
inline uint3 blockIdx;

inline void __syncthreads() {}
template <class T>
T __ldg(const T* address) {
  return *address;
}
inline float __int_as_float(int bits) { return std::bit_cast<float>(bits); }
inline int __double2hiint(double x) { return static_cast<int>(std::bit_cast<std::uint64_t>(x) >> 32); }
inline int __double2loint(double x) { return static_cast<int>(std::bit_cast<std::uint64_t>(x)); }
inline double __hiloint2double(int high, int low) {
  return std::bit_cast<double>(static_cast<std::uint64_t>(high) << 32 | static_cast<std::uint32_t>(low));
}
inline double normcdf(double x) { return std::erfc(-x / std::sqrt(2.0)) / 2; }
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

namespace pathfold::hardware {

inline float exp2(float x) { return std::exp2(x); }
inline float log2(float x) { return std::log2(x); }
inline float sqrt(float x) { return std::sqrt(x); }
inline float reciprocal(float x) { return 1 / x; }
inline float sin(float x) { return std::sin(x); }
inline float cos(float x) { return std::cos(x); }

inline double high_word_of(double x) { return __hiloint2double(__double2hiint(x), 0); }
inline double rough_inverse_sqrt(double x) { return high_word_of(1 / std::sqrt(high_word_of(x))); }
inline double rough_reciprocal(double x) { return high_word_of(1 / high_word_of(x)); }

inline float saturated_fma(float a, float b, float c) { return fmin(fmax(fma(a, b, c), 0.0F), 1.0F); }
inline float abs(float x) { return fabs(x); }
inline float min(float a, float b) { return b < a || std::isnan(b) ? b : a; }
inline float max(float a, float b) { return b > a || std::isnan(b) ? b : a; }
inline unsigned index_up_to(int last, double x) { return static_cast<unsigned>(fmin(fmax(x, 0.0), last)); }
template <class T>
const T* whole_address(const T* address) {
  return address;
}
template <int index, class Real>
Real invariant_of_row(const Real* row) {
  return row[index];
}
inline void keep_branch() {}

}  // namespace pathfold::hardware
