// Outputs that are sums of other outputs and of their derivatives. They are added last, so that they take in whatever
// the sampling has done to those outputs.
#pragma once

#include <optional>
#include <vector>

#include "core/errors.hpp"
#include "program/program.hpp"
#include "risk/dependence.hpp"

namespace pathfold {

struct DerivedTerm {
  int output = 0;
  std::optional<int> input;  // if so, the term is the output's derivative by it
  double weight = 1;
};

struct DerivedOutput {
  int output = 0;  // holds its place until now
  std::vector<DerivedTerm> terms;

  // Then it comes from an adjoint sweep, and is summed chunk by chunk as `Projection` says.
  bool is_projected() const;
};

struct Derivation {
  std::vector<DataSlopes> inputs;
  std::vector<DerivedOutput> outputs;
  std::vector<int> objectives;  // outputs that exist only to be differentiated
};

// Throws InputError, at `place`, if the adjoint sweep would need too much memory.
Program with_derived_outputs(Program program, const Derivation& derivation, const Place& place);

}  // namespace pathfold
