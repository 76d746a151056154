#include "engine/traced_trade.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "engine/flow_outputs.hpp"

namespace pathfold {
namespace {

constexpr std::size_t kMostDatesNamed = 8;

class TradeTracer {
 public:
  TradeTracer(const Tracing& tracing, const Contract& contract)
      : tracing_(tracing), builder_(tracing.builder), contract_(contract) {
    for (const std::vector<double>& initial : contract.initial_values) {
      // These two fold away where a product starts a sum or a product.
      const bool is_neutral = initial.size() == 1 && (initial[0] == 0 || initial[0] == 1);
      variables_.push_back(is_neutral ? Value(initial[0]) : builder_.parameter(initial));
    }
    variables_.emplace_back(0);  // the present value of the flows so far
  }

  const std::vector<Value>& run_known(const Agenda& agenda) {
    for (const Occasions& occasions : agenda.known) run(occasions, Phase::today);
    return variables_;
  }

  Value price() {
    const Agenda agenda = make_agenda(tracing_.job, contract_, tracing_.grid);
    run_known(agenda);
    const auto in_loop = std::span(agenda.simulated).first(count_in_loop(agenda.simulated));
    run_in_loop(in_loop);
    for (const Occasions& occasions : std::span(agenda.simulated).subspan(in_loop.size())) run(occasions, Phase::end);

    const auto may_break_down = [&](int asset) { return tracing_.job.assets[asset].model->may_break_down(); };
    if (std::ranges::any_of(contract_.assets, may_break_down)) {
      variables_.back() += reduce(Op::add, 0 * tracing_.market.position(Phase::end, contract_.assets));
    }
    return variables_.back();
  }

  TracedTrade trace() {
    TracedTrade traced{.price = price()};
    traced.outputs.price = builder_.output(traced.price);
    for (const auto& [name, variable] : contract_.reports) {
      traced.outputs.reports.emplace_back(name, builder_.output(variables_.at(variable.index)));
    }
    traced.outputs.flows = flows_.add_outputs(builder_);
    for (PlannedFlow& flow : traced.outputs.flows) {
      flow.discount_factor = std::exp(-tracing_.job.rate.integral(std::max(flow.payment_time, 0.0)));
    }
    return traced;
  }

  const Gaps& gaps() const { return gaps_; }

 private:
  // The last events, if they run on the last step alone, need no place in the loop. Flows of one date are summed
  // within a phase, so then they all stay.
  std::size_t count_in_loop(const std::vector<Occasions>& simulated) const {
    std::size_t count = simulated.size();
    if (tracing_.job.simulation.cash_flows) return count;
    const std::vector last_step{tracing_.grid.steps() - 1};
    while (count > 0 && simulated[count - 1].steps == last_step && !simulated[count - 1].has_bridge) --count;
    return count;
  }

  void run(const Occasions& occasions, Phase phase) {
    const std::vector<Value> before = variables_;
    EventScene scene(tracing_, contract_, occasions, phase, variables_, gaps_);
    occasions.event->body(scene);
    for (std::size_t i = 0; i < before.size(); ++i) variables_[i] = builder_.stretch(variables_[i], before[i].width());
    for (const TracedFlow& flow : scene.flows()) {
      variables_.back() += flow.present_value;
      if (tracing_.job.simulation.cash_flows) flows_.add(builder_, occasions, flow);
    }
  }

  void run_in_loop(std::span<const Occasions> simulated) {
    if (simulated.empty()) return;
    std::vector<Builder::State> states;
    for (Value& variable : variables_) variable = builder_.current(states.emplace_back(builder_.carry(variable)));
    for (std::size_t next = 0; next < simulated.size();) {
      const std::vector<int>& steps = simulated[next].steps;
      const std::vector<Value> before = variables_;
      while (next < simulated.size() && simulated[next].steps == steps) run(simulated[next++], Phase::step);
      const Value is_due =
          builder_.on_steps(std::span(std::ranges::lower_bound(steps, tracing_.first_observed_step), steps.end()));
      for (std::size_t i = 0; i < before.size(); ++i) variables_[i] = guard(is_due, variables_[i], before[i]);
    }
    for (std::size_t i = 0; i < states.size(); ++i) {
      builder_.advance(states[i], variables_[i]);
      variables_[i] = builder_.last(states[i]);
    }
  }

  const Tracing& tracing_;
  Builder& builder_;
  const Contract& contract_;
  std::vector<Value> variables_;
  FlowOutputs flows_;
  Gaps gaps_;
};

void report_gaps(const Gaps& gaps, const Job& job, const Trade& trade, std::vector<Problem>& problems) {
  for (const auto& [asset, times] : gaps.fixings) {
    std::string dates;
    std::size_t named = 0;
    for (auto time = times.begin(); time != times.end() && named < kMostDatesNamed; ++time, ++named) {
      dates += (named > 0 ? ", " : "") + job.clock.describe(*time);
    }
    if (named < times.size()) dates += fmt::format(" and {} later dates", times.size() - named);
    const std::string& name = job.assets[asset].underlying.name;
    problems.push_back({trade.place, fmt::format("the fixing of {} is missing for {}; expected in asset.{}.history",
                                                 name, dates, name)});
  }
  for (const auto& [name, time] : gaps.model_states) {
    problems.push_back({trade.place, fmt::format("the model's `{}` is read at {}, but only spots have a history", name,
                                                 job.clock.describe(time))});
  }
}

}  // namespace

TracedTrade trace_trade(const Tracing& tracing, const Trade& trade, std::vector<Problem>& problems) {
  if (!is_live(trade.contract)) return {.price = 0, .outputs = {.price = tracing.builder.output(0)}};
  TradeTracer tracer(tracing, trade.contract);
  TracedTrade traced = tracer.trace();
  report_gaps(tracer.gaps(), tracing.job, trade, problems);
  return traced;
}

Value trace_price(const Tracing& tracing, const Contract& contract) { return TradeTracer(tracing, contract).price(); }

std::vector<Value> trace_until_today(const Tracing& tracing, const Contract& contract) {
  return TradeTracer(tracing, contract).run_known(make_agenda(tracing.job, contract, tracing.grid));
}

}  // namespace pathfold
