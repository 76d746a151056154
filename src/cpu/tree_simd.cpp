#include "cpu/tree_simd.hpp"

// These add build time and no speed, or have vectors of no fixed size.
#define HWY_DISABLED_TARGETS (HWY_SSE4 | HWY_AVX3_DL | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/tree_simd.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace pathfold::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <class Real>
struct VectorNodeLoops {
  using D = hn::CappedTag<Real, kNodeGroup>;
  static constexpr int kLanes = hn::MaxLanes(D());

  static HWY_INLINE auto stepped(const Real* values, const Real* neighbours, Real odds) {
    return hn::MulAdd(hn::Set(D(), odds), hn::LoadU(D(), neighbours), hn::LoadU(D(), values));
  }

  static void step(Real* out, const Real* values, const Real* neighbours, int nodes, Real odds) {
#pragma GCC unroll 4
    for (int i = 0; i < nodes; i += kLanes) hn::StoreU(stepped(values + i, neighbours + i, odds), D(), out + i);
  }

  static void step_or_exercise(Real* out, const Real* values, const Real* neighbours, int nodes, Real odds,
                               const Real* excess, RoundedLine<Real> line) {
#pragma GCC unroll 4
    for (int i = 0; i < nodes; i += kLanes) {
      const auto payoff =
          hn::MulAdd(hn::Set(D(), line.per_excess), hn::LoadU(D(), excess + i), hn::Set(D(), line.at_origin));
      hn::StoreU(hn::Max(payoff, stepped(values + i, neighbours + i, odds)), D(), out + i);
    }
  }

  static void shrink(Real* values, int nodes, Shrinkage<Real> by) {
    for (int i = 0; i < nodes; i += kLanes) {
      const auto value = hn::LoadU(D(), values + i);
      hn::StoreU(hn::MulAdd(value, hn::Set(D(), by.high), hn::Mul(value, hn::Set(D(), by.low))), D(), values + i);
    }
  }

  static NodeLoops<Real> table() { return {step, step_or_exercise, shrink}; }
};

void fill_single_node_loops(NodeLoops<float>* loops) { *loops = VectorNodeLoops<float>::table(); }
void fill_double_node_loops(NodeLoops<double>* loops) { *loops = VectorNodeLoops<double>::table(); }

}  // namespace pathfold::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pathfold {

HWY_EXPORT(fill_single_node_loops);
HWY_EXPORT(fill_double_node_loops);

void choose_node_loops(NodeLoops<float>& loops) { HWY_DYNAMIC_DISPATCH(fill_single_node_loops)(&loops); }
void choose_node_loops(NodeLoops<double>& loops) { HWY_DYNAMIC_DISPATCH(fill_double_node_loops)(&loops); }

}  // namespace pathfold
#endif
