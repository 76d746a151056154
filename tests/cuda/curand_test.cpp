// The words that the back ends are tested against are those of cuRAND's own generator.
#include <cuda_runtime_api.h>
#include <vector_functions.h>

#include <cmath>
#include <random>

#include "support/reference_paths.hpp"

#define QUALIFIERS static inline
#include <curand_kernel.h>

namespace pathfold::test {
namespace {

TEST(Curand, GivesTheSameWordsFromCurandInitAndCurand4) {
  std::mt19937_64 random(9);
  for (int trial = 0; trial < 10000; ++trial) {
    const Stream stream{random(), trial % 2 == 0 ? Purpose::pricing : Purpose::pilot};
    const u64 call = random() >> (11 + trial % 53);
    const auto step = static_cast<int>(random() % 1'000'000);
    const auto factor = static_cast<int>(random() % (1 << kFactorBits));
    curandStatePhilox4_32_10_t state;
    curand_init(stream.seed, (call >> 32) + (u64{factor_word(stream.purpose, factor)} << 32),
                4 * (static_cast<u32>(call) + (static_cast<u64>(step) << 32)), &state);
    const uint4 words = curand4(&state);
    ASSERT_EQ(philox_words(stream, call, step, factor), (std::array{words.x, words.y, words.z, words.w}));
  }
}

}  // namespace
}  // namespace pathfold::test
