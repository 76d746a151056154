// A note on the worst of several assets: coupons with memory, early redemption, and a loss after a knock-in.
#include <fmt/core.h>

#include <algorithm>

#include "products/catalogue.hpp"
#include "products/monitoring.hpp"

namespace pathfold {
namespace {

// A fixing of 58.1 is at 70% of 83, though the quotient of the doubles may say otherwise. Levels are lowered by this.
constexpr double kRoundingAllowance = 1 - 1e-14;

// One entry for each observation. Levels are fractions of the initial spots, and coupons of the notional.
struct Observations {
  std::vector<double> dates;
  std::vector<double> call_levels;
  std::vector<double> coupon_levels;
  std::vector<double> coupons;
};

// One number for all observations, or a list with one for each.
std::vector<double> read_per_observation(Fields& fields, std::string_view key, std::size_t count) {
  if (!fields.has(key) || !fields.is_list(key)) return std::vector(count, fields.number(key, kNotNegative));
  std::vector<double> values = fields.numbers(key, kNotNegative);
  if (values.size() != count && fields.is_good(key) && fields.is_good("observations")) {
    fields.problem(key, fmt::format("has {} values; expected one number, or a list of {}, one for each observation "
                                    "after the start",
                                    values.size(), count));
  }
  values.resize(count);
  return values;
}

Observations read_observations(Fields& fields, Window window) {
  Observations result{.dates = read_dates_after_start(fields, "observations", window)};
  const std::size_t count = result.dates.size();
  result.call_levels = read_per_observation(fields, "call_level", count);
  result.coupon_levels =
      fields.has("coupon_level") ? read_per_observation(fields, "coupon_level", count) : result.call_levels;
  result.coupons = read_per_observation(fields, "coupon", count);
  const double call_from = fields.has("call_from") ? fields.time("call_from") : window.start;
  for (std::size_t i = 0; i < count; ++i) {
    result.coupon_levels[i] *= kRoundingAllowance;
    result.call_levels[i] *= kRoundingAllowance;
    if (result.dates[i] < call_from - kSameTime) result.call_levels[i] = kUnbounded;
  }
  return result;
}

Monitoring read_knock_in_watch(Fields& fields, Window window, const Contract& contract) {
  if (!fields.has("monitoring") || is_word(fields, "monitoring", "maturity")) return {window, false, {window.end}};
  Monitoring monitoring = read_monitoring(fields, window);
  // Crossings within a step are correlated between assets, so a product of their chances would be biased.
  if (monitoring.is_continuous && contract.assets.size() > 1 && fields.is_good("monitoring")) {
    fields.problem("monitoring",
                   "continuous monitoring needs a single asset; expected a schedule, such as daily closes");
  }
  return monitoring;
}

// A note with a past must not take today's spots for its initial ones.
void need_initial_spots(Fields& fields) {
  if (!fields.has("initial") && !fields.has("start")) {
    fields.missing("start", "the date of the initial spots, or `initial`, as the note began before today");
  }
}

// The spots that levels are fractions of: `initial`, or else those at the start.
Variable declare_initial_spots(Fields& fields, std::span<const AssetName> assets, Window window, Contract& contract) {
  if (fields.has("initial")) return contract.variable(read_per_asset(fields, "initial", kPositive, assets, contract));
  const Variable initial = contract.variable(std::vector(contract.assets.size(), 1.0));
  contract.on({window.start}, [=](Scene& scene) { scene[initial] = scene.spot(); });
  return initial;
}

// Returns what gives, at expiry, the chance that the note has not knocked in.
std::function<Value(Scene&)> declare_knock_in(Fields& fields, Window window, Variable initial, Contract& contract) {
  const double level = fields.number("knock_in", kNotNegative) * kRoundingAllowance;
  const Monitoring monitoring = read_knock_in_watch(fields, window, contract);
  const bool is_hit = read_already_hit(fields, window);
  if (is_hit || (!monitoring.dates.empty() && monitoring.dates.front() < -kSameTime)) need_initial_spots(fields);
  if (is_hit || level == 0) return [is_hit](Scene& scene) { return scene.parameter(is_hit ? 0.0 : 1.0); };

  // Kept as positions, so that a daily watch needs no logarithm. With `initial`, the watch may begin before the window.
  const Variable barriers = contract.variable(std::vector(contract.assets.size(), 0.0));
  const double first = monitoring.dates.empty() ? window.start : std::min(window.start, monitoring.dates.front());
  contract.on({first},
              [=](Scene& scene) { scene[barriers] = scene.position_of(scene.parameter(level) * scene[initial]); });
  return track_survival(contract, monitoring, [=](Scene& scene) { return scene[barriers]; });
}

Value worst_performance(Scene& scene, Variable initial) { return reduce(Op::min, scene.spot() / scene[initial]); }

}  // namespace

Contract read_autocall(Fields& fields, std::span<const AssetName> assets) {
  Contract contract{.assets = read_assets(fields, assets)};
  const double notional = fields.number("notional", kPositive, 1);
  const double strike = fields.number("strike", kPositive, 1);
  const bool has_memory = fields.flag("memory", true);
  const double missed_coupons = fields.number("missed_coupons", kNotNegative, 0);
  if (!has_memory && missed_coupons > 0 && fields.is_good("missed_coupons")) {
    fields.problem("missed_coupons", "a note without memory never pays them; expected 0, or `memory = true`");
  }
  if (missed_coupons > 0 && fields.is_good("missed_coupons")) need_initial_spots(fields);
  const Expiry expiry = read_expiry(fields);
  const Window window = read_window(fields, expiry.maturity);
  const Observations observations = read_observations(fields, window);

  const Variable initial = declare_initial_spots(fields, assets, window, contract);
  const auto untouched = declare_knock_in(fields, window, initial, contract);
  const Variable is_called = contract.variable(0.0);
  const Variable owed = contract.variable(missed_coupons);
  const Variable life = contract.variable(std::max(expiry.maturity, 0.0));

  if (!observations.dates.empty()) {
    std::vector<double> payment_times = fields.has("payment") ? observations.dates  //
                                                              : fields.payment_times(observations.dates);
    if (observations.dates.back() >= expiry.maturity - kSameTime) payment_times.back() = expiry.payment;
    const Payment payment = contract.payment(std::move(payment_times));
    contract.on(observations.dates, [=](Scene& scene) {
      const Value worst = worst_performance(scene, initial);
      const Value is_alive = !scene[is_called];
      const Value calls = is_alive && worst >= scene.per_date(observations.call_levels);
      const Value pays_coupon = is_alive && worst >= scene.per_date(observations.coupon_levels);
      const Value due = scene[owed] + scene.per_date(observations.coupons);
      scene.pay(scene.parameter(notional) * (select(pays_coupon, due, 0) + calls), payment);
      scene[owed] = select(pays_coupon, 0, scene.parameter(has_memory ? 1.0 : 0.0) * due);
      scene[is_called] += calls;
      scene[life] = select(calls, max(scene.time(), 0), scene[life]);
    });
  }

  const Variable ends_knocked_in = contract.variable(0.0);
  pay_at_expiry(contract, expiry, [=](Scene& scene) {
    const Value is_alive = 1 - scene[is_called];
    scene[ends_knocked_in] = is_alive * (1 - untouched(scene));
    const Value loss = max(1 - worst_performance(scene, initial) / scene.parameter(strike), 0);
    return scene.parameter(notional) * (is_alive - scene[ends_knocked_in] * loss);
  });
  contract.report("call_probability", is_called);
  contract.report("knock_in_probability", ends_knocked_in);
  contract.report("expected_life", life);
  return contract;
}

}  // namespace pathfold
