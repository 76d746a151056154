// Traces the statements of a checked script into one scene.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "products/contract.hpp"
#include "script/checked_script.hpp"

namespace pathfold::script {

// What the `exercise` statements share.
struct ExercisePlan {
  std::map<std::size_t, int> right_of;  // by the offset of each in the text
  // The variables that their rules depend on: those that later dates read, and numbers that are set just before one.
  std::vector<int> carried;
  std::vector<int> fresh;
  bool has_varying_amount = false;
};

// Adds a right for each `exercise`.
ExercisePlan plan_exercise(const CheckedScript& script, ExerciseRights& rights);

// A script with its places in the contract.
struct BoundScript {
  CheckedScript script;
  std::vector<Variable> storage;  // by variable; only carried ones have any
  std::vector<Payment> payments;
  ExercisePlan exercise;
};

class Moment {
 public:
  Moment(const BoundScript& bound, Scene& scene);

  void run_opening();
  void run_block(std::size_t block);
  void run_reports(std::span<const Variable> outputs);

 private:
  // A spot remembers its position, in which comparing it needs no exponential.
  struct Traced : Operand {
    std::optional<Value> positions;  // of all the assets
    std::optional<int> asset;        // if the value is that of only one
    bool is_current_spot = false;
    // Known today. The builder finds out only later that a variable which holds a past fixing never changes.
    bool is_settled = false;

    bool depends_on_path() const { return !is_settled && value.varies_by_path(); }
  };

  void define();
  void run(const std::vector<Statement>& body, const Operand& mask);
  void pay(const Statement& statement, const Operand& mask);
  void pay_amounts();
  void exercise(const Statement& statement, const Operand& mask);  // these two are in exercise.cpp
  void describe(Offer& offer);
  Traced read(int variable);
  void write(int variable, const Traced& value, const Operand& mask);
  Operand while_alive(const Operand& mask);
  void store();

  Traced evaluate(Expression expression);
  Traced trace(int term, std::span<const Traced> args);
  Traced spot_at(Value positions);
  Value call(const Function& function, std::span<const Traced> args);
  Value compare_positions(const Function& relation, std::span<const Traced> args, int spot_side);
  Value over_assets(Role role, const Operand& array);
  Value survival(Role role, std::span<const Traced> levels);
  Value for_each_asset(Value value);

  const BoundScript& bound_;
  const CheckedScript& script_;
  Scene& scene_;
  const BlockPlan* block_ = nullptr;
  std::vector<std::optional<Traced>> variables_;
  std::map<int, Value> constants_;
  std::map<int, Value> amounts_;  // by payment
};

}  // namespace pathfold::script
