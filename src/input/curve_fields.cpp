// The getters for term structures.
#include <fmt/core.h>

#include "input/fields.hpp"

namespace pathfold {
namespace {

// Wide enough for any market, yet they catch 5 written for 5% and 20 for 20%.
constexpr Range kRateRange{-3, 3};
constexpr Range kVolatilityRange{0, 10};

struct Pillars {
  std::vector<double> times{1.0};
  std::vector<double> values{0.1};
};

Pillars read_pillars(Fields& fields, std::string_view key, Range range) {
  if (fields.is_list(key)) fields.problem(key, "expected a number or {times = [..], values = [..]}, found a list");
  if (fields.is_list(key)) return {};
  if (!fields.is_table(key)) return {.values = {fields.number(key, range)}};

  Fields table = fields.table(key);
  Pillars pillars{.times = table.times("times")};
  pillars.values = table.numbers_per_time("values", range, pillars.times.size());
  table.refuse_unknown_keys();
  if (!table.is_good("times") || !table.is_good("values")) return {};
  // An average over no time at all constrains nothing.
  if (pillars.times.size() > 1 && pillars.times.front() == 0) {
    pillars.times.erase(pillars.times.begin());
    pillars.values.erase(pillars.values.begin());
  }
  if (pillars.times.empty() || pillars.times.front() <= 0) {
    const std::string found = pillars.times.empty() ? "none" : fields.clock().describe(pillars.times.front());
    table.problem("times", "expected times after today, found " + found);
    return {};
  }
  return pillars;
}

}  // namespace

Curve Fields::rate_curve(std::string_view key) {
  const Pillars pillars = read_pillars(*this, key, kRateRange);
  return {pillars.times, pillars.values};
}

Curve Fields::variance_curve(std::string_view key) {
  const auto [times, volatilities] = read_pillars(*this, key, kVolatilityRange);
  for (std::size_t i = 1; i < times.size(); ++i) {
    const double before = volatilities[i - 1] * volatilities[i - 1] * times[i - 1];
    const double after = volatilities[i] * volatilities[i] * times[i];
    if (after >= before * (1 - 1e-12)) continue;
    problem(key, fmt::format("calendar arbitrage: the total variance, vol^2 * time, falls from {:.6g} at {} to {:.6g} "
                             "at {}; expected it never to fall",
                             before, clock().describe(times[i - 1]), after, clock().describe(times[i])));
  }
  return variance_of_volatilities(times, volatilities);
}

}  // namespace pathfold
