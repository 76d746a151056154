// Typed, checked reading of one table of a job. Models and products read their own keys through it.
#pragma once

#include <initializer_list>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/errors.hpp"
#include "market/clock.hpp"
#include "market/curve.hpp"

namespace pathfold {

// The finite numbers that a key accepts.
struct Range {
  double lowest = -std::numeric_limits<double>::infinity();
  double highest = std::numeric_limits<double>::infinity();
  bool excludes_lowest = false;
};
constexpr Range kAnyNumber{};
constexpr Range kNotNegative{.lowest = 0};
constexpr Range kPositive{.lowest = 0, .excludes_lowest = true};
constexpr Range kCorrelationRange{-1, 1};

// A getter never throws. For a missing or bad value it records a problem and returns a harmless stand-in, so that one
// pass finds every problem. A key that no getter (or `has`) has asked for is unknown.
class Fields {
 public:
  bool has(std::string_view key);
  // False if the key is missing or has a recorded problem. Check it before comparing two keys.
  bool is_good(std::string_view key) const;
  bool is_text(std::string_view key);
  bool is_list(std::string_view key);
  bool is_table(std::string_view key);
  // In the order of the file, for tables whose keys are the user's own names.
  std::vector<std::string> keys() const;

  double number(std::string_view key, Range range);
  double number(std::string_view key, Range range, double fallback);
  std::vector<double> numbers(std::string_view key, Range range);
  std::vector<std::vector<double>> matrix(std::string_view key, Range range);
  bool flag(std::string_view key, bool fallback);
  std::string text(std::string_view key);
  std::vector<std::string> texts(std::string_view key);
  // One of `choices`; the stand-in is the first.
  std::string choice(std::string_view key, const std::vector<std::string_view>& choices);
  std::string choice(std::string_view key, const std::vector<std::string_view>& choices, std::string_view fallback);
  Fields table(std::string_view key);

  // Years or a date. Times before today are negative.
  double time(std::string_view key);
  // A list of them, increasing.
  std::vector<double> times(std::string_view key);
  // A count, a list of times, or a rule such as monthly between two dates; increasing, and none after `maturity`.
  std::vector<double> schedule(std::string_view key, double maturity);
  // When the flows fixed at `fixings` are paid: on those times, or later by the table's `payment_lag`.
  std::vector<double> payment_times(std::span<const double> fixings);
  // A number or {times, values}: zero rates, or implied volatilities, which give the curve of variance.
  Curve rate_curve(std::string_view key);
  Curve variance_curve(std::string_view key);

  // The text of the file that the key names, relative to the job file.
  std::optional<std::string> file_text(std::string_view key);
  const Clock& clock() const;

  // Where the key's value starts, or the table if the key is absent.
  Place place(std::string_view key) const;
  void problem(std::string_view key, std::string message);
  void problem(Problem problem);
  // Records each unknown key, with the nearest known one. The owner of the table calls it last.
  void refuse_unknown_keys();
};

}  // namespace pathfold
