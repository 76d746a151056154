// The [scenarios] table: ladders and stresses.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "input/nearest_name.hpp"
#include "input/text.hpp"
#include "io/job_studies.hpp"

namespace pathfold {
namespace {

constexpr std::size_t kMostLevels = 1000;
constexpr std::size_t kMostLadderAxes = 2;

std::vector<double> one_or_more_numbers(Fields& fields, std::string_view key) {
  if (!fields.is_list(key)) return {fields.number(key, kAnyNumber)};
  std::vector<double> numbers = fields.numbers(key, kAnyNumber);
  if (numbers.empty()) fields.problem(key, "is empty; expected at least one number");
  return numbers;
}

std::string read_scenario_name(Fields& table) {
  std::string name = table.text("name");
  if (!is_label(name)) table.problem("name", fmt::format("expected {}", kLabelRule));
  return name;
}

void refuse_without_shift(Fields& table, const Place& place) {
  table.refuse_unknown_keys();
  if (table.is_good()) table.problem({place, "has no shift; expected at least one of " + list_names(kShiftNames)});
}

// "spot:SPX -20%"
std::string rung_name(const Factor& factor, double size) {
  const bool is_relative = factor.kind == ShiftKind::spot || factor.kind == ShiftKind::vol_relative;
  return fmt::format("{} {:+.12g}{}", factor.name(), (is_relative ? 100 : 1) * size + 0.0, is_relative ? "%" : "");
}

struct LadderAxis {
  std::size_t factor = 0;
  std::vector<double> sizes;
};

std::vector<LadderAxis> read_ladder_axes(Fields& table, ScenarioList& list) {
  const std::string asset = table.has("asset") ? table.text("asset") : "";
  if (table.has("asset") && !is_label(asset)) table.problem("asset", "expected the name of an asset");
  std::vector<LadderAxis> axes;
  for (std::size_t i = 0; i < kShiftNames.size(); ++i) {
    const std::string_view key = kShiftNames[i];
    if (!table.has(key)) continue;
    const auto kind = static_cast<ShiftKind>(i);
    if (axes.empty() && kind == ShiftKind::rate && !asset.empty())
      table.problem("asset", "all assets have one rate; expected a ladder of rates without `asset`");
    if (axes.size() == kMostLadderAxes)
      table.problem(key, "is a third list of shifts; expected one, or two for a grid");
    axes.push_back({list.factor({kind, kind == ShiftKind::rate ? "" : asset, table.place("asset")}),
                    one_or_more_numbers(table, key)});
    for (const double size : axes.back().sizes) {
      if (std::string complaint = complaint_about_shift(kind, size); !complaint.empty())
        table.problem(key, std::move(complaint));
    }
  }
  return axes;
}

void read_ladder(Fields table, ScenarioList& list) {
  const Place place = table.place("");
  const std::string given_name = table.has("name") ? read_scenario_name(table) : "";
  const std::vector<LadderAxis> axes = read_ladder_axes(table, list);
  if (axes.empty()) return refuse_without_shift(table, place);
  table.refuse_unknown_keys();
  if (!table.is_good()) return;

  std::string ladder = list.factor_at(axes[0].factor).name();
  if (axes.size() > 1) ladder += " and " + list.factor_at(axes[1].factor).name();
  // The first axis changes fastest.
  const std::size_t width = axes[0].sizes.size();
  for (std::size_t rung = 0; rung < width * (axes.size() > 1 ? axes[1].sizes.size() : 1); ++rung) {
    Scenario scenario{given_name.empty() ? "" : given_name + ": ", "ladder", given_name.empty() ? ladder : given_name,
                      place};
    ScenarioList::Shifts shifts{{axes[0].factor, axes[0].sizes[rung % width]}};
    if (axes.size() > 1) shifts.emplace_back(axes[1].factor, axes[1].sizes[rung / width]);
    for (const auto& [factor, size] : shifts)
      scenario.name += (factor == axes[0].factor ? "" : ", ") + rung_name(list.factor_at(factor), size);
    if (std::optional<Problem> problem = list.add(std::move(scenario), std::move(shifts)))
      return table.problem(*problem);
  }
}

void read_stress(Fields table, ScenarioList& list) {
  Scenario scenario{.name = read_scenario_name(table), .kind = "stress", .place = table.place("")};
  ScenarioList::Shifts shifts;
  for (std::size_t i = 0; i < kShiftNames.size(); ++i) {
    const std::string_view key = kShiftNames[i];
    const auto kind = static_cast<ShiftKind>(i);
    const auto read = [&](Fields& fields, std::string_view name, std::string asset) {
      shifts.emplace_back(list.factor({kind, std::move(asset), fields.place(name)}), fields.number(name, kAnyNumber));
      if (std::string complaint = complaint_about_shift(kind, shifts.back().second); !complaint.empty())
        fields.problem(name, std::move(complaint));
    };
    if (!table.has(key)) continue;
    if (kind == ShiftKind::rate || !table.is_table(key)) {
      read(table, key, "");
      continue;
    }
    Fields by_asset = table.table(key);
    for (const std::string& name : by_asset.keys()) read(by_asset, name, name == "*" ? "" : name);
  }
  if (shifts.empty()) return refuse_without_shift(table, scenario.place);
  table.refuse_unknown_keys();
  if (!table.is_good()) return;
  if (std::optional<Problem> problem = list.add(std::move(scenario), std::move(shifts))) table.problem(*problem);
}

std::vector<Fields> tables_if_any(Fields& fields, std::string_view key) {
  if (!fields.has(key)) return {};
  return fields.is_table(key) ? std::vector{fields.table(key)} : fields.tables(key);
}

}  // namespace

std::vector<double> read_levels(Fields& fields, std::string_view key, std::vector<double> fallback) {
  if (!fields.has(key)) return fallback;
  std::vector<double> levels = one_or_more_numbers(fields, key);
  std::ranges::sort(levels);
  levels.erase(std::unique(levels.begin(), levels.end()), levels.end());
  if (levels.size() > kMostLevels) fields.problem(key, fmt::format("expected at most {} levels", kMostLevels));
  for (const double level : levels) {
    if (level <= 0 || level >= 1)
      fields.problem(key, fmt::format("found {}; expected a number between 0 and 1, such as 0.99 for 99%", level));
  }
  return levels;
}

std::shared_ptr<const ScenarioSet> read_scenarios(Fields& top, const NamedFiles& files) {
  if (!top.has("scenarios")) return nullptr;
  Fields table = top.table("scenarios");
  ScenarioSet set{.place = top.place("scenarios"), .confidence = read_levels(table, "confidence", {0.95, 0.975, 0.99})};
  if (table.has("paths")) set.paths = table.whole("paths", 2, kMaxPaths / kMaxScenarios);
  set.is_smile_sticky_in_moneyness =
      table.choice("smile", {"sticky_strike", "sticky_moneyness"}, "sticky_strike") == "sticky_moneyness";
  ScenarioList list;
  for (const Fields& ladder : tables_if_any(table, "ladder")) read_ladder(ladder, list);
  for (const Fields& stress : tables_if_any(table, "stress")) read_stress(stress, list);
  if (table.has("history")) {
    read_shift_history(table, files, list);
  } else if (table.has("confidence")) {
    table.problem("confidence", "is for the value at risk over historical scenarios; expected `history` too");
  }
  table.refuse_unknown_keys();
  if (list.empty() && table.is_good())
    top.problem("scenarios", "has no scenario; expected `ladder`, `stress` or `history`");
  if (table.is_good()) std::move(list).move_into(set);
  return std::make_shared<ScenarioSet>(std::move(set));
}

}  // namespace pathfold
