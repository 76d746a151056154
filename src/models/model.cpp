#include "models/model.hpp"

namespace pathfold {

std::shared_ptr<const Model> Model::with_vol_shift(double shift) const {
  std::shared_ptr<Model> moved = copy();
  moved->shift_vol(shift);
  return moved;
}

std::shared_ptr<const Model> Model::with_input_shift(std::size_t input, double shift) const {
  std::shared_ptr<Model> moved = copy();
  moved->shift_input(input, shift);
  return moved;
}

void Model::shift_vol(double /*shift*/) { require(false, "a model without a `vol_scale` has no volatility to shift"); }

}  // namespace pathfold
