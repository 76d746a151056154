// Geometric Brownian motion with a term structure of volatility. A step of any length is exact.
#pragma once

#include "models/registry.hpp"

namespace pathfold {

class BlackScholes : public Model {
 public:
  explicit BlackScholes(Fields& fields) : variance_(fields.variance_curve("vol")) {}

  const Curve& variance() const { return variance_; }

  std::string family() const override { return "black_scholes"; }
  StepNeeds needs() const override;
  bool keeps_forward() const override { return true; }
  double typical_variance(double from, double to) const override { return variance_.integral(from, to); }
  std::optional<VolScale> vol_scale() const override;
  std::vector<ModelInput> inputs() const override;
  bool is_scale_free() const override { return true; }
  std::vector<Value> start(AssetGroup& group) const override;
  Step advance(AssetGroup& group, std::span<const Value> state) const override;

 protected:
  std::shared_ptr<Model> copy() const override { return std::make_shared<BlackScholes>(*this); }
  void shift_vol(double shift) override;
  void shift_input(std::size_t input, double shift) override;

 private:
  Curve variance_;
};

ModelReader read_black_scholes;

}  // namespace pathfold
