// What each back end computes on single paths.
#include <hwy/targets.h>

#include "cpu/cpu_backend.hpp"
#include "program/builder.hpp"
#include "support/pricing.hpp"
#include "support/reference_paths.hpp"

namespace pathfold::test {
namespace {

using Paths = OnEachBackend;
PATHFOLD_ON_EACH_BACKEND(Paths);

TEST_P(Paths, EachOperationKeepsItsErrorBound) {
  for (const Precision precision : {Precision::single, Precision::double_})
    expect_each_operation_like_its_meaning(this_backend(), precision);
}

TEST_P(Paths, DrawsAreTheDocumentedFunctionOfTheirCounter) {
  for (const Precision precision : {Precision::single, Precision::double_})
    expect_documented_draws(this_backend(), precision);
}

TEST_P(Paths, RandomProgramsEqualAPlainEvaluation) {
  for (unsigned seed = 0; seed < (GetParam() == "cpu" ? 300 : 16); ++seed) {
    SCOPED_TRACE(seed);
    ASSERT_NO_FATAL_FAILURE(expect_paths_like_reference(this_backend(), random_program(seed)));
  }
}

TEST(TileLoops, ADrawTakesOverNoSumWhoseOtherTermIsStillBeingReduced) {
  Builder builder(2);
  const Value total = reduce(Op::add, exp(builder.uniform(5)));
  builder.output_on_steps(reduce(Op::max, total + builder.normal(5)), std::vector{0, 1});
  expect_paths_like_reference(*make_cpu_backend(1), std::move(builder).finish());
}

TEST(InstructionSets, AllAreRightAndAgreeToRounding) {
  for (const auto target : hwy::SupportedAndGeneratedTargets()) {
    if (target != HWY_SSSE3 && target != HWY_AVX2 && target != HWY_AVX3) continue;
    hwy::SetSupportedTargetsForTest(target);
    const std::unique_ptr<Backend> cpu = make_cpu_backend(1);
    hwy::SetSupportedTargetsForTest(0);
    SCOPED_TRACE(cpu->device().architecture);
    for (const Precision precision : {Precision::single, Precision::double_}) {
      expect_documented_draws(*cpu, precision);
      // The bounds need fused multiply-adds.
      if (target != HWY_SSSE3) expect_each_operation_like_its_meaning(*cpu, precision);
    }
    for (unsigned seed = 0; seed < 24; ++seed) expect_paths_like_reference(*cpu, random_program(seed));
  }
}

}  // namespace
}  // namespace pathfold::test
