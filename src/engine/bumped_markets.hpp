// Bumped copies of a market in one program, on the same draws, and differences of a trade's prices in them.
#pragma once

#include <map>
#include <memory>
#include <vector>

#include "engine/event_scene.hpp"
#include "engine/market_inputs.hpp"

namespace pathfold {

// The job without its trades or cash flows.
Job market_of(const Job& job);
std::vector<int> sorted_assets(const Contract& contract);

struct Bump {
  const MarketInput* input = nullptr;
  double size = 0;
  int side = 0;  // 1 or -1 if the input may move only that way
};

// A weighted sum of prices. Its weights add up to zero with that of the unbumped price, which it leaves out.
struct Difference {
  using Shifts = std::vector<std::pair<const MarketInput*, double>>;

  std::vector<std::pair<Shifts, double>> terms;
  double scale = 1;  // turns the sum into the derivative

  static Difference first(const Bump& bump);
  static Difference fine_first(const Bump& bump);  // with more points
  static Difference second(const Bump& bump);
  static Difference mixed(const Bump& one, const Bump& other);
};

class BumpedMarkets {
 public:
  BumpedMarkets(const Tracing& tracing, std::span<const int> assets) : tracing_(tracing), assets_(assets) {}

  // The sum, without its scale. Throws InputError if the markets become too many.
  Value trace(const Difference& difference, const Trade& trade, Value price);
  Tracing tracing_with(const Difference::Shifts& shifts);

 private:
  struct Market {
    MovedJob moved;
    std::unique_ptr<TracedMarket> traced;
    std::map<const Trade*, Value> prices;
  };

  Market& market_with(const Difference::Shifts& shifts);

  const Tracing& tracing_;
  std::span<const int> assets_;
  std::map<Difference::Shifts, Market> markets_;
  std::size_t assets_so_far_ = 0;
};

}  // namespace pathfold
