#include "scenarios/shocked_model.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "models/black_scholes.hpp"
#include "models/local_vol.hpp"

namespace pathfold {
namespace {

using SharedModel = std::shared_ptr<const Model>;

// `unit` is what one unit of an absolute shift adds.
double shocked_vol(double vol, const AssetShock& shock, double unit = 1) {
  return std::max(vol * (1 + shock.vol_relative) + unit * shock.vol, 0.0);
}

// A pillar stops falling where the period before it has no variance left.
SharedModel with_shocked_pillars(SharedModel model, const Curve::Pillars& pillars, const AssetShock& shock) {
  const auto& [times, vols] = pillars;
  if (times.size() == 1) return model->with_vol_shift(shocked_vol(vols[0], shock) - vols[0]);
  double variance = 0;
  for (std::size_t i = 0; i < times.size(); ++i) {
    const double vol = std::max(shocked_vol(vols[i], shock), std::sqrt(variance / times[i]));
    variance = vol * vol * times[i];
    model = model->with_input_shift(i, vol - vols[i]);
  }
  return model;
}

SharedModel with_shocked_parameters(const Asset& asset, const AssetShock& shock) {
  const std::vector<ModelInput> inputs = asset.model->inputs();
  const bool is_custom = asset.model->family().starts_with("custom");
  SharedModel model = asset.model;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const std::string& name = inputs[i].name;
    const double value = inputs[i].value;
    if (is_custom) {
      if (name == "vol" || name == "sigma") model = model->with_input_shift(i, shocked_vol(value, shock) - value);
    } else if (name == "v0" || name == "theta") {
      model = model->with_input_shift(i, std::pow(shocked_vol(std::sqrt(value), shock), 2) - value);
    } else if (name == "alpha") {
      // A shift is of the lognormal volatility at the old spot. The scheme divides by alpha.
      const double unit =
          std::pow(asset.underlying.spot, 1 - std::ranges::find(inputs, "beta", &ModelInput::name)->value);
      model = model->with_input_shift(i, std::max(shocked_vol(value, shock, unit), 1e-12 * value) - value);
    }
  }
  if (model != asset.model) return model;
  throw InputError({}, fmt::format("moves the volatility of {0}, whose custom model has no parameter `vol` or `sigma`; "
                                   "expected one, or a shift of 0 for {0}",
                                   asset.underlying.name));
}

SharedModel with_shocked_surface(SurfaceQuotes quotes, double strike_factor, const Underlying& after, const Curve& rate,
                                 const AssetShock& shock) {
  for (double& strike : quotes.strikes) strike *= strike_factor;
  for (std::vector<double>& row : quotes.vols) {
    for (double& vol : row) vol = shocked_vol(vol, shock);
  }
  VolSurface surface(quotes, after, rate);
  if (surface.faults().empty()) return make_local_vol(std::move(surface));
  const QuoteFault& fault = surface.faults().front();
  const bool could_follow_spot = strike_factor == 1 && (shock.spot != 0 || shock.spot_absolute != 0);
  throw InputError(
      {}, fmt::format("gives the surface of {} {} at time {:.6g} and strike {:.6g}; expected a smaller shift{}",
                      after.name, fault.kind, quotes.times[fault.time], quotes.strikes[fault.strike],
                      could_follow_spot ? R"(, or smile = "sticky_moneyness")" : ""));
}

}  // namespace

SharedModel shocked_model(const Asset& asset, const Underlying& after, const Curve& rate, const AssetShock& shock,
                          bool is_smile_sticky_in_moneyness) {
  // Its fit depends on the forwards, so any shock calls for a new one.
  if (const SurfaceQuotes* quotes = surface_quotes_of(*asset.model)) {
    const double strike_factor = is_smile_sticky_in_moneyness ? after.spot / asset.underlying.spot : 1;
    return with_shocked_surface(*quotes, strike_factor, after, rate, shock);
  }
  if (shock.vol == 0 && shock.vol_relative == 0) return asset.model;
  if (const auto* lognormal = dynamic_cast<const BlackScholes*>(asset.model.get()))
    return with_shocked_pillars(asset.model, lognormal->variance().pillars(), shock);
  return with_shocked_parameters(asset, shock);
}

}  // namespace pathfold
