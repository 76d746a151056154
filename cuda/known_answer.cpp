#include "cuda/known_answer.hpp"

#include <fmt/core.h>

#include <cmath>

#include "core/errors.hpp"
#include "cpu/cpu_backend.hpp"
#include "program/builder.hpp"

namespace pathfold {

void run_known_answer_test(Backend& backend) {
  Builder builder(1);
  builder.output(builder.uniform() + exp(builder.parameter(0.25) * builder.normal()));
  const Kernel kernel = lower(std::move(builder).finish());

  // Three blocks, the last one ragged, with counters past 32 bits.
  constexpr u64 kFirst = u64{5} << 40;
  const std::vector<PathRange> ranges{{kFirst, kFirst + 2 * kRoundPaths + 77}};
  const std::vector<Centring> centring{{1, 0.5}};
  const auto sums_on = [&](Backend& on) {
    return on.load(kernel, Precision::double_)->sum({0x0123456789abcdef}, ranges, kRoundPaths, centring)[0];
  };
  const Sums expected = sums_on(*make_cpu_backend(1));
  const Sums found = sums_on(backend);
  for (int power = 1; power <= kMoments; ++power) {
    if (found.rejected(0, power) == 0 && std::abs(found.total(0, power) / expected.total(0, power) - 1) < 1e-12)
      continue;
    throw RunError(
        fmt::format("{} fails its start-up test: it gives {} where the answer is {}. The GPU, its driver or the CUDA "
                    "toolkit is faulty",
                    backend.device().name, static_cast<double>(found.total(0, power)),
                    static_cast<double>(expected.total(0, power))));
  }
}

}  // namespace pathfold
