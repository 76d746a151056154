#include "book/book_scaling.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "book/greek_plan.hpp"
#include "core/bytes.hpp"
#include "core/large_arrays.hpp"
#include "core/threads.hpp"

namespace pathfold {
namespace {

constexpr u64 kBookPilotPaths = 256;
// A total's fine word is 2^48 at its gross size, which resolves 7e-15 of that. A group may reach 2^13 times its own
// size in that word, and kCoarseUnit times as much in the other, so all groups together stay below 2^62 in each.
constexpr int kGrossBits = 48;
constexpr double kGroupHeadroom = 0x1p13 * kCoarseUnit;
// A pilot may miss the paths that matter, so a trade's size is at least this part of its magnitude.
constexpr double kLeastSize = 0x1p-10;

double inverse_power_of_two(double size, Precision precision) {
  const int widest = precision == Precision::single ? 100 : 950;
  return std::ldexp(1.0, std::clamp(-std::ilogb(size > 0 ? size : 1), -widest, widest));
}

// Calls visit(group, row) for each summed row, with the groups numbered across the sets; returns their number.
template <class Visit>
std::size_t for_each_summed_row(const RowProgram& program, Visit visit) {
  std::size_t index = 0;
  for (const RowSet& set : program.sets) {
    if (set.stores) continue;
    for (const RowGroup& group : set.groups) {
      for (const Row& row : std::span(set.rows).subspan(group.first_row, group.rows)) visit(index, group, row);
      ++index;
    }
  }
  return index;
}

std::vector<double> output_magnitudes(const BookPlan& plan) {
  std::vector<double> magnitudes(plan.program.outputs, 1);
  for (const BookTrade& trade : plan.trades) {
    if (trade.first_output < 0) continue;
    const std::size_t count = 1 + trade.outputs.reports.size() + trade.outputs.flows.size();
    std::fill_n(magnitudes.begin() + trade.first_output, count, trade.magnitude);
  }
  for (std::size_t i = 0; plan.greeks && i < plan.trades.size(); ++i) {
    for (const BookGreek& greek : plan.greeks->of_trades[i]) magnitudes[greek.output] = plan.trades[i].magnitude;
  }
  return magnitudes;
}

// `scaling` is that of the pilot.
void refine(RowScaling& scaling, const RowProgram& program, const Sums& pilot, std::span<const double> magnitudes,
            Precision precision) {
  std::vector<double> means(program.totals);
  std::vector<double> gross(program.totals);
  std::ranges::fill(scaling.group_limits, std::numeric_limits<double>::min());
  constexpr std::size_t kRunOutputs = 4096;
  for_each_run(program.first_total_output(), kRunOutputs, [&](std::size_t output, std::size_t end) {
    for (; output < end; ++output) {
      const Estimate found = estimate(pilot, output, scaling.centring[output], kBookPilotPaths);
      scaling.centring[output] = choose_centring(found, magnitudes[output], precision);
    }
  });
  for_each_summed_row(program, [&](std::size_t index, const RowGroup& group, const Row& row) {
    const Centring& price = scaling.centring[row.first_output];
    const double size = std::abs(row.weight) * std::max(1 / price.scale, kLeastSize * magnitudes[row.first_output]);
    scaling.group_limits[index] += kGroupHeadroom * size;
    for (int total = 0; total <= group.total; total += std::max(group.total, 1)) {
      if (total == 0 && group.is_apart != 0) continue;
      means[total] += row.weight * price.shift;
      gross[total] += size;
    }
  });
  for (int total = 0; total < program.totals; ++total) {
    const double scale = inverse_power_of_two(gross[total], precision);
    scaling.total_scales[total] = std::ldexp(scale, kGrossBits - 1);
    scaling.centring[program.first_total_output() + total] = {static_cast<float>(means[total]), scale};
  }
}

}  // namespace

std::vector<Centring> rough_centring(const BookPlan& plan, Precision precision) {
  std::vector<Centring> centring;
  reserve_large(centring, plan.program.outputs);
  for (const double magnitude : output_magnitudes(plan))
    centring.push_back({0, inverse_power_of_two(magnitude, precision)});
  return centring;
}

RowScaling scaling_without_totals(const RowProgram& program, std::vector<Centring> centring) {
  const std::size_t groups = for_each_summed_row(program, [](auto&&... /*row*/) {});
  centring.resize(program.outputs);
  return {.centring = std::move(centring),
          .total_scales = std::vector(program.totals, 0.0),
          .group_limits = std::vector(groups, std::numeric_limits<double>::infinity())};
}

RowScaling agree_on_scaling(const BookPlan& plan, const Simulation& settings, RowExecutable& executable,
                            Communicator& ranks) {
  const RowProgram& program = plan.program;
  const std::vector<double> magnitudes = output_magnitudes(plan);
  RowScaling scaling = scaling_without_totals(program, rough_centring(plan, settings.precision));
  executable.set_scaling(scaling);
  executable.run_rows({settings.seed, Purpose::pilot}, {0, kBookPilotPaths}, {ranks.rank(), ranks.size()});
  Sums pilot = executable.take_sums(0, program.outputs);
  ranks.reduce_sum(pilot.words());

  if (ranks.is_root()) refine(scaling, program, pilot, magnitudes, settings.precision);
  if (ranks.size() > 1) {
    ByteReader(ranks.broadcast(pack(scaling.centring, scaling.total_scales, scaling.group_limits)))
        .read(scaling.centring, scaling.total_scales, scaling.group_limits);
  }
  return scaling;
}

}  // namespace pathfold
