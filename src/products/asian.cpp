// An option on the average of the spot, or one whose strike is that average.
#include <cmath>
#include <optional>

#include "products/catalogue.hpp"
#include "products/terms.hpp"

namespace pathfold {
namespace {

using Average = std::function<Value(Scene&)>;

// Declares the event that sums `term` over the dates, and returns the mean of those terms and the `known` ones.
Average mean_over(Contract& contract, std::vector<double> dates, const std::vector<double>& known, Average term) {
  const auto count = static_cast<double>(dates.size() + known.size());
  double known_part = 0;
  for (const double value : known) known_part += value / count;

  const Variable sum = contract.variable(0.0);
  if (!dates.empty()) contract.on(std::move(dates), [=](Scene& scene) { scene[sum] += term(scene); });
  return [=](Scene& scene) { return scene[sum] / scene.parameter(count) + scene.parameter(known_part); };
}

Average arithmetic_average(Contract& contract, std::vector<double> dates, const std::vector<double>& past) {
  return mean_over(contract, std::move(dates), past, [](Scene& scene) { return scene.spot(); });
}

Average geometric_average(Contract& contract, std::vector<double> dates, std::vector<double> past) {
  for (double& value : past) value = std::log(value);
  const double dated_share = static_cast<double>(dates.size()) / static_cast<double>(dates.size() + past.size());
  // Logarithms are summed from today's, because a large sum would round each term coarsely in single precision.
  const Average mean = mean_over(contract, std::move(dates), past,
                                 [](Scene& scene) { return scene.log_spot() - log(scene.spot_today()); });
  return [=](Scene& scene) { return exp(mean(scene) + scene.parameter(dated_share) * log(scene.spot_today())); };
}

}  // namespace

Contract read_asian(Fields& fields, std::span<const AssetName> assets) {
  Contract contract{.assets = read_asset(fields, assets)};
  const double sign = read_option_sign(fields);
  const auto strike = fields.has("strike") ? std::optional(fields.number("strike", kNotNegative)) : std::nullopt;
  const bool is_geometric = fields.choice("average", {"arithmetic", "geometric"}, "arithmetic") == "geometric";
  const Expiry expiry = read_expiry(fields);
  std::vector<double> dates = read_dates(fields, "fixings", read_window(fields, expiry.maturity));
  std::vector<double> past;
  if (fields.has("past_fixings")) past = fields.numbers("past_fixings", is_geometric ? kPositive : kNotNegative);

  const bool is_past_known = !fields.has("past_fixings") || fields.is_good("past_fixings");
  if (dates.empty() && past.empty() && fields.is_good("fixings") && is_past_known) {
    fields.problem("fixings", "is empty; expected at least one date, or values in `past_fixings`");
  }

  const Average average = is_geometric ? geometric_average(contract, std::move(dates), past)
                                       : arithmetic_average(contract, std::move(dates), past);
  pay_at_expiry(contract, expiry, [=](Scene& scene) {
    return strike ? option_payoff(scene, sign, average(scene), scene.parameter(*strike))
                  : option_payoff(scene, sign, scene.spot(), average(scene));
  });
  return contract;
}

}  // namespace pathfold
