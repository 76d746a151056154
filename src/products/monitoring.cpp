#include "products/monitoring.hpp"

#include <fmt/core.h>

#include <array>
#include <cmath>
#include <utility>

#include "input/nearest_name.hpp"
#include "input/text.hpp"
#include "products/crossing.hpp"

namespace pathfold {
namespace {

Value is_touching(const Barriers& barriers, Value position) {
  if (!barriers.upper) return position <= *barriers.lower;
  if (!barriers.lower) return position >= *barriers.upper;
  return position <= *barriers.lower || position >= *barriers.upper;
}

// The mean variance on the way from each end to the level. Without the skew, the bias of a crossing chance would be of
// first order in the step.
Value variance_towards(const Bridge& bridge, Value level) {
  if (bridge.skew.is(0)) return bridge.variance;
  return bridge.variance + bridge.skew * (0.5 * level - 0.25 * (bridge.from + bridge.to));
}

Value chance_of_no_touch(const Barriers& barriers, const Bridge& bridge) {
  const auto& [lower, upper] = barriers;
  if (!upper) return chance_of_missing(bridge.from - *lower, bridge.to - *lower, variance_towards(bridge, *lower));
  if (!lower) return chance_of_missing(*upper - bridge.from, *upper - bridge.to, variance_towards(bridge, *upper));
  // The nearer barrier decides nearly all of the chance.
  const Value nearer = select(seam(bridge.from + bridge.to < *lower + *upper), *lower, *upper);
  return chance_of_staying_between(bridge.from - *lower, bridge.to - *lower, variance_towards(bridge, nearer),
                                   *upper - *lower);
}

}  // namespace

bool read_is_continuous(Fields& fields) {
  constexpr std::array<std::string_view, 1> kWords{"continuous"};
  constexpr std::string_view kExpected = R"("continuous" or a schedule)";
  if (is_word(fields, "monitoring", kWords.front())) return true;
  if (!fields.has("monitoring")) {
    fields.missing("monitoring", kExpected);
    return true;
  }
  // Other words, such as "daily", are schedules.
  if (!fields.is_text("monitoring") || !nearest_name(fields.text("monitoring"), kWords)) return false;
  fields.problem("monitoring", fmt::format("expected {}, found {}", kExpected, in_quotes(fields.text("monitoring"))));
  return true;
}

Monitoring read_monitoring(Fields& fields, Window window) {
  if (read_is_continuous(fields)) return {window, true, {}};
  Monitoring monitoring{window, false, read_dates(fields, "monitoring", window)};
  if (monitoring.dates.empty() && fields.is_good("monitoring")) {
    fields.problem("monitoring", "is empty; expected at least one date");
  }
  return monitoring;
}

bool read_already_hit(Fields& fields, Window window) {
  const bool is_hit = fields.flag("already_hit", false);
  if (is_hit && window.start > kSameTime) {
    fields.problem("already_hit", "monitoring starts after today; expected false, or an earlier start");
  }
  return is_hit;
}

void watch(Contract& contract, const Monitoring& monitoring, std::function<void(Scene&)> on_date,
           std::function<void(Scene&)> on_step) {
  if (!monitoring.is_continuous) {
    if (!monitoring.dates.empty()) contract.on(monitoring.dates, std::move(on_date));
  } else if (monitoring.window.is_one_moment()) {
    contract.on({monitoring.window.end}, std::move(on_date));
  } else {
    contract.throughout(monitoring.window.start, monitoring.window.end, std::move(on_step));
  }
}

Value survive_step(Scene& scene, const Barriers& levels, Value survival) {
  const Bridge bridge = scene.bridge();
  // The chance means nothing if either end is beyond a barrier, and a jump may follow the bridge.
  // It falls to 0 as an end nears a barrier, so there the price does not jump.
  Value touches = is_touching(levels, bridge.from) || is_touching(levels, bridge.to);
  if (!bridge.variance.is(0)) touches = seam(touches);
  if (!bridge.to.is(scene.position())) touches = touches || is_touching(levels, scene.position());
  return select(touches, 0, survival * scene.outcome_of(chance_of_no_touch(levels, bridge), levels.lower ? -1 : 1));
}

// On dates it keeps the least distance, and compares only once. That spares Greeks a boundary on every date.
std::function<Value(Scene&)> track_survival(Contract& contract, const Monitoring& monitoring,
                                            std::function<Value(Scene&)> lower) {
  const Variable survival = contract.variable(1.0);
  const Variable clearance = contract.variable(std::vector(contract.assets.size(), HUGE_VAL));
  const auto on_date = [=](Scene& scene) { scene[clearance] = min(scene[clearance], scene.position() - lower(scene)); };
  const auto on_step = [=](Scene& scene) {
    scene[survival] = survive_step(scene, {.lower = lower(scene)}, scene[survival]);
  };
  watch(contract, monitoring, on_date, on_step);
  return [=](Scene& scene) { return select(reduce(Op::max, scene[clearance] <= 0), 0, scene[survival]); };
}

}  // namespace pathfold
