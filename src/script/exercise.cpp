// The `exercise` statement: what its rule may depend on, and how it ends the trade.
#include <algorithm>

#include "script/moment.hpp"

namespace pathfold::script {
namespace {

bool can_vary(const CheckedScript& script, Expression expression) {
  for (int term = expression.first; term <= expression.root; ++term) {
    const Meaning& meaning = script.meanings[term];
    if (meaning.role == Role::spot || meaning.role == Role::model_state) return true;
    if (meaning.role == Role::variable && !script.variables[meaning.index].is_definition) return true;
  }
  return false;
}

}  // namespace

ExercisePlan plan_exercise(const CheckedScript& script, ExerciseRights& rights) {
  ExercisePlan plan;
  for (const Block& block : script.syntax.blocks) {
    std::vector<int> set_so_far;
    for_each_statement(block.body, [&](const Statement& statement) {
      if (statement.kind == Statement::Kind::assign && can_vary(script, statement.value)) {
        const int variable = script.variable_named.at(statement.word.text);
        if (!script.variables[variable].is_carried && !script.variables[variable].is_array) {
          set_so_far.push_back(variable);
        }
      }
      if (statement.kind != Statement::Kind::exercise) return;
      plan.right_of[statement.word.at] = rights.add(statement.by_issuer ? Party::issuer : Party::holder);
      plan.has_varying_amount = plan.has_varying_amount || can_vary(script, statement.value);
      for (const int variable : set_so_far) {
        if (std::ranges::count(plan.fresh, variable) == 0) plan.fresh.push_back(variable);
      }
    });
  }
  for (int variable = CheckedScript::kAlive + 1; variable < std::ssize(script.variables); ++variable) {
    if (script.variables[variable].is_carried) plan.carried.push_back(variable);
  }
  // Spots that are only kept for later come last.
  std::ranges::stable_partition(plan.carried, [&](int variable) { return !script.variables[variable].name.empty(); });
  std::erase_if(plan.carried, [&](int variable) { return script.variables[variable].is_settled; });
  return plan;
}

void Moment::exercise(const Statement& statement, const Operand& mask) {
  // What the block has paid so far is not given up.
  pay_amounts();
  const int payment = block_->payment_of.at(statement.word.at);
  const Operand alive = read(CheckedScript::kAlive);
  Offer offer{bound_.exercise.right_of.at(statement.word.at), evaluate(statement.value).value, bound_.payments[payment],
              alive.value, mask.value};
  describe(offer);
  const Value is_taken = scene_.exercise(offer);
  // A product, so that an amount that is not a number shows even where it is not taken.
  amounts_[payment] += choose(mask, {is_taken * offer.amount}, {0}).value;
  variables_[CheckedScript::kAlive] = {conjunction(alive, {!is_taken, false})};
}

void Moment::describe(Offer& offer) {
  const ExercisePlan& plan = bound_.exercise;
  const auto add = [&](const std::vector<int>& variables) {
    for (const int variable : variables) {
      const bool has_value = variables_[variable] || script_.variables[variable].is_carried;
      offer.regressors.push_back(has_value ? reduce(Op::min, read(variable).value) : 0);
    }
  };
  const Value spot = scene_.spot();
  if (spot.width() == 1) {
    offer.regressors = {spot};
    offer.exposures = {1};
    if (plan.carried.empty()) return;
    add(plan.carried);
    if (plan.has_varying_amount) offer.regressors.push_back(offer.amount);
    return add(plan.fresh);
  }

  const Value today = scene_.spot_in_training();
  const Value per_spot = select(equal(today, 0), 1, 1 / today);
  const Value performance = spot * per_spot;
  const Value worst = reduce(Op::min, performance);
  const Value best = reduce(Op::max, performance);
  offer.exposures = {equal(performance, worst) * per_spot, equal(performance, best) * per_spot, per_spot};
  add(plan.fresh);
  if (plan.has_varying_amount && plan.fresh.empty()) offer.regressors.push_back(offer.amount);
  add(plan.carried);
  offer.regressors.insert(offer.regressors.end(), {reduce(Op::add, performance), worst, best});
  if (plan.has_varying_amount && !plan.fresh.empty()) offer.regressors.push_back(offer.amount);
}

}  // namespace pathfold::script
