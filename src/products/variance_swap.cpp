// Pays the realised variance of the log returns, less the square of a strike volatility.
#include "products/catalogue.hpp"
#include "products/terms.hpp"

namespace pathfold {
namespace {

// The amount paid per unit of variance.
double read_variance_notional(Fields& fields, double strike) {
  if (!fields.has("vega_notional")) return fields.number("notional", kPositive, 1);
  const double per_point = fields.number("vega_notional", kPositive);
  if (fields.has("notional")) {
    fields.problem("vega_notional", "cannot be given with `notional`; expected only one of the two");
  } else if (fields.is_good("strike") && strike == 0) {
    fields.problem("vega_notional", "has no meaning at a strike of 0; expected `notional`, or a positive strike");
  }
  constexpr double kVolatilityPoint = 0.01;
  return per_point / (2 * strike * kVolatilityPoint);
}

}  // namespace

Contract read_variance_swap(Fields& fields, std::span<const AssetName> assets) {
  Contract contract{.assets = read_asset(fields, assets)};
  const double strike = fields.number("strike", kNotNegative);
  const double notional = read_variance_notional(fields, strike);
  const bool is_capped = fields.has("cap");
  const double cap = fields.number("cap", kPositive, 0);
  const Expiry expiry = read_expiry(fields);
  const Window window = read_window(fields, expiry.maturity);
  std::vector<double> dates = read_dates_after_start(fields, "fixings", window);
  const auto returns = static_cast<double>(dates.size());
  const double returns_per_year =
      fields.number("annualization", kPositive, dates.empty() ? 1 : returns / (dates.back() - window.start));
  const double weight = dates.empty() ? 0 : returns_per_year / returns;

  const Variable previous = contract.variable(0.0);
  const Variable squares = contract.variable(0.0);
  contract.on({window.start}, [=](Scene& scene) { scene[previous] = scene.log_spot(); });
  if (!dates.empty()) {
    contract.on(std::move(dates), [=](Scene& scene) {
      Value log_return = scene.log_spot() - scene[previous];
      // A fall to zero is an infinite variance, which a cap can pay as long as no NaN follows it.
      if (is_capped) log_return = select(equal(scene.log_spot(), scene[previous]), 0, log_return);
      scene[squares] += log_return * log_return;
      scene[previous] = scene.log_spot();
    });
  }
  pay_at_expiry(contract, expiry, [=](Scene& scene) {
    Value realised = scene.parameter(weight) * scene[squares];
    if (is_capped) realised = min(realised, scene.parameter(cap * cap));
    return scene.parameter(notional) * (realised - scene.parameter(strike * strike));
  });
  return contract;
}

}  // namespace pathfold
