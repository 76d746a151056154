// An option on the average of the spot, or one whose strike is that average.
#include <cmath>
#include <optional>

#include "products/catalogue.hpp"
#include "products/terms.hpp"

namespace pathfold {
namespace {

using Observable = std::function<Value(Scene&)>;

struct Averaging {
  std::vector<double> dates;
  std::vector<double> past;
  double fixings_per_date = 1;

  double count() const {
    return fixings_per_date * static_cast<double>(dates.size()) + static_cast<double>(past.size());
  }
};

Averaging read_averaging(Fields& fields, Window window, Range past_range) {
  Averaging averaging{.dates = read_dates(fields, "fixings", window)};
  // With no time to spread over, all the fixings of a count fall on one date.
  if (is_count(fields, "fixings") && fields.is_good("fixings") && averaging.dates.size() == 1) {
    averaging.fixings_per_date = fields.number("fixings", kPositive);
  }
  if (fields.has("past_fixings")) averaging.past = fields.numbers("past_fixings", past_range);
  const bool is_past_known = !fields.has("past_fixings") || fields.is_good("past_fixings");
  if (averaging.count() == 0 && fields.is_good("fixings") && is_past_known) {
    fields.problem("fixings", "is empty; expected at least one date, or values in `past_fixings`");
  }
  return averaging;
}

// Declares the event that sums `term` over the dates, and returns the mean of those terms and the past ones.
Observable mean_over(Contract& contract, const Averaging& averaging, Observable term) {
  const double divisor = averaging.count() / averaging.fixings_per_date;
  double past_part = 0;
  for (const double value : averaging.past) past_part += value;
  past_part /= averaging.count();

  const Variable sum = contract.variable(0.0);
  if (!averaging.dates.empty()) contract.on(averaging.dates, [=](Scene& scene) { scene[sum] += term(scene); });
  return [=](Scene& scene) { return scene[sum] / scene.parameter(divisor) + scene.parameter(past_part); };
}

Observable arithmetic_average(Contract& contract, const Averaging& averaging) {
  return mean_over(contract, averaging, [](Scene& scene) { return scene.spot(); });
}

Observable geometric_average(Contract& contract, Averaging averaging) {
  for (double& value : averaging.past) value = std::log(value);
  const double dated_share = 1 - static_cast<double>(averaging.past.size()) / averaging.count();
  // Logarithms are summed from today's, because a large sum would round each term coarsely in single precision.
  const Observable mean =
      mean_over(contract, averaging, [](Scene& scene) { return scene.log_spot() - log(scene.spot_today()); });
  return [=](Scene& scene) { return exp(mean(scene) + scene.parameter(dated_share) * log(scene.spot_today())); };
}

}  // namespace

Contract read_asian(Fields& fields, std::span<const AssetName> assets) {
  Contract contract{.assets = read_asset(fields, assets)};
  const double sign = read_option_sign(fields);
  const auto strike = fields.has("strike") ? std::optional(fields.number("strike", kNotNegative)) : std::nullopt;
  const bool is_geometric = fields.choice("average", {"arithmetic", "geometric"}, "arithmetic") == "geometric";
  const Expiry expiry = read_expiry(fields);
  const Averaging averaging =
      read_averaging(fields, read_window(fields, expiry.maturity), is_geometric ? kPositive : kNotNegative);

  const Observable average =
      is_geometric ? geometric_average(contract, averaging) : arithmetic_average(contract, averaging);
  pay_at_expiry(contract, expiry, [=](Scene& scene) {
    return strike ? option_payoff(scene, sign, average(scene), scene.parameter(*strike))
                  : option_payoff(scene, sign, scene.spot(), average(scene));
  });
  return contract;
}

}  // namespace pathfold
