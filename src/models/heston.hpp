// Heston's model by Andersen's quadratic-exponential (QE) scheme, with his martingale correction.
#pragma once

#include "models/registry.hpp"

namespace pathfold {

class Heston : public Model {
 public:
  explicit Heston(Fields& fields);

  std::string family() const override { return "heston"; }
  std::vector<std::string> state_names() const override { return {"", "variance"}; }
  StepNeeds needs() const override;
  bool keeps_forward() const override { return true; }
  double typical_variance(double from, double to) const override;
  std::optional<VolScale> vol_scale() const override;
  std::vector<ModelInput> inputs() const override;
  bool is_scale_free() const override { return true; }
  std::vector<Value> start(AssetGroup& group) const override;
  Step advance(AssetGroup& group, std::span<const Value> state) const override;

 protected:
  std::shared_ptr<Model> copy() const override { return std::make_shared<Heston>(*this); }
  void shift_vol(double shift) override;
  void shift_input(std::size_t input, double shift) override;

 private:
  double v0_;
  double kappa_;
  double theta_;
  double xi_;
  double rho_;
};

ModelReader read_heston;

}  // namespace pathfold
