#include "engine/greeks.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <memory>

#include "core/threads.hpp"
#include "engine/greek_bumps.hpp"
#include "risk/derived_outputs.hpp"
#include "risk/jump_windows.hpp"
#include "risk/mode_choice.hpp"
#include "risk/pilots.hpp"
#include "risk/tangents.hpp"

namespace pathfold {
namespace {

constexpr std::size_t kMostGreeks = 1 << 16;
// An adjoint's error comes from the scatter of its chunks, and fewer paths than this make too few.
constexpr u64 kFewestAdjointSamples = 8192;
constexpr std::size_t kMostTangentsForFewPaths = 64;
// Up to here, bumps reach a given error sooner than the narrow windows of crowded boundaries do.
constexpr std::ptrdiff_t kMostInputsForBumps = 24;

// Terms that move with the spot would move the best boundary too, and a trained one does not follow.
void refuse_gamma_of_moving_terms(const Job& job, const Trade& trade, const TimeGrid& grid) {
  if (!asks_for(job.simulation, "gamma") && !asks_for(job.simulation, "cross_gamma")) return;
  if (trade.type != "script" || trade.contract.exercise.parties.empty() || !is_live(trade.contract)) return;
  if (!sets_terms_from_spot(job, trade.contract, grid)) return;
  throw InputError(trade.place,
                   "gamma is not supported for a script that has early exercise and sets its terms from today's spot; "
                   "expected those terms as parameters, today's fixing in the history, or no gamma among the greeks");
}

// One Greek of one trade: a difference of its prices, or else the derivative of an objective by an input.
struct Greek {
  std::size_t trade = 0;
  PlannedGreek planned;
  std::optional<Difference> difference;
  std::size_t objective = 0;
  int input = 0;
};

// A trade's price or, for its gammas, a difference of its prices.
struct Objective {
  std::size_t trade = 0;
  std::optional<Difference> difference;
  Value value;
};

struct TradeJumps : JumpStudy {
  JumpSites sites;

  bool can_differentiate() const { return !jumps || windows; }
};

class GreekPlanner {
 public:
  GreekPlanner(const Tracing& tracing, std::span<const Value> prices, const RetracePrices& retrace, Plan& plan)
      : tracing_(tracing),
        job_(tracing.job),
        builder_(tracing.builder),
        prices_(prices),
        retrace_(retrace),
        plan_(plan),
        inputs_(market_inputs(job_, plan.assets, tracing.grid)),
        slopes_(inputs_.size()),
        markets_(tracing, plan.assets) {}

  void run() && {
    find_slopes([&](const MarketInput& input) { return is_spot(input) || !only_bumps(); }, retrace_);
    std::vector<const DataSlopes*> all;
    for (const std::optional<DataSlopes>& slopes : slopes_) {
      if (slopes) all.push_back(&*slopes);
    }
    const NodeSet moves = moved_by(builder_.program(), all);
    for (std::size_t trade = 0; trade < prices_.size(); ++trade) list_greeks(trade, moves, all);
    trace_gamma_objectives();
    trace_price_objectives();
    differentiate();
    for (Greek& greek : greeks_) {
      if (greek.difference) {
        set_output(greek, markets_.trace(*greek.difference, job_.trades[greek.trade], prices_[greek.trade]));
      }
      plan_.trades[greek.trade].greeks.push_back(greek.planned);
    }
    if (plan_.portfolio) add_totals();
    plan_.derivation = std::make_shared<Derivation>(std::move(derivation_));
  }

 private:
  static bool is_spot(const MarketInput& input) { return input.of == MarketInput::Of::spot; }
  bool asks(std::string_view greek) const { return asks_for(job_.simulation, greek); }
  bool only_bumps() const { return job_.simulation.greek_method == GreekMethod::bump; }

  void find_slopes(const std::function<bool(const MarketInput&)>& is_wanted, const Retrace& retrace) {
    for_each_task(inputs_.size(), default_thread_count(), [&](std::size_t i) {
      if (!is_wanted(inputs_[i]) || inputs_[i].is_at_edge()) return;
      slopes_[i] = data_slopes(tracing_, plan_.assets, inputs_[i], retrace);
    });
  }

  // Adds no node to the program, which must stay as `retrace` gives it.
  void list_greeks(std::size_t index, const NodeSet& moves, std::span<const DataSlopes* const> all) {
    const Trade& trade = job_.trades[index];
    TradeJumps& jumps = jumps_.emplace_back();
    if (trade.lattice) return;
    refuse_gamma_of_moving_terms(job_, trade, tracing_.grid);
    if (!prices_[index].literal()) {
      JumpSites sites = find_jump_sites(builder_.program(), builder_.index_of(prices_[index]), moves);
      jumps = {study_jumps(builder_.program(), sites, all), std::move(sites)};
    }

    const bool is_automatic = job_.simulation.greek_method == GreekMethod::automatic;
    if (is_automatic && jumps.is_crowded && std::ssize(inputs_) <= kMostInputsForBumps) jumps.windows.reset();

    TradeBumps bumps(job_, trade, tracing_.grid, jumps);
    const std::size_t of_price = objectives_.size();
    objectives_.push_back({index});
    const auto add_first_order = [&](int input) {
      if (!inputs_[input].concerns(trade.contract)) return;
      Greek& greek = add_greek(index, inputs_[input].label);
      const double bump = jumps.jumps ? bumps.rough_size(inputs_[input]) : 0;
      greek.planned.crossing = bump > 0 && std::isfinite(bump) ? 1 / bump : 0;
      if (slopes_[input] && jumps.can_differentiate() && !only_bumps()) return take_derivative(greek, of_price, input);
      take_difference(greek, Difference::first(bumps.of(inputs_[input])));
    };
    std::vector<int> spots;
    for (int input = 0; input < std::ssize(inputs_) && is_spot(inputs_[input]); ++input) {
      if (inputs_[input].concerns(trade.contract)) spots.push_back(input);
      if (asks("delta")) add_first_order(input);
    }
    list_gammas(index, spots, bumps);
    for (int input = 0; input < std::ssize(inputs_); ++input) {
      if (!is_spot(inputs_[input])) add_first_order(input);
    }
  }

  // Where the price is continuous, a gamma is a difference of deltas. Across a jump a wide difference of prices has
  // less noise.
  void list_gammas(std::size_t trade, const std::vector<int>& spots, TradeBumps& bumps) {
    const bool jumps = jumps_[trade].jumps;
    const bool differentiates =
        !jumps && !only_bumps() && std::ranges::all_of(spots, [&](int input) { return slopes_[input].has_value(); });
    std::map<int, std::size_t> objectives;
    const auto add = [&](int one, int other) {
      const GreekLabel label{one == other ? "gamma" : "cross_gamma", inputs_[one].label.asset,
                             one == other ? "" : inputs_[other].label.asset};
      const Bump bump = jumps ? bumps.across_jump(inputs_[one], one == other) : bumps.of(inputs_[one]);
      Greek& greek = add_greek(trade, label);
      greek.planned.one_path = bump.size > 0 ? 0.5 / bump.size : 0;
      if (jumps) greek.planned.crossing = 4 * greek.planned.one_path * greek.planned.one_path / (one == other ? 1 : 4);
      if (!differentiates) {
        return take_difference(greek, one == other
                                          ? Difference::second(bump)
                                          : Difference::mixed(bump, jumps ? bumps.across_jump(inputs_[other], false)
                                                                          : bumps.of(inputs_[other])));
      }
      const auto [known, is_new] = objectives.try_emplace(one, objectives_.size());
      // The gamma of a barrier is often a small difference between large terms.
      const bool is_watched = std::ranges::any_of(job_.trades[trade].contract.events, &Event::continuous);
      if (is_new) objectives_.push_back({trade, is_watched ? Difference::fine_first(bump) : Difference::first(bump)});
      greek.planned.method = "bumped_";
      greek.planned.scale = Difference::first(bump).scale;
      take_derivative(greek, known->second, other);
    };
    for (const int one : asks("gamma") ? spots : std::vector<int>{}) add(one, one);
    for (std::size_t i = 0; i < spots.size() && asks("cross_gamma"); ++i) {
      for (std::size_t j = i + 1; j < spots.size(); ++j) add(spots[i], spots[j]);
    }
  }

  Greek& add_greek(std::size_t trade, const GreekLabel& label) {
    if (greeks_.size() == kMostGreeks) {
      throw InputError(job_.simulation.place, fmt::format("the trades would have more than {} Greeks in all; expected "
                                                          "fewer trades, assets or kinds of Greeks",
                                                          kMostGreeks));
    }
    return greeks_.emplace_back(Greek{trade, {name_of(label, job_.clock), label}});
  }

  static void take_derivative(Greek& greek, std::size_t objective, int input) {
    greek.objective = objective;
    greek.input = input;
  }

  void take_difference(Greek& greek, Difference difference) const {
    if (!is_live(job_.trades[greek.trade].contract)) difference.terms.clear();
    greek.planned.method = "bump";
    greek.planned.scale = difference.scale;
    greek.difference = std::move(difference);
  }

  // The bumped markets move with the spots too, so those slopes are found again with them.
  void trace_gamma_objectives() {
    const auto trace = [&](const Job& job, BumpedMarkets& markets, std::span<const Value> prices) {
      std::vector<Value> values;
      for (const auto& [trade, difference, value] : objectives_) {
        const bool is_due = difference && is_live(job.trades[trade].contract);
        values.push_back(is_due ? markets.trace(*difference, job.trades[trade], prices[trade]) : 0);
      }
      return values;
    };
    if (std::ranges::none_of(objectives_, [](const Objective& objective) { return objective.difference.has_value(); }))
      return;
    const std::vector<Value> values = trace(job_, markets_, prices_);
    for (std::size_t i = 0; i < values.size(); ++i) objectives_[i].value = values[i];
    const std::vector<std::optional<DataSlopes>> before = slopes_;
    find_slopes(is_spot, [&](const Tracing& tracing) {
      const std::vector<Value> prices = retrace_(tracing);
      BumpedMarkets markets(tracing, plan_.assets);
      trace(tracing.job, markets, prices);
    });
    for (std::size_t i = 0; i < slopes_.size(); ++i)
      require(slopes_[i] || !before[i], "a bumped spot changes the program");
  }

  // An objective need not equal the price; only its derivatives count.
  void trace_price_objectives() {
    for (Objective& objective : objectives_) {
      if (objective.difference) continue;
      const Value price = objective.value = prices_[objective.trade];
      if (!price.varies_by_path() || only_bumps()) continue;
      const TradeJumps& jumps = jumps_[objective.trade];
      if (jumps.windows) objective.value += add_jump_term(builder_, jumps.sites, *jumps.windows).term;
      const std::vector<int>& assets = job_.trades[objective.trade].contract.assets;
      const Value log_likelihood = assets.empty() ? 0 : tracing_.market.log_likelihood(assets);
      if (log_likelihood.literal()) continue;
      // Any constant may come off the price here, and its mean leaves the least noise.
      const double mean = rough_mean(builder_.program(), builder_.index_of(price));
      objective.value += detach(price - builder_.parameter(mean)) * log_likelihood;
      likelihoods_[objective.trade] = builder_.index_of(log_likelihood);
    }
  }

  bool takes_adjoint(const std::vector<Derivative>& derivatives) const {
    const Simulation& simulation = job_.simulation;
    if (simulation.greek_method != GreekMethod::automatic) return simulation.greek_method == GreekMethod::adjoint;
    const Sampling& sampling = simulation.variance.sampling;
    const bool has_few_samples = !sampling.is_sobol() && simulation.paths / sampling.unit() < kFewestAdjointSamples;
    if (has_few_samples && inputs_.size() <= kMostTangentsForFewPaths) return false;
    return is_adjoint_cheaper(builder_.program(), derivation_.inputs, derivatives);
  }

  void differentiate() {
    for (std::optional<DataSlopes>& slopes : slopes_)
      derivation_.inputs.push_back(std::move(slopes).value_or(DataSlopes{}));
    std::vector<Greek*> greeks;
    std::vector<Derivative> derivatives;
    for (Greek& greek : greeks_) {
      if (greek.difference) continue;
      greeks.push_back(&greek);
      derivatives.push_back({builder_.index_of(objectives_[greek.objective].value), greek.input});
    }
    const bool is_adjoint = takes_adjoint(derivatives);
    for (Greek* greek : greeks) greek->planned.method += (is_adjoint ? "adjoint" : "tangent") + extras_of(*greek);
    if (is_adjoint) return defer_to_adjoint(greeks);
    const std::vector<Value> tangents = add_tangents(builder_, derivation_.inputs, derivatives);
    for (std::size_t i = 0; i < greeks.size(); ++i) set_output(*greeks[i], tangents[i]);
  }

  std::string extras_of(const Greek& greek) const {
    std::string extras = jumps_[greek.trade].windows ? "+boundary" : "";
    const auto likelihood = likelihoods_.find(greek.trade);
    if (likelihood == likelihoods_.end()) return extras;
    const bool moves = moved_by(builder_.program(), std::array{&derivation_.inputs[greek.input]})[likelihood->second];
    return extras + (moves ? "+likelihood_ratio" : "");
  }

  // The sweep comes last, once importance sampling and the sampler have changed the program.
  void defer_to_adjoint(const std::vector<Greek*>& greeks) {
    std::map<std::size_t, int> outputs;  // by objective
    for (Greek* greek : greeks) {
      const auto [output, is_new] = outputs.try_emplace(greek->objective);
      if (is_new) {
        output->second = add_output(objectives_[greek->objective].value, greek->trade);
        derivation_.objectives.push_back(output->second);
        plan_.trades[greek->trade].objectives.push_back(output->second);
      }
      set_output(*greek, 0);
      greek->planned.is_projected = true;
      derivation_.outputs.push_back({greek->planned.output, {{output->second, greek->input}}});
    }
  }

  int add_output(Value value, std::size_t trade) {
    plan_.magnitudes.push_back(magnitude_of(job_, job_.trades[trade]));
    return builder_.output(value);
  }

  void set_output(Greek& greek, Value value) { greek.planned.output = add_output(value, greek.trade); }

  void add_totals() {
    std::map<int, DerivedTerm> sources;  // of the projected outputs
    for (const DerivedOutput& derived : derivation_.outputs) sources[derived.output] = derived.terms[0];
    std::map<std::string, std::size_t> seats;
    const std::size_t first = derivation_.outputs.size();
    for (const auto& [trade, planned, difference, objective, input] : greeks_) {
      const auto [seat, is_new] = seats.try_emplace(planned.name, seats.size());
      if (is_new) {
        plan_.portfolio_greeks.push_back({planned.name, planned.label, planned.method, builder_.output(0)});
        plan_.magnitudes.push_back(0);
        derivation_.outputs.push_back({plan_.portfolio_greeks.back().output});
      }
      DerivedTerm term = planned.is_projected ? sources.at(planned.output) : DerivedTerm{planned.output};
      const double quantity = job_.trades[trade].quantity;
      term.weight = quantity * planned.scale;
      derivation_.outputs[first + seat->second].terms.push_back(term);
      PlannedGreek& total = plan_.portfolio_greeks[seat->second];
      plan_.magnitudes[total.output] += std::abs(term.weight) * plan_.magnitudes[planned.output];
      total.one_path = std::max(total.one_path, std::abs(quantity) * planned.one_path);
      total.is_projected = total.is_projected || planned.is_projected;
      if (total.method != planned.method) total.method = kMixedMethods;
    }
  }

  const Tracing& tracing_;
  const Job& job_;
  Builder& builder_;
  std::span<const Value> prices_;
  const RetracePrices& retrace_;
  Plan& plan_;
  std::vector<MarketInput> inputs_;  // the spots first
  std::vector<std::optional<DataSlopes>> slopes_;
  BumpedMarkets markets_;
  std::vector<TradeJumps> jumps_;
  std::map<std::size_t, int> likelihoods_;  // nodes, by trade
  std::vector<Objective> objectives_;
  std::vector<Greek> greeks_;
  Derivation derivation_;
};

}  // namespace

void trace_greeks(const Tracing& tracing, std::span<const Value> prices, const RetracePrices& retrace, Plan& plan) {
  GreekPlanner(tracing, prices, retrace, plan).run();
}

void check_greeks(const Job& job, const Plan& plan) {
  market_inputs(job, plan.assets, {plan.times});
  for (const Trade& trade : job.trades) refuse_gamma_of_moving_terms(job, trade, {plan.times});
}

}  // namespace pathfold
