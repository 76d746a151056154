#include "cuda/launch_setup.hpp"

#include <bit>
#include <cmath>
#include <numbers>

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
  for (int i = 0; i < 1 << MathTables::kTurnBits; ++i) {
    const long double angle = std::numbers::pi_v<long double> * (2 * i + 1) / (1 << MathTables::kTurnBits);
    tables.turns[i] = {static_cast<double>(std::cos(angle)), static_cast<double>(std::sin(angle))};
  }
  return tables;
}

std::vector<TablePlace> movable_tables(const Kernel& kernel) {
  std::vector<TablePlace> tables;
  for (const Node& node : kernel.step) {
    if (node.op != Op::lookup || tables.size() == kMovableTables) continue;
    const Node& table = kernel.step[node.args[0]];
    if (table.op == Op::parameter && table.width > 1 &&
        std::ranges::count(tables, table.detail, &TablePlace::offset) == 0)
      tables.push_back({table.detail, table.width});
  }
  return tables;
}

}  // namespace pathfold
