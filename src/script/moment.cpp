#include "script/moment.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "core/errors.hpp"
#include "products/monitoring.hpp"

namespace pathfold::script {
namespace {

const Operand kAlways{1, false};

bool is_ordering(std::string_view name) { return name == "<" || name == "<=" || name == ">" || name == ">="; }

}  // namespace

Moment::Moment(const BoundScript& bound, Scene& scene)
    : bound_(bound), script_(bound.script), scene_(scene), variables_(script_.variables.size()) {}

void Moment::run_opening() {
  for (const Statement& statement : script_.syntax.opening) {
    variables_[script_.variable_named.at(statement.word.text)] = evaluate(statement.value);
  }
  store();
}

void Moment::run_block(std::size_t block) {
  block_ = &script_.blocks[block];
  define();
  run(script_.syntax.blocks[block].body, kAlways);
  pay_amounts();
  store();
}

void Moment::run_reports(std::span<const Variable> outputs) {
  define();
  for (std::size_t i = 0; i < outputs.size(); ++i) scene_[outputs[i]] = evaluate(script_.syntax.reports[i].value).value;
}

void Moment::define() {
  for (const Statement& statement : script_.syntax.opening) {
    const int variable = script_.variable_named.at(statement.word.text);
    if (script_.variables[variable].is_definition) variables_[variable] = evaluate(statement.value);
  }
}

// Every path runs every statement; `mask` holds where it takes effect.
void Moment::run(const std::vector<Statement>& body, const Operand& mask) {
  const auto within = [](const Operand& outer, const Operand& condition) {
    return outer.value.is(1) ? condition : conjunction(outer, condition);
  };
  for (const Statement& statement : body) {
    switch (statement.kind) {
      case Statement::Kind::assign: {
        const int variable = script_.variable_named.at(statement.word.text);
        // Payments are masked too, so after a stop only the variables that are reported need to stand still.
        write(variable, evaluate(statement.value), script_.variables[variable].is_reported ? while_alive(mask) : mask);
        break;
      }
      case Statement::Kind::pay: pay(statement, while_alive(mask)); break;
      case Statement::Kind::exercise: exercise(statement, while_alive(mask)); break;
      case Statement::Kind::stop:
        variables_[CheckedScript::kAlive] = {conjunction(read(CheckedScript::kAlive), negation(mask))};
        break;
      case Statement::Kind::choose: {
        Operand rest = mask;
        for (const Branch& branch : statement.branches) {
          const Operand condition = branch.condition ? Operand(evaluate(*branch.condition)) : kAlways;
          run(branch.body, branch.condition ? within(rest, condition) : rest);
          rest = within(rest, negation(condition));
        }
        break;
      }
    }
  }
}

void Moment::pay(const Statement& statement, const Operand& mask) {
  amounts_[block_->payment_of.at(statement.word.at)] += choose(mask, evaluate(statement.value), {0}).value;
}

void Moment::pay_amounts() {
  for (const auto& [payment, amount] : std::exchange(amounts_, {})) scene_.pay(amount, bound_.payments[payment]);
}

Operand Moment::while_alive(const Operand& mask) {
  if (!script_.has_stop) return mask;
  return mask.value.is(1) ? read(CheckedScript::kAlive) : conjunction(read(CheckedScript::kAlive), mask);
}

Moment::Traced Moment::read(int variable) {
  if (variables_[variable]) return *variables_[variable];
  Traced stored{{scene_[bound_.storage[variable]], script_.variables[variable].may_be_nan}};
  stored.is_settled = script_.variables[variable].is_settled;
  return stored;
}

void Moment::write(int variable, const Traced& value, const Operand& mask) {
  // A variable with no earlier value is read only where this one takes effect.
  const bool has_value = variables_[variable] || script_.variables[variable].is_carried;
  variables_[variable] = has_value && !mask.value.is(1) ? Traced{choose(mask, value, read(variable))} : value;
}

void Moment::store() {
  for (std::size_t i = 0; i < variables_.size(); ++i) {
    if (!variables_[i] || !script_.variables[i].is_carried) continue;
    scene_[bound_.storage[i]] =
        script_.variables[i].is_array ? for_each_asset(variables_[i]->value) : variables_[i]->value;
  }
}

Moment::Traced Moment::evaluate(Expression expression) {
  // Each term is used once, and its operands are the latest results.
  std::vector<Traced> stack;
  for (int term = expression.first; term <= expression.root; ++term) {
    const std::size_t count = script_.syntax.terms[term].args.size();
    Traced result = trace(term, std::span(stack).last(count));
    result.may_be_nan = script_.meanings[term].may_be_nan;
    if (count > 0 && !is_survival(script_.meanings[term].role)) {
      result.is_settled = std::ranges::none_of(std::span(stack).last(count), &Traced::depends_on_path);
    }
    stack.resize(stack.size() - count);
    stack.push_back(result);
  }
  return stack.back();
}

Moment::Traced Moment::trace(int term, std::span<const Traced> args) {
  const Meaning& meaning = script_.meanings[term];
  switch (meaning.role) {
    case Role::literal: return {{*script_.syntax.terms[term].number}};
    case Role::constant:
    case Role::per_date: {
      const auto [known, is_new] = constants_.try_emplace(meaning.index);
      const std::vector<double>& values = script_.constants[meaning.index];
      if (is_new) known->second = meaning.role == Role::constant ? scene_.parameter(values) : scene_.per_date(values);
      return {{known->second}};
    }
    case Role::variable: return read(meaning.index);
    case Role::time: return {{scene_.time()}};
    case Role::spot: return {{scene_.spot()}, scene_.position(), std::nullopt, true};
    case Role::spot_today: return {{scene_.spot_before_shock()}};
    case Role::lowest_spot: return spot_at(scene_.lowest_position());
    case Role::highest_spot: return spot_at(scene_.highest_position());
    case Role::model_state: return {{scene_.model_state(script_.syntax.terms[term].word.text)}};
    case Role::function: return {{call(*meaning.function, args)}};
    case Role::element: {
      Traced picked = args[0];
      if (picked.value.width() > 1) {
        picked.value = element(picked.value, meaning.index);
        picked.asset = meaning.index;
      }
      return picked;
    }
    default: break;
  }
  require(meaning.role != Role::broken, "a script with problems is traced");
  return {{is_survival(meaning.role) ? survival(meaning.role, args) : over_assets(meaning.role, args[0])}};
}

Moment::Traced Moment::spot_at(Value positions) { return {{scene_.spot_of(positions)}, positions}; }

Value Moment::call(const Function& function, std::span<const Traced> args) {
  if (function.name == "log" && args[0].is_current_spot) {
    return args[0].asset ? element(scene_.log_spot(), *args[0].asset) : scene_.log_spot();
  }
  std::vector<Operand> operands(args.begin(), args.end());
  if (is_ordering(function.name) || function.name == "==" || function.name == "!=") {
    const bool varies[] = {args[0].depends_on_path(), args[1].depends_on_path()};
    for (const int side : {0, 1}) {
      const Traced& spot = args[side];
      const Traced& level = args[1 - side];
      const bool fits = !spot.asset || level.value.width() == 1;
      if (is_ordering(function.name) && spot.positions && varies[side] && !varies[1 - side] && fits) {
        return compare_positions(function, args, side);
      }
    }
    // A fixing of 58.1 is at 70% of 83, though the doubles may say otherwise. The host does this, at no cost per path.
    if (!varies[0] && !varies[1]) {
      constexpr double kTieTolerance = 1e-14;
      const Value other = args[1].value;
      operands[0].value = select(abs(args[0].value - other) < kTieTolerance * abs(other), other, args[0].value);
    }
  }
  return function.value(operands);
}

Value Moment::compare_positions(const Function& relation, std::span<const Traced> args, int spot_side) {
  const Traced& spot = args[spot_side];
  const Traced& level = args[1 - spot_side];
  const auto pick = [&](Value all) { return spot.asset ? element(all, *spot.asset) : all; };
  std::array<Operand, 2> sides;
  sides[spot_side] = {pick(*spot.positions), false};
  // Where positions are logarithms, that of a level of zero or less is minus infinity, which compares rightly.
  sides[1 - spot_side] = {pick(scene_.position_of(for_each_asset(level.value))), level.may_be_nan};
  return relation.value(sides);
}

Value Moment::over_assets(Role role, const Operand& array) {
  const Value values = for_each_asset(array.value);
  switch (role) {
    case Role::sum: return reduce(Op::add, values);
    case Role::mean: return reduce(Op::add, values) / values.width();
    case Role::product: return reduce(Op::multiply, values);
    case Role::least: return reduce(Op::min, values);
    case Role::greatest: return reduce(Op::max, values);
    default:
      return reduce(role == Role::any ? Op::max : Op::min, conjunction({values, array.may_be_nan}, kAlways).value);
  }
}

Value Moment::survival(Role role, std::span<const Traced> levels) {
  // As far out of reach as the logarithm of a level of zero or less, but distances from it stay finite.
  constexpr double kFarBelow = -80;
  const auto position_of = [&](const Traced& level) {
    const Value position = scene_.position_of(for_each_asset(level.value));
    return select(seam(position > -kUnbounded), position, kFarBelow);
  };
  Barriers barriers;
  if (role != Role::stays_below) barriers.lower = position_of(levels.front());
  if (role != Role::stays_above) barriers.upper = position_of(levels.back());
  return unless_nan(unless_nan(survive_step(scene_, barriers, 1), levels.front()), levels.back());
}

Value Moment::for_each_asset(Value value) {
  const int width = static_cast<int>(script_.assets.size());
  if (const std::optional<double> literal = value.literal(); literal && width > 1) value = scene_.parameter(*literal);
  return stretch(value, width);
}

}  // namespace pathfold::script
