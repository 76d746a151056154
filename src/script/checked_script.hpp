// A script whose names, dates and widths are known to be right.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "script/functions.hpp"
#include "script/script_terms.hpp"
#include "script/syntax.hpp"

namespace pathfold::script {

constexpr std::size_t kMaxVariables = 1024;
constexpr std::size_t kMaxDatesKept = 10'000'000;

enum class Role {
  broken,
  literal,
  constant,  // constants[index], a number or one for each asset
  per_date,  // constants[index], one for each date of the block
  variable,  // variables[index]
  time,
  spot,
  spot_today,
  lowest_spot,
  highest_spot,
  model_state,
  function,
  element,  // of asset `index`
  // Over the assets.
  sum,
  mean,
  product,
  least,
  greatest,
  any,
  all,
  // The chance of no touch since the previous moment.
  stays_above,
  stays_below,
  stays_between,
};

constexpr bool is_reduction(Role role) { return role >= Role::sum && role <= Role::all; }
constexpr bool is_survival(Role role) { return role >= Role::stays_above; }
constexpr bool is_continuous(Role role) {
  return role == Role::lowest_spot || role == Role::highest_spot || is_survival(role);
}

// What one term of the syntax means.
struct Meaning {
  Role role = Role::broken;
  int index = 0;
  const Function* function = nullptr;
  bool is_array = false;
  bool may_be_nan = false;
};

struct ScriptVariable {
  std::string name;  // empty for the script's own
  bool is_array = false;
  bool may_be_nan = false;
  // Set once, outside the blocks, from what never changes. Each block computes it anew, so the host can do so.
  bool is_definition = false;
  // Holds spots of today or before, which no path changes.
  bool is_settled = false;
  // Some later moment reads it. Other variables cost no storage.
  bool is_carried = false;
  // A report reads it, so it must not change after `stop`.
  bool is_reported = false;
};

struct BlockPlan {
  std::vector<double> times;  // of a continuous block, the first and last; none if they could not be read
  // By the offset of each `pay` in the text, an index into `payments`.
  std::map<std::size_t, int> payment_of;
};

// The spots on one date, kept in a variable for later.
struct Observation {
  double time = 0;
  int variable = 0;
};

struct CheckedScript {
  static constexpr int kAlive = 0;  // the variable that `stop` clears

  Syntax syntax;
  std::vector<int> assets;
  std::vector<Meaning> meanings;  // by term
  std::vector<std::vector<double>> constants;
  std::vector<ScriptVariable> variables{{}};
  std::map<std::string, int, std::less<>> variable_named;
  std::vector<BlockPlan> blocks;
  std::vector<std::vector<double>> payments;
  std::vector<Observation> observations;
  double opening_time = 0;  // when the assignments outside the blocks run
  double maturity = 0;
  bool has_stop = false;  // or an `exercise`
  bool has_exercise = false;
  bool has_zero_fixing = true;
};

// The three passes of checking, in their order. Each records its problems in `source` or `fields` and carries on.
// Names, dates and payments.
CheckedScript resolve(Syntax syntax, const ScriptTerms& terms, Fields& fields, Source& source);
// That each variable is set before it is read, and which must be carried.
void check_flow(CheckedScript& script, Source& source);
// Which values are arrays, and which may be NaN.
void infer_shapes(CheckedScript& script, Source& source);

// Calls `visit` for each statement, nested ones too, in the order of the text.
template <class Visit>
void for_each_statement(const std::vector<Statement>& body, const Visit& visit) {
  for (const Statement& statement : body) {
    visit(statement);
    for (const Branch& branch : statement.branches) for_each_statement(branch.body, visit);
  }
}

}  // namespace pathfold::script
