// A vanilla option with `method = "binomial"`, as its [[trade]] table gives it.
#pragma once

#include <memory>
#include <span>
#include <string_view>

#include "models/model.hpp"
#include "products/exercise_terms.hpp"

namespace pathfold {

constexpr u64 kMaxLatticeSteps = 1'000'000;

struct LatticeTerms {
  int asset = 0;  // an index into the assets of the trade's market
  bool is_call = false;
  double strike = 0;
  int steps = 0;  // 0 for the default
  ExerciseTerms exercise;
};

// Reads `method` for a trade of any type. If the trade is simulated it returns null, and reads no other key but
// `steps`. Otherwise it reads all keys but id, type and quantity; the result is used only if no problem was recorded.
std::shared_ptr<const LatticeTerms> read_lattice_terms(Fields& fields, std::string_view type,
                                                       std::span<const AssetName> assets);

}  // namespace pathfold
