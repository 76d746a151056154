// Typed, checked reading of one table of a job. Models and products read their own keys through it.
#pragma once

#include <functional>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/errors.hpp"
#include "core/portable.hpp"
#include "market/clock.hpp"
#include "market/curve.hpp"

namespace pathfold {

struct KeyState;
struct InputNode;
struct TableState;

// The most times in one schedule or list.
constexpr u64 kMaxScheduleLength = 1'000'000;
// And in all the schedules of a job together, as a short file can ask for many long ones.
constexpr u64 kMaxScheduledTimes = 20'000'000;

// The finite numbers that a key accepts.
struct Range {
  double lowest = -std::numeric_limits<double>::infinity();
  double highest = std::numeric_limits<double>::infinity();
  bool excludes_lowest = false;
  double rounding = 0;  // how far past `highest` or `lowest` another program may have left a value
};
constexpr Range kAnyNumber{};
constexpr Range kNotNegative{.lowest = 0};
constexpr Range kPositive{.lowest = 0, .excludes_lowest = true};
constexpr Range kCorrelationRange{-1, 1};

// A getter never throws. For a missing or bad value it records a problem and returns a harmless stand-in, so that one
// pass finds every problem. A key that no getter (or `has`) has asked for is unknown. Fields is a handle into a
// Document (input/document.hpp), and copies share their state.
class Fields {
 public:
  explicit Fields(TableState& table) : table_(&table) {}

  bool has(std::string_view key);
  // False if the key is missing or has a recorded problem. Check it before comparing two keys.
  bool is_good(std::string_view key) const;
  // False if any key of this table, or of one inside it, has a problem.
  bool is_good() const;
  bool is_text(std::string_view key);
  bool is_list(std::string_view key);
  bool is_table(std::string_view key);
  // In the order of the file, for tables whose keys are the user's own names.
  std::vector<std::string> keys() const;

  double number(std::string_view key, Range range);
  double number(std::string_view key, Range range, double fallback);
  // 1e8 is whole too. `highest` is at most 2^53.
  u64 whole(std::string_view key, u64 lowest, u64 highest);
  u64 whole(std::string_view key, u64 lowest, u64 highest, u64 fallback);
  // The stand-in for a bad list or matrix is empty. A matrix's rows have one length.
  std::vector<double> numbers(std::string_view key, Range range);
  // One for each of the `count` entries of the table's `times`, which is read first.
  std::vector<double> numbers_per_time(std::string_view key, Range range, std::size_t count);
  std::vector<std::vector<double>> matrix(std::string_view key, Range range);
  bool flag(std::string_view key, bool fallback);
  std::string text(std::string_view key);
  std::vector<std::string> texts(std::string_view key);
  // One of `choices`; the stand-in is the first.
  std::string choice(std::string_view key, const std::vector<std::string_view>& choices);
  std::string choice(std::string_view key, const std::vector<std::string_view>& choices, std::string_view fallback);
  // The index of the chosen one.
  std::size_t choice_index(std::string_view key, const std::vector<std::string_view>& choices);
  // The stand-in is an empty table that records no problems.
  Fields table(std::string_view key);
  // A list of tables, named key[1], key[2] and so on.
  std::vector<Fields> tables(std::string_view key);
  // For a key with a form of its own. Null if it is absent.
  const InputNode* node(std::string_view key);

  // Dates as such, for calendars: they need no valuation date, and come in any order.
  std::optional<Date> date(std::string_view key);
  std::vector<Date> dates(std::string_view key);

  // Years or a date. Times before today are negative.
  double time(std::string_view key);
  // A list of them, increasing.
  std::vector<double> times(std::string_view key);
  // Times in either order, oldest or newest first.
  std::vector<double> times_either_way(std::string_view key);
  // A count, a list of times, or a rule such as monthly between two dates; increasing, and none after `maturity`.
  // A count, and a rule without `from`, give times after `start`.
  std::vector<double> schedule(std::string_view key, double maturity, double start = 0);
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
  // Does nothing if a getter has already refused the key.
  void problem(std::string_view key, std::string message);
  void problem(Problem problem);
  // Records that an absent key is needed. If an unknown key turns out to be a misspelling of it, the two are one
  // problem.
  void missing(std::string_view key, std::string_view expected) { needed(key, expected); }
  // Makes is_good() false, for a table whose checks would rest on a stand-in from another table.
  void distrust() { mark(""); }
  // Records each unknown key, with the nearest known one. The owner of the table calls it last.
  void refuse_unknown_keys();
  // Instead, for a table that could not be read to its end: records only those that look like a missing key.
  void refuse_misspelt_keys();

 private:
  KeyState& ask(std::string_view key);
  // Null, with a problem, if the key is absent.
  const InputNode* needed(std::string_view key, std::string_view expected);
  // Records that `found`, the key's value or a part of it, is not what was expected.
  void refuse(std::string_view key, const InputNode& found, std::string_view expected);
  void record(std::string_view key, const InputNode* at, std::string message);
  void mark(std::string_view key);
  // The key's value is a stand-in because of a problem that is recorded elsewhere.
  void discard(std::string_view key);
  Place place(std::string_view key, const InputNode* at) const;
  Fields open(std::string_view key, const InputNode& node, std::string name);
  void refuse_keys(bool misspelt_only);

  // Reads the items of `list`, which is null if missing. False if it is no list or `read` refuses an item.
  bool each_item(std::string_view key, const InputNode* list, std::string_view expected,
                 const std::function<bool(const InputNode&)>& read);
  std::optional<double> number_in(std::string_view key, const InputNode& node, Range range);
  std::vector<double> numbers_in(std::string_view key, const InputNode* list, Range range);
  std::optional<Date> date_in(std::string_view key, const InputNode& node, std::string_view expected);
  std::optional<double> time_in(std::string_view key, const InputNode& node);
  std::vector<double> ordered_times(std::string_view key, bool may_fall);
  bool needs_dates(std::string_view key, const InputNode& at, std::string_view what);
  bool trusts_maturity() const;
  std::vector<double> counted_schedule(std::string_view key, double maturity, double start);
  std::vector<double> ruled_schedule(std::string_view key, double maturity, double start);

  TableState* table_;
};

}  // namespace pathfold
