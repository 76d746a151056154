#include "variance/sobol_table.hpp"

#include <array>
#include <bit>
#include <boost/random/detail/sobol_table.hpp>

#include "core/errors.hpp"
#include "random/sobol.hpp"

namespace pathfold {
namespace {

using JoeKuo = boost::random::detail::qrng_tables::sobol;
static_assert(JoeKuo::max_dimension >= kSobolDimensions);

// By Bratley and Fox's recurrence. Reversed, the first binary digit is bit 0.
std::array<u32, kSobolPointBits> reversed_directions(int dimension) {
  const u32 polynomial = dimension == 0 ? 1 : JoeKuo::polynomial(dimension - 1);
  const int degree = static_cast<int>(std::bit_width(polynomial)) - 1;
  std::array<u32, kSobolPointBits> directions{};
  for (int bit = 0; bit < kSobolPointBits; ++bit) {
    if (dimension == 0 || bit < degree) {
      directions[bit] = reverse_bits((dimension == 0 ? 1U : JoeKuo::minit(dimension - 1, bit)) << (31 - bit));
      continue;
    }
    directions[bit] = directions[bit - degree] << degree;
    for (int back = 1; back <= degree; ++back) {
      if ((polynomial >> (degree - back) & 1) != 0) directions[bit] ^= directions[bit - back];
    }
  }
  return directions;
}

// The sum of each subset of `count` directions.
void append_subset_sums(std::vector<u32>& table, const u32* directions, int count) {
  const std::size_t first = table.size();
  table.push_back(0);
  for (u32 subset = 1; subset < 1U << count; ++subset) {
    table.push_back(table[first + (subset & (subset - 1))] ^ directions[std::countr_zero(subset)]);
  }
}

}  // namespace

std::vector<u32> sobol_table(int dimensions) {
  require(dimensions <= kSobolDimensions, "there are no direction numbers for so many dimensions");
  std::vector<u32> table;
  for (int dimension = 0; dimension < dimensions; ++dimension) {
    const std::array<u32, kSobolPointBits> directions = reversed_directions(dimension);
    append_subset_sums(table, directions.data(), 2);
    for (int bit = 2; bit < kSobolPointBits; bit += kSobolDigitBits) {
      append_subset_sums(table, &directions[bit], kSobolDigitBits);
    }
  }
  return table;
}

}  // namespace pathfold
