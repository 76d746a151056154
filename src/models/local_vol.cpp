#include "models/local_vol.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <optional>

#include "market/vol_surface.hpp"
#include "models/local_vol_table.hpp"
#include "models/skewed_step.hpp"

namespace pathfold {
namespace {

constexpr std::size_t kMostSurfaceLines = 1000;  // times, and strikes
constexpr Range kImpliedVolRange{0, 10};
// One node can move far less than the whole surface before its butterflies feel it.
constexpr double kNodeShare = 0.05;

// Most of the bias arises while the smile is sharp, at short times, so the steps there are finer.
StepNeeds needs_of(const VolSurface& surface) {
  constexpr double kStepsPerSharpness = 10;
  constexpr double kMostStepsBetweenExpiries = 256;
  StepNeeds needs{.steps_per_year = 48, .fewest_steps = 32, .knots = surface.expiries()};
  double finest = needs.steps_per_year;
  for (std::size_t i = needs.knots.size(); i-- > 0;) {
    const double from = i > 0 ? needs.knots[i - 1] : 0;
    const double to = needs.knots[i];
    const double wanted =
        std::min(kStepsPerSharpness * surface.sharpness(from, to), kMostStepsBetweenExpiries / (to - from));
    if (wanted <= finest) continue;
    finest = wanted;
    needs.early_steps_per_year.emplace_back(to, wanted);
  }
  // A bridge knows the slope of the variance but not its curvature.
  needs.monitored_steps_per_year = std::clamp(4 * finest, 256.0, 1024.0);
  return needs;
}

class LocalVol final : public Model {
 public:
  explicit LocalVol(VolSurface surface)
      : rows_(std::make_shared<LocalVolRows>(std::move(surface))), needs_(needs_of(rows_->surface())) {}

  std::string family() const override { return "local_vol"; }
  StepNeeds needs() const override { return needs_; }

  std::optional<VolScale> vol_scale() const override {
    double least = HUGE_VAL;
    for (const std::vector<double>& row : quotes().vols) least = std::min(least, std::ranges::min(row));
    return VolScale{least, least};
  }

  std::vector<ModelInput> inputs() const override {
    std::vector<ModelInput> nodes;
    for (std::size_t row = 0; row < quotes().times.size(); ++row) {
      for (std::size_t column = 0; column < quotes().strikes.size(); ++column) {
        const double vol = quotes().vols[row][column];
        nodes.push_back({.size = kNodeShare * (vol > 0 ? vol : 1),
                         .room_below = vol,
                         .time = quotes().times[row],
                         .strike = quotes().strikes[column]});
      }
    }
    return nodes;
  }

  std::vector<Value> start(AssetGroup& /*group*/) const override { return {0}; }

  Step advance(AssetGroup& group, std::span<const Value> state) const override {
    LocalVolTable table(group.times(), group.assets().size());
    for (const Asset* asset : group.assets()) {
      table.add(*AssetGroup::model_of<LocalVol>(*asset).rows_, asset->underlying);
    }
    Builder& builder = group.builder();
    const Value density = builder.column(std::move(table.densities), group.width());
    const Value origin = builder.column(std::move(table.origins), group.width());
    // Just short of the last node, so that the one above is in the row too.
    const Value last = static_cast<double>(table.nodes()) - 1.001;
    const Value position = min(max(state[0] * density + (-origin * density), 0), last);
    const Value cell = seam(floor(position));
    const Value index = cell + builder.column(std::move(table.row_starts), group.width());
    const auto interpolate = [&](std::vector<double> nodes) {
      const Value values = builder.parameter(std::move(nodes));
      const Value below = lookup(values, index);
      return below + (position - cell) * (lookup(values, index + 1) - below);
    };

    const Value deviation = interpolate(std::move(table.vols)) * sqrt(group.dt());
    const Value tilt = interpolate(std::move(table.tilts)) * group.dt();
    const Value midway = deviation - tilt * group.brownian();
    return {.state = {state[0] + (skewed_step(deviation, tilt, group.brownian()) + group.carry())},
            .variance = midway * midway,
            .skew = -4 * tilt};
  }

  const SurfaceQuotes& quotes() const { return rows_->surface().quotes(); }

 private:
  std::shared_ptr<Model> copy() const override { return std::make_shared<LocalVol>(*this); }
  void shift_vol(double shift) override { *this = LocalVol(rows_->surface().shifted(shift)); }
  void shift_input(std::size_t input, double shift) override {
    const std::size_t strikes = quotes().strikes.size();
    rows_ = std::make_shared<LocalVolRows>(rows_, input / strikes, input % strikes, shift);
  }

  std::shared_ptr<const LocalVolRows> rows_;
  StepNeeds needs_;
};

void check_surface_axis(Fields& fields, std::string_view key, const std::vector<double>& values) {
  if (!fields.is_good(key)) return;
  const auto fall = std::ranges::adjacent_find(values, std::greater_equal{});
  if (values.empty() || values.size() > kMostSurfaceLines) {
    fields.problem(key, fmt::format("has {} entries; expected 1 to {}", values.size(), kMostSurfaceLines));
  } else if (values.front() <= kSameTime && key == "times") {
    fields.problem(key, fmt::format("starts at {}; expected expiries after today", fields.clock().describe(values[0])));
  } else if (fall != values.end()) {
    fields.problem(key, fmt::format("{} follows {}; expected increasing values", fall[1], fall[0]));
  }
}

std::optional<SurfaceQuotes> read_surface_quotes(Fields& fields) {
  SurfaceQuotes quotes{fields.times("times"), fields.numbers("strikes", kPositive),
                       fields.matrix("vols", kImpliedVolRange)};
  fields.refuse_unknown_keys();
  check_surface_axis(fields, "times", quotes.times);
  check_surface_axis(fields, "strikes", quotes.strikes);
  if (!fields.is_good("times") || !fields.is_good("strikes") || !fields.is_good("vols")) return std::nullopt;
  const std::size_t columns = quotes.vols.empty() ? 0 : quotes.vols.front().size();
  if (quotes.vols.size() == quotes.times.size() && columns == quotes.strikes.size()) return quotes;
  fields.problem("vols", fmt::format("has {} rows of {}; expected {} rows, one per time, of {} vols, one per strike",
                                     quotes.vols.size(), columns, quotes.times.size(), quotes.strikes.size()));
  return std::nullopt;
}

}  // namespace

std::shared_ptr<const Model> read_local_vol(Fields& fields, const Underlying& underlying, const Curve& rate) {
  // Arbitrage is judged on the forwards, so a stand-in for a bad spot or dividend would give false alarms.
  const bool has_forward = fields.is_good();
  Fields table = fields.table("surface");
  const std::optional<SurfaceQuotes> quotes = read_surface_quotes(table);
  if (!quotes || !has_forward) return nullptr;

  VolSurface surface(*quotes, underlying, rate);
  for (const QuoteFault& fault : surface.faults()) {
    table.problem(
        {table.place("vols"),
         fmt::format("{} at {}, strike {} (vol {}): {}", fault.kind, fields.clock().describe(quotes->times[fault.time]),
                     quotes->strikes[fault.strike], quotes->vols[fault.time][fault.strike], fault.detail)});
  }
  if (!surface.faults().empty()) return nullptr;
  return make_local_vol(std::move(surface));
}

std::shared_ptr<const Model> make_local_vol(VolSurface surface) {
  return std::make_shared<LocalVol>(std::move(surface));
}

const SurfaceQuotes* surface_quotes_of(const Model& model) {
  const auto* local = dynamic_cast<const LocalVol*>(&model);
  return local != nullptr ? &local->quotes() : nullptr;
}

}  // namespace pathfold
