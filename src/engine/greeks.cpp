#include "engine/greeks.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <memory>
#include <set>
#include <tuple>

#include "engine/greek_bumps.hpp"
#include "engine/traced_trade.hpp"

namespace pathfold {
namespace {

// Each bumped market simulates all of the job's assets again.
constexpr std::size_t kMostBumpedAssets = 2048;

// The weight of the price at each multiple of the bump.
using Stencil = std::vector<std::pair<int, double>>;

// Gamma takes more points than it must, since that of a barrier is often a small difference between large terms.
Stencil stencil_for(int order, int side) {
  if (order == 1)
    return side == 0 ? Stencil{{-1, -0.5}, {1, 0.5}} : Stencil{{side, 2.0 * side}, {2 * side, -0.5 * side}};
  if (side == 0) return {{-2, -1.0 / 12}, {-1, 16.0 / 12}, {1, 16.0 / 12}, {2, -1.0 / 12}};
  return {{side, -104.0 / 12}, {2 * side, 114.0 / 12}, {3 * side, -56.0 / 12}, {4 * side, 11.0 / 12}};
}

// Such a rule reads the spots as shares of today's, so a bump would move its boundary, which gamma feels.
void refuse_gamma_of_moving_rule(const Trade& trade) {
  if (trade.type != "script" || trade.contract.assets.size() < 2 || trade.contract.exercise.parties.empty()) return;
  throw InputError(
      trade.place,
      "gamma is not supported for a script with early exercise on several assets; expected greeks without \"gamma\"");
}

class GreekTracer {
 public:
  GreekTracer(const Tracing& tracing, Plan& plan) : tracing_(tracing), job_(tracing.job), plan_(plan) {}

  void trace(const Trade& trade, Value price, PlannedTrade& planned) {
    std::optional<TradeBumps> bumps;
    if (is_live(trade.contract)) bumps.emplace(job_, trade, tracing_.grid);
    std::map<const Market*, Value> changes;
    // A stencil's weights add up to zero with that of the price itself, so it can take changes of the price.
    const auto add = [&](std::string name, int order, const std::function<Bump()>& choose) {
      Value difference = 0;
      const Bump bump = bumps ? choose() : Bump{.size = 1};
      for (const auto& [multiple, weight] : bumps ? stencil_for(order, bump.side) : Stencil{}) {
        Market& market = market_with(bump, multiple);
        const auto [change, is_new] = changes.try_emplace(&market);
        if (is_new) {
          change->second =
              trace_price({tracing_.builder, market.job, tracing_.grid, *market.traced}, trade.contract) - price;
        }
        difference += weight * change->second;
      }
      planned.greeks.push_back(
          {std::move(name), tracing_.builder.output(difference), 1 / (order == 1 ? bump.size : bump.size * bump.size)});
      plan_.magnitudes.push_back(magnitude_of(job_, trade));
    };

    for (const std::string& greek : job_.simulation.greeks) {
      if (greek == "gamma") refuse_gamma_of_moving_rule(trade);
      if (greek == "rho") {
        add(greek, 1, [&] { return bumps->of_rate(); });
        continue;
      }
      for (const int asset : std::set(trade.contract.assets.begin(), trade.contract.assets.end())) {
        add(greek + ":" + job_.assets[asset].underlying.name, greek == "gamma" ? 2 : 1,
            [&] { return greek == "vega" ? bumps->of_vol(asset) : bumps->of_spot(asset); });
      }
    }
  }

 private:
  struct Market {
    Job job;
    std::unique_ptr<TracedMarket> traced;
  };

  Market& market_with(const Bump& bump, int multiple) {
    const auto [known, is_new] = markets_.try_emplace({bump.input, bump.asset, multiple * bump.size});
    Market& market = known->second;
    if (!is_new) return market;
    if (markets_.size() * plan_.assets.size() > kMostBumpedAssets) {
      throw InputError(job_.simulation.place,
                       fmt::format("greeks would simulate {} assets in each of {} or more bumped markets; expected at "
                                   "most {} in all. Ask for fewer Greeks, or split the job",
                                   plan_.assets.size(), markets_.size(), kMostBumpedAssets));
    }
    market.job = bumped_market(job_, bump, multiple);
    const int factors = tracing_.builder.rewind_draws(0);
    market.traced = std::make_unique<TracedMarket>(tracing_.builder, market.job, plan_.assets, tracing_.grid);
    tracing_.builder.rewind_draws(factors);
    market.traced->share_extremes_of(tracing_.market);
    return market;
  }

  const Tracing& tracing_;
  const Job& job_;
  Plan& plan_;
  std::map<std::tuple<Bump::Input, int, double>, Market> markets_;
};

}  // namespace

void trace_greeks(const Tracing& tracing, std::span<const Value> prices, Plan& plan) {
  GreekTracer tracer(tracing, plan);
  for (std::size_t i = 0; i < prices.size(); ++i) {
    if (!tracing.job.trades[i].lattice) tracer.trace(tracing.job.trades[i], prices[i], plan.trades[i]);
  }
}

}  // namespace pathfold
