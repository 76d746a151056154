#include "variance/regression.hpp"

#include <cmath>
#include <numeric>

namespace pathfold {
namespace {

// Of a regressor's length. With less left, its weight would magnify rounding errors.
constexpr double kLeastNovelty = 1e-4;

double dot(std::span<const double> a, std::span<const double> b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

void subtract_multiple(std::vector<double>& from, double factor, const std::vector<double>& vector) {
  for (std::size_t i = 0; i < from.size(); ++i) from[i] -= factor * vector[i];
}

}  // namespace

Regression::Regression(std::span<const double> target) : residuals_(target.begin(), target.end()) {
  add(std::vector(target.size(), 1.0));
}

double Regression::misfit() const { return dot(residuals_, residuals_); }

double Regression::gain(std::span<const double> regressor) const { return std::pow(axis_of(regressor).along, 2); }

void Regression::add(std::span<const double> regressor) {
  const Axis& axis = axes_.emplace_back(axis_of(regressor));
  subtract_multiple(residuals_, axis.along, axis.unit);
}

std::vector<double> Regression::weights() const {
  std::vector<double> weights(axes_.size());
  for (std::size_t i = axes_.size(); i-- > 0;) {
    double left = axes_[i].along;
    for (std::size_t later = i + 1; later < axes_.size(); ++later) left -= weights[later] * axes_[later].overlaps[i];
    if (axes_[i].overlaps[i] > 0) weights[i] = left / axes_[i].overlaps[i];
  }
  return {weights.begin() + 1, weights.end()};
}

Regression::Axis Regression::axis_of(std::span<const double> regressor) const {
  Axis axis{.unit = {regressor.begin(), regressor.end()}};
  for (const Axis& earlier : axes_) {
    subtract_multiple(axis.unit, axis.overlaps.emplace_back(dot(axis.unit, earlier.unit)), earlier.unit);
  }
  const double length = std::sqrt(dot(axis.unit, axis.unit));
  const bool is_new = length > kLeastNovelty * std::sqrt(dot(regressor, regressor));
  axis.overlaps.push_back(is_new ? length : 0);
  for (double& element : axis.unit) element = is_new ? element / length : 0;
  axis.along = dot(axis.unit, residuals_);
  return axis;
}

}  // namespace pathfold
