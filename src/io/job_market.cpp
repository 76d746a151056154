// The dates and correlations of the [market] table.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <utility>

#include "input/calendar_keys.hpp"
#include "input/nearest_name.hpp"
#include "input/text.hpp"
#include "io/job_tables.hpp"

namespace pathfold {
namespace {

DayCount read_day_count(Fields& market) {
  constexpr std::array<std::pair<std::string_view, DayCount>, 8> kNames{{{"act/365f", DayCount::act_365f},
                                                                         {"act/365", DayCount::act_365f},
                                                                         {"act/360", DayCount::act_360},
                                                                         {"act/act", DayCount::act_act_isda},
                                                                         {"act/act isda", DayCount::act_act_isda},
                                                                         {"30/360", DayCount::thirty_360},
                                                                         {"30/360 bond basis", DayCount::thirty_360},
                                                                         {"30e/360", DayCount::thirty_e_360}}};
  if (!market.has("day_count")) return DayCount::act_365f;
  std::vector<std::string_view> names;
  for (const auto& [name, day_count] : kNames) names.push_back(name);
  return kNames[market.choice_index("day_count", names)].second;
}

// The job's index of each asset that the matrix lists.
std::vector<int> read_members(Fields& table, std::span<const Asset> assets) {
  std::vector<std::string_view> known;
  for (const Asset& asset : assets) known.push_back(asset.underlying.name);
  std::vector<int> members;
  for (const std::string& name : table.texts("assets")) {
    const auto index = static_cast<int>(std::ranges::find(known, name) - known.begin());
    if (index == std::ssize(known)) {
      table.problem("assets", fmt::format("unknown asset {}; {}", in_quotes(name), suggest_name(name, known)));
    } else if (std::ranges::count(members, index) > 0) {
      table.problem("assets", fmt::format("{} is listed twice; expected each asset once", in_quotes(name)));
    }
    members.push_back(index);
    if (std::ssize(members) > kMaxAssets) break;
  }
  return members;
}

// Programs that estimate correlations leave this much rounding in the diagonal and between the two halves.
constexpr double kEntryRounding = 1e-12;

void check_matrix_shape(Fields& table, const std::vector<std::vector<double>>& rows) {
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (std::abs(rows[i][i] - 1) > kEntryRounding) {
      return table.problem("matrix",
                           fmt::format("row {0}, column {0} is {1}; expected 1 on the diagonal", i + 1, rows[i][i]));
    }
    for (std::size_t j = 0; j < i; ++j) {
      if (std::abs(rows[i][j] - rows[j][i]) <= kEntryRounding) continue;
      return table.problem(
          "matrix",
          fmt::format("row {0}, column {1} is {2}, but row {1}, column {0} is {3}; expected a symmetric matrix", i + 1,
                      j + 1, rows[i][j], rows[j][i]));
    }
  }
}

GivenCorrelation read_matrix(Fields table, std::span<const Asset> assets) {
  std::vector<int> members = read_members(table, assets);
  const std::vector<std::vector<double>> rows = table.matrix("matrix", {-1, 1, false, kEntryRounding});
  table.refuse_unknown_keys();
  if (!table.is_good("matrix")) return {};
  const std::size_t columns = rows.empty() ? 0 : rows.front().size();
  const std::size_t size = table.is_good("assets") ? members.size() : rows.size();
  if (rows.size() != size || columns != size) {
    table.problem("matrix", fmt::format("is {0} by {1}; expected {2} by {2}, a row and a column for each asset",
                                        rows.size(), columns, size));
    return {};
  }
  check_matrix_shape(table, rows);
  if (!table.is_good()) return {};

  const std::size_t count = assets.size();
  std::vector<double> entries(count * count, 0.0);
  for (std::size_t i = 0; i < count; ++i) entries[i * count + i] = 1;
  for (std::size_t i = 0; i < size; ++i) {
    for (std::size_t j = 0; j < size; ++j) {
      if (i != j) entries[members[i] * count + members[j]] = std::clamp((rows[i][j] + rows[j][i]) / 2, -1.0, 1.0);
    }
  }
  return {{count, std::move(entries)}, std::move(members)};
}

GivenCorrelation read_given_correlation(Fields& market, std::span<const Asset> assets) {
  if (!market.has("correlation")) return {{assets.size(), 0.0}, {}};
  if (market.is_table("correlation")) return read_matrix(market.table("correlation"), assets);
  if (market.is_list("correlation")) {
    market.problem("correlation",
                   "expected a number, or {assets = [..], matrix = [[..]]} to say which row is which asset");
    return {};
  }
  std::vector<int> all(assets.size());
  std::iota(all.begin(), all.end(), 0);
  return {{assets.size(), market.number("correlation", kCorrelationRange)}, std::move(all)};
}

// Assuming independence would give a trade on several assets a wrong price with a small error bar.
void require_correlations(Fields& market, std::span<const int> given, std::span<const Asset> assets,
                          std::span<const Trade> trades) {
  std::vector<bool> is_settled(assets.size());
  for (const int member : given) is_settled[member] = true;
  for (const Trade& trade : trades) {
    if (trade.contract.assets.size() < 2) continue;
    const std::string reason = fmt::format("trade {} observes several assets", in_quotes(trade.id));
    if (!market.has("correlation")) {
      return market.missing("correlation",
                            "a number or {assets, matrix}, as " + reason + "; write 0 for independent ones");
    }
    for (const int asset : trade.contract.assets) {
      if (is_settled[asset]) continue;
      is_settled[asset] = true;
      market.problem("correlation", fmt::format("does not list {}; expected it in `assets`, as {}",
                                                in_quotes(assets[asset].underlying.name), reason));
    }
  }
}

}  // namespace

Clock read_clock(Fields& market, Document& document) {
  const DayCount day_count = read_day_count(market);
  Calendar calendar = read_calendar(market, {});
  constexpr std::string_view kKey = "valuation_date";
  const std::vector<std::string> keys = market.keys();
  const bool is_meant = std::ranges::any_of(keys, [&](const std::string& key) {
    return key == "day_count" || key == "holidays" || key == "weekend" || nearest_name(key, std::span(&kKey, 1));
  });
  const std::optional<Date> today = market.has(kKey) || is_meant ? market.date(kKey) : std::nullopt;
  if (!market.is_good()) document.excuse_dates();
  Clock clock = today ? Clock(*today, day_count, std::move(calendar)) : Clock();
  document.set_clock(clock);
  return clock;
}

GivenCorrelation read_correlation(Fields& market, std::span<const Asset> assets, std::span<const Trade> trades) {
  if (assets.empty() && market.has("correlation")) return {};
  GivenCorrelation given = read_given_correlation(market, assets);
  if (market.has("correlation") && !market.is_good("correlation")) return {};
  require_correlations(market, given.members, assets, trades);
  const double eigenvalue = given.matrix.is_identity() ? 1 : given.matrix.smallest_eigenvalue();
  if (eigenvalue < kLowestEigenvalue) {
    const std::string expected = market.is_table("correlation") ? "a positive semidefinite matrix"
                                                                : fmt::format("at least -1/{} between {} assets",
                                                                              assets.size() - 1, assets.size());
    market.problem("correlation",
                   fmt::format("no assets can have these correlations: the smallest eigenvalue is {:.6g}; expected {}",
                               eigenvalue, expected));
  }
  return given;
}

}  // namespace pathfold
