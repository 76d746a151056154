#include "input/calendar_keys.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "input/nearest_name.hpp"
#include "input/text.hpp"

namespace pathfold {
namespace {

Calendar::Weekend read_weekend(Fields& fields) {
  constexpr std::array<std::string_view, 7> kDays{"sunday",   "monday", "tuesday", "wednesday",
                                                  "thursday", "friday", "saturday"};
  Calendar::Weekend weekend;
  for (const std::string& written : fields.texts("weekend")) {
    const std::string name = lower_case(trimmed(written));
    const auto* day =
        std::ranges::find_if(kDays, [&](std::string_view full) { return name == full || name == full.substr(0, 3); });
    if (day == kDays.end()) {
      fields.problem("weekend", fmt::format("unknown day {}; {}", in_quotes(written), suggest_name(name, kDays)));
    } else {
      weekend.set(day - kDays.begin());
    }
  }
  if (!weekend.all()) return weekend;
  fields.problem("weekend", "covers the whole week; expected at least one business day");
  return Calendar::kSaturdayAndSunday;
}

}  // namespace

Calendar read_calendar(Fields& fields, const Calendar& fallback) {
  if (!fields.has("weekend") && !fields.has("holidays")) return fallback;
  const Calendar::Weekend weekend = fields.has("weekend") ? read_weekend(fields) : fallback.weekend();
  return {weekend, fields.has("holidays") ? fields.dates("holidays") : fallback.holidays()};
}

}  // namespace pathfold
