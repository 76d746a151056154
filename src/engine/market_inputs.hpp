// The numbers of a market that Greeks are taken by, and the market with one of them moved.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "engine/greek_label.hpp"
#include "engine/job.hpp"
#include "engine/time_grid.hpp"

namespace pathfold {

struct MarketInput {
  enum class Of : std::uint8_t { spot, vol, model, rate, dividend_yield, dividend, correlation, time };

  Of of = Of::spot;
  std::vector<int> assets;
  std::optional<std::size_t> index;  // of a pillar, a dividend or an input of the model; none for a parallel shift
  GreekLabel label;
  double size = 1;  // of which a bump is a small share
  double room_below = HUGE_VAL;
  double room_above = HUGE_VAL;

  // At the edge of its range, a path's derivative by it may be infinite or blind.
  bool is_at_edge() const;
  bool concerns(const Contract& contract) const;
  // 1 or -1: the side with more room.
  int free_side() const { return room_above >= room_below ? 1 : -1; }
};

bool asks_for(const Simulation& simulation, std::string_view greek);

// Those that the job's Greeks need, in the order of the results. Throws InputError for a Greek that a model lacks, and
// for too many.
std::vector<MarketInput> market_inputs(const Job& job, std::span<const int> assets, const TimeGrid& grid);

// Such as vega:SPX:0.5:100.
std::string name_of(const GreekLabel& label, const Clock& clock);

// A job, and the grid that it is simulated on.
struct MovedJob {
  Job job;
  TimeGrid grid;

  void shift(const MarketInput& input, double by);
};

}  // namespace pathfold
