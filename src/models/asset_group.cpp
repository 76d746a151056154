// What a model reads while it is traced: the grid, the market and the draws of its assets.
#include "models/model.hpp"

namespace pathfold {

AssetGroup::AssetGroup(Builder& builder, std::vector<const Asset*> assets, const Curve& rate,
                       std::span<const double> times, std::optional<Value> brownian)
    : builder_(&builder),
      assets_(std::move(assets)),
      rate_(&rate),
      times_(times),
      is_correlated_(brownian.has_value()),
      brownian_(brownian),
      spot_normal_(std::make_shared<Value>(brownian.value_or(0))),
      initial_spot_(parameter([](const Asset& asset) { return asset.underlying.spot; })) {}

Value AssetGroup::time() {
  if (!time_) time_ = builder_->column({times_.begin(), times_.end() - 1});
  return *time_;
}

Value AssetGroup::dt() {
  if (!dt_) dt_ = builder_->column({times_.begin() + 1, times_.end()}) - time();
  return *dt_;
}

Value AssetGroup::carry() {
  if (!carry_) {
    carry_ = column([this](const Asset& asset, double from, double to) {
      return rate_->integral(from, to) - asset.underlying.dividend_yield.integral(from, to);
    });
  }
  return *carry_;
}

AssetGroup AssetGroup::with_drift(Value drift) {
  AssetGroup drifting = *this;
  drifting.carry_ = carry() + drift;
  return drifting;
}

Value AssetGroup::brownian() {
  if (!brownian_) brownian_ = *spot_normal_ = normal();
  return *brownian_;
}

std::pair<Value, Value> AssetGroup::brownian_pair(Value rho) {
  const Value own = normal();
  const Value rest = sqrt(1 - rho * rho);
  if (!is_correlated_) {
    const Value across = normal();
    *spot_normal_ = rho * own + rest * across;
    return {own, across};
  }
  // A rotation keeps the two independent, and any correlation between spots possible.
  return {rho * brownian() + rest * own, rest * brownian() + (-rho) * own};
}

Value AssetGroup::parameter(const std::function<double(const Asset&)>& of) {
  std::vector<double> values;
  values.reserve(assets_.size());
  for (const Asset* asset : assets_) values.push_back(of(*asset));
  return builder_->parameter(std::move(values));
}

Value AssetGroup::column(const std::function<double(const Asset&, double, double)>& of) {
  std::vector<double> values;
  values.reserve((times_.size() - 1) * assets_.size());
  for (std::size_t step = 0; step + 1 < times_.size(); ++step) {
    for (const Asset* asset : assets_) values.push_back(of(*asset, times_[step], times_[step + 1]));
  }
  return builder_->column(std::move(values), width());
}

}  // namespace pathfold
