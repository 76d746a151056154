#include "cuda/math_tables.hpp"

#include <bit>
#include <cmath>

namespace pathfold {

MathTables make_math_tables() {
  MathTables tables{};
  constexpr u64 kBinWidth = u64{1} << (52 - MathTables::kLogBits);
  u64 centre = (u64{MathTables::kLogStart} << 32) + kBinWidth / 2;
  for (MathTables::LogBin& bin : tables.log_bins) {
    bin.inverse = 1 / std::bit_cast<double>(centre);
    bin.logarithm = static_cast<double>(-std::log(static_cast<long double>(bin.inverse)));
    centre += kBinWidth;
  }
  for (int i = 0; i < 1 << MathTables::kExpBits; ++i) {
    tables.powers_of_two[i] =
        static_cast<double>(std::exp2(std::ldexp(static_cast<long double>(i), -MathTables::kExpBits)));
  }
  return tables;
}

}  // namespace pathfold
