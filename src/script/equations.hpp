// The stochastic differential equations of a custom model, as read from an [asset] table.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "input/fields.hpp"
#include "script/formula.hpp"

namespace pathfold::script {

constexpr std::size_t kMaxStateVariables = 32;
constexpr std::size_t kMaxFactors = 32;
constexpr std::size_t kMaxModelParameters = 1024;

enum class Scheme { euler, log_euler, milstein };
enum class Boundary { none, floor, absorb };

// The coefficient of one Brownian factor in one equation.
struct Loading {
  int factor = 0;
  Formula formula;
};

struct Equation {
  std::string name;
  Scheme scheme = Scheme::euler;
  Boundary boundary = Boundary::none;
  Formula bound;    // of the parameters alone
  Formula initial;  // likewise; empty for the spot
  Formula drift;
  std::vector<Loading> diffusion;
};

struct FactorCorrelation {
  int row = 0;
  int column = 0;  // less than `row`
  Formula formula;
};

// A formula's inputs are the state variables, then these three, then the parameters.
enum class StepInput { time, rate, dividend_yield };
constexpr int kStepInputs = 3;

struct Equations {
  std::vector<Equation> variables;  // the spot first
  int factors = 0;                  // the spot's come first
  std::vector<FactorCorrelation> correlations;
  // Every number in the table, whether under `parameters` or in place of a formula.
  std::vector<double> parameters;
  std::vector<std::string> parameter_names;  // a key of `parameters`, a place such as v.initial, or empty for a bound

  int input(StepInput which) const { return static_cast<int>(variables.size()) + static_cast<int>(which); }
  int first_parameter() const { return static_cast<int>(variables.size()) + kStepInputs; }
  bool reads(int input) const;
  // Equal for equations that differ only in `parameters`.
  std::string structure() const;
};

// Returns nothing if it recorded a problem.
std::optional<Equations> read_equations(Fields& fields);

}  // namespace pathfold::script
