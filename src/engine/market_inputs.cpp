#include "engine/market_inputs.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

namespace pathfold {
namespace {

using Of = MarketInput::Of;

constexpr std::size_t kMostInputs = 8192;
constexpr double kEdgeShare = 1e-6;
// How far a singular correlation matrix must be able to move for that side to count.
constexpr double kCorrelationProbe = 0.04;

class InputLister {
 public:
  InputLister(const Job& job, std::span<const int> assets) : job_(job), assets_(assets) {}

  std::vector<MarketInput> list(const TimeGrid& grid) && {
    const auto for_each_asset = [&](bool is_asked, void (InputLister::*add_for)(int)) {
      for (const int asset : is_asked ? assets_ : std::span<const int>{}) (this->*add_for)(asset);
    };
    for_each_asset(asks("delta") || asks("gamma") || asks("cross_gamma"), &InputLister::add_spot);
    for_each_asset(asks("vega"), &InputLister::add_vol);
    if (asks("rho")) add({Of::rate, {}, {}, {"rho"}});
    for_each_asset(asks("dividend_rho"), &InputLister::add_yield);
    if (asks("theta")) {
      const double first_step = grid.steps() > 0 ? grid.times[1] : 1;
      add({Of::time, {}, {}, {"theta"}, first_step, first_step / 2, first_step});
    }
    if (asks("pillars")) add_pillars({Of::rate, {}, {}, {"rho"}}, job_.rate);
    for_each_asset(asks("pillars"), &InputLister::add_dividends);
    for_each_asset(true, &InputLister::add_model);
    if (asks("correlation")) add_correlations();
    return std::move(inputs_);
  }

 private:
  bool asks(std::string_view greek) const { return asks_for(job_.simulation, greek); }
  const Underlying& underlying(int asset) const { return job_.assets[asset].underlying; }

  void add(MarketInput input) {
    if (inputs_.size() == kMostInputs) {
      throw InputError(job_.simulation.place,
                       fmt::format("the Greeks would have more than {} inputs; expected fewer assets, pillars or "
                                   "kinds of Greeks",
                                   kMostInputs));
    }
    inputs_.push_back(std::move(input));
  }

  void add_spot(int asset) {
    const double size = std::abs(underlying(asset).spot);
    add({Of::spot, {asset}, {}, {"delta", underlying(asset).name}, size > 0 ? size : 1});
  }

  void add_vol(int asset) {
    if (const std::optional<VolScale> scale = job_.assets[asset].model->vol_scale()) {
      add({Of::vol, {asset}, {}, {"vega", underlying(asset).name}, scale->size > 0 ? scale->size : 0.01, scale->room});
    } else if (!asks("parameters")) {
      throw InputError(underlying(asset).place,
                       fmt::format("vega is not defined for {}: a custom model has no one volatility; expected "
                                   "\"parameters\" among the greeks in place of \"vega\"",
                                   underlying(asset).name));
    }
  }

  MarketInput yield_of(int asset) const {
    return {Of::dividend_yield, {asset}, {}, {"dividend_rho", underlying(asset).name}};
  }
  void add_yield(int asset) { add(yield_of(asset)); }

  void add_pillars(MarketInput input, const Curve& curve) {
    const std::vector<double> times = curve.pillars().times;
    for (std::size_t i = 0; i < times.size() && times.size() > 1; ++i) {
      input.index = i;
      input.label.time = times[i];
      add(input);
    }
  }

  void add_dividends(int asset) {
    add_pillars(yield_of(asset), underlying(asset).dividend_yield);
    const std::vector<Dividend>& dividends = underlying(asset).dividends;
    for (std::size_t i = 0; i < dividends.size(); ++i) {
      const bool is_cash = dividends[i].fraction == 0;
      add({Of::dividend,
           {asset},
           i,
           {"dividend", underlying(asset).name, is_cash ? "" : "fraction", dividends[i].time},
           is_cash ? std::max(std::abs(underlying(asset).spot), 1e-3) / 10 : 0.1,
           is_cash ? dividends[i].amount : dividends[i].fraction,
           is_cash ? HUGE_VAL : 1 - dividends[i].fraction});
    }
  }

  void add_model(int asset) {
    if (!asks("pillars") && !asks("parameters")) return;
    const std::vector<ModelInput> inputs = job_.assets[asset].model->inputs();
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      const ModelInput& input = inputs[i];
      if (input.time ? !asks("pillars") : input.name.empty() || !asks("parameters")) continue;
      GreekLabel label{input.time ? "vega" : "parameter", underlying(asset).name, input.name};
      label.time = input.time.value_or(label.time);
      label.strike = input.strike.value_or(label.strike);
      add({Of::model, {asset}, i, std::move(label), input.size, input.room_below, input.room_above});
    }
  }

  // A pair that can move neither way has no derivative.
  void add_correlations() {
    std::set<std::pair<int, int>> pairs;
    for (const Trade& trade : job_.trades) {
      for (const int first : trade.contract.assets) {
        for (const int second : trade.contract.assets) {
          if (first < second && is_live(trade.contract) && pairs.size() <= kMostInputs) pairs.emplace(first, second);
        }
      }
    }
    const double room = pairs.empty() ? 0 : job_.correlation.among(assets_).smallest_eigenvalue();
    for (const auto& pair : pairs) {
      const auto room_towards = [&](double side) {
        if (room > kEdgeShare || pairs.size() > kMostInputs) return room;
        const Correlation moved = job_.correlation.shifted(pair.first, pair.second, side * kCorrelationProbe);
        return moved.among(assets_).smallest_eigenvalue() >= kLowestEigenvalue ? kCorrelationProbe : 0;
      };
      MarketInput input{Of::correlation,
                        {pair.first, pair.second},
                        {},
                        {"correlation", underlying(pair.first).name, underlying(pair.second).name},
                        1,
                        room_towards(-1),
                        room_towards(1)};
      if (input.room_below > 0 || input.room_above > 0 || pairs.size() > kMostInputs) add(std::move(input));
    }
  }

  const Job& job_;
  std::span<const int> assets_;
  std::vector<MarketInput> inputs_;
};

}  // namespace

bool MarketInput::is_at_edge() const { return std::min(room_below, room_above) <= kEdgeShare * size; }

bool MarketInput::concerns(const Contract& contract) const {
  return std::ranges::all_of(assets, [&](int asset) { return std::ranges::count(contract.assets, asset) > 0; });
}

bool asks_for(const Simulation& simulation, std::string_view greek) {
  return std::ranges::count(simulation.greeks, greek) > 0;
}

std::vector<MarketInput> market_inputs(const Job& job, std::span<const int> assets, const TimeGrid& grid) {
  return InputLister(job, assets).list(grid);
}

std::string name_of(const GreekLabel& label, const Clock& clock) {
  std::string name = label.kind;
  if (!label.asset.empty()) name += ":" + label.asset;
  if (!label.other.empty()) name += ":" + label.other;
  if (!std::isnan(label.time)) name += ":" + clock.date_text(label.time).value_or(fmt::format("{}", label.time));
  if (!std::isnan(label.strike)) name += fmt::format(":{}", label.strike);
  return name;
}

void MovedJob::shift(const MarketInput& input, double by) {
  const auto asset = [&]() -> Asset& { return job.assets[input.assets[0]]; };
  switch (input.of) {
    case Of::spot: asset().underlying.spot += by; break;
    case Of::vol: asset().model = asset().model->with_vol_shift(by); break;
    case Of::model: asset().model = asset().model->with_input_shift(input.index.value_or(0), by); break;
    case Of::rate: job.rate = job.rate.shifted(by, input.index); break;
    case Of::dividend_yield:
      asset().underlying.dividend_yield = asset().underlying.dividend_yield.shifted(by, input.index);
      break;
    case Of::dividend: {
      Dividend& dividend = asset().underlying.dividends[input.index.value_or(0)];
      (input.label.other.empty() ? dividend.amount : dividend.fraction) += by;
      break;
    }
    case Of::correlation: job.correlation = job.correlation.shifted(input.assets[0], input.assets[1], by); break;
    // Every date stays where it is, and the first step shrinks.
    case Of::time: grid.times[0] += by; break;
  }
}

}  // namespace pathfold
