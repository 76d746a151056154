// An option on the highest or lowest spot, or one whose strike is that extreme.
#include <algorithm>
#include <optional>

#include "products/catalogue.hpp"
#include "products/monitoring.hpp"

namespace pathfold {
namespace {

// The spot at the start counts, as well as those on the schedule.
Monitoring read_whole_watch(Fields& fields, Window window) {
  if (window.end < -kSameTime && !fields.has("start")) {
    fields.missing("start", "the date of the trade's first fixing, or `running_extreme`, as it matured before today");
  }
  if (read_is_continuous(fields)) return {window, true, {}};
  Monitoring monitoring{window, false, read_dates_after_start(fields, "monitoring", window)};
  monitoring.dates.insert(monitoring.dates.begin(), window.start);
  return monitoring;
}

// What is left to watch once a running extreme stands for everything before today.
Monitoring read_remaining_watch(Fields& fields, Window window) {
  if (window.start > kSameTime) {
    fields.problem("running_extreme", "the trade starts after today; expected no running extreme, or an earlier start");
  }
  const bool is_continuous = read_is_continuous(fields);
  if (is_continuous && window.end >= -kSameTime) return {{std::min(0.0, window.end), window.end}, true, {}};
  Monitoring monitoring{window, false, {}};
  if (!is_continuous) monitoring.dates = read_dates(fields, "monitoring", window);
  std::erase_if(monitoring.dates, [](double date) { return date < -kSameTime; });
  return monitoring;
}

}  // namespace

Contract read_lookback(Fields& fields, std::span<const AssetName> assets) {
  Contract contract{.assets = read_asset(fields, assets)};
  const double sign = read_option_sign(fields);
  const auto strike = fields.has("strike") ? std::optional(fields.number("strike", kNotNegative)) : std::nullopt;
  const Expiry expiry = read_expiry(fields);
  const Window window = read_window(fields, expiry.maturity);
  const Monitoring monitoring =
      fields.has("running_extreme") ? read_remaining_watch(fields, window) : read_whole_watch(fields, window);

  // The holder gets the better extreme: the highest for a fixed-strike call or a floating-strike put.
  const bool seeks_highest = strike.has_value() == (sign > 0);
  const Op further = seeks_highest ? Op::max : Op::min;
  const double nothing_seen = seeks_highest ? -kUnbounded : kUnbounded;
  const double running_extreme = fields.number("running_extreme", kNotNegative, nothing_seen);

  const Variable extreme = contract.variable(nothing_seen);  // a position
  const auto on_date = [=](Scene& scene) { scene[extreme] = apply(further, scene[extreme], scene.position()); };
  const auto on_step = [=](Scene& scene) {
    const Value reached = seeks_highest ? scene.highest_position() : scene.lowest_position();
    scene[extreme] = apply(further, scene[extreme], reached);
    // A jump or a dividend may follow the bridge.
    if (!scene.bridge().to.is(scene.position())) on_date(scene);
  };
  watch(contract, monitoring, on_date, on_step);

  const bool watches = monitoring.is_continuous || !monitoring.dates.empty();
  pay_at_expiry(contract, expiry, [=](Scene& scene) {
    Value level = scene.parameter(running_extreme);
    if (watches) level = apply(further, level, scene.spot_of(scene[extreme]));
    return strike ? option_payoff(scene, sign, level, scene.parameter(*strike))
                  : option_payoff(scene, sign, scene.spot(), level);
  });
  return contract;
}

}  // namespace pathfold
