#include "io/results_greeks.hpp"

#include "engine/greek_results.hpp"
#include "io/results_columns.hpp"

namespace pathfold {
namespace {

constexpr const char* kTradeGreeks = "/greeks";
constexpr const char* kPortfolioGreeks = "/portfolio_greeks";

// Version 1 has only the name.
constexpr auto kGreekLabel = [](auto& title, auto& field) {
  field("kind", title.label.kind);
  field("asset", title.label.asset);
  field("other", title.label.other);
  field("time", title.label.time);
  field("strike", title.label.strike);
  field("method", title.method);
};

// Points at a Greek, so that millions of them are never held twice.
struct GreekSeat {
  static inline const GreekResult kBlank{std::make_shared<const GreekTitle>(), {}};

  const GreekResult* greek = &kBlank;
};

Axis write_greek_table(Hdf5File& file, const std::string& group, const std::vector<GreekSeat>& seats) {
  file.add_group(group);
  Axis axis = file.write_index(group + "/greek", seats.size());
  write_columns(file, group + "/", seats, {axis}, [](const GreekSeat& seat, auto& field) {
    field("name", seat.greek->title->name);
    layout::estimate_fields(seat.greek->value, "value", field);
    kGreekLabel(*seat.greek->title, field);
  });
  return axis;
}

GreekTitle title_of_version_1(const std::string& name) {
  const std::size_t colon = name.find(':');
  return {name, {name.substr(0, colon), colon == std::string::npos ? "" : name.substr(colon + 1)}};
}

// Reads one column at a time. Rows of one name and method take the labels of the first.
std::vector<GreekResult> read_greek_table(const Hdf5File& file, const std::string& group) {
  const std::string prefix = group + "/";
  const bool has_labels = file.has(prefix + "method");
  std::vector<GreekResult> greeks;
  std::vector<std::pair<std::size_t, std::shared_ptr<GreekTitle>>> firsts;
  {
    const std::vector<std::string> names = file.read<std::string>(prefix + "name");
    const std::vector<std::string> methods =
        has_labels ? file.read<std::string>(prefix + "method") : std::vector<std::string>(names.size());
    expect_stored(methods.size() == names.size(), prefix + "method");
    std::map<std::pair<std::string_view, std::string_view>, std::shared_ptr<GreekTitle>> known;
    greeks.reserve(names.size());
    for (std::size_t row = 0; row < names.size(); ++row) {
      std::shared_ptr<GreekTitle>& title = known[{names[row], methods[row]}];
      if (!title) firsts.emplace_back(row, title = std::make_shared<GreekTitle>(title_of_version_1(names[row])));
      greeks.push_back({title, {}});
    }
  }
  const auto column = [&]<class T>(const char* name, const T& /*value*/) {
    std::vector<T> values = file.read<T>(prefix + name);
    expect_stored(values.size() == greeks.size(), prefix + name);
    return values;
  };
  std::size_t index = 0;
  const auto read_label = [&]<class T>(const char* name, T& blank) {
    const std::vector<T> values = column(name, blank);
    for (const auto& [row, title] : firsts) layout::field_of<T>(*title, index, kGreekLabel) = values[row];
    ++index;
  };
  if (GreekTitle blank; has_labels) kGreekLabel(blank, read_label);
  const std::vector<Estimate> values = read_columns<Estimate>(
      file, prefix, [](auto& estimate, auto& field) { layout::estimate_fields(estimate, "value", field); });
  expect_stored(values.size() == greeks.size(), prefix + "value");
  for (std::size_t row = 0; row < greeks.size(); ++row) greeks[row].value = values[row];
  return greeks;
}

}  // namespace

void write_greeks(Hdf5File& file, const Results& results) {
  std::vector<GreekSeat> seats;
  std::vector<i64> trades;
  for (i64 trade = 0; trade < std::ssize(results.trades); ++trade) {
    for (const GreekResult& greek : results.trades[trade].greeks) seats.push_back({&greek});
    trades.resize(seats.size(), trade);
  }
  if (seats.empty()) return;
  file.write<i64>(std::string(kTradeGreeks) + "/trade", trades, {write_greek_table(file, kTradeGreeks, seats)});
  seats.clear();
  for (const GreekResult& greek : results.portfolio_greeks) seats.push_back({&greek});
  if (!seats.empty()) write_greek_table(file, kPortfolioGreeks, seats);
}

void read_greeks(const Hdf5File& file, Results& results) {
  if (file.has(kPortfolioGreeks)) results.portfolio_greeks = read_greek_table(file, kPortfolioGreeks);
  if (!file.has(kTradeGreeks)) return;
  std::vector<GreekResult> greeks = read_greek_table(file, kTradeGreeks);
  const std::string path = std::string(kTradeGreeks) + "/trade";
  const std::vector<i64> trades = file.read<i64>(path);
  expect_stored(trades.size() == greeks.size(), path);
  for (std::size_t row = 0; row < trades.size(); ++row) {
    expect_stored(trades[row] >= 0 && std::cmp_less(trades[row], results.trades.size()), path);
    results.trades[trades[row]].greeks.push_back(std::move(greeks[row]));
  }
}

}  // namespace pathfold
