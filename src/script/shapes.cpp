// Finds which terms and variables are arrays and which may be NaN. Both spread from operands to their users.
#include <fmt/core.h>

#include <algorithm>

#include "script/checked_script.hpp"

namespace pathfold::script {
namespace {

// A property that passes along links, in time linear in their number.
class Spread {
 public:
  explicit Spread(std::size_t size) : links_(size), has_(size) {}

  int add() {
    links_.emplace_back();
    has_.push_back(false);
    return static_cast<int>(has_.size()) - 1;
  }

  void link(int from, int to) { has_[from] ? mark(to) : links_[from].push_back(to); }

  void mark(int start) {
    std::vector<int> pending{start};
    while (!pending.empty()) {
      const int next = pending.back();
      pending.pop_back();
      has_[next] = true;
      pending.insert(pending.end(), links_[next].begin(), links_[next].end());
      links_[next].clear();
    }
  }

  bool has(int vertex) const { return has_[vertex]; }

 private:
  std::vector<std::vector<int>> links_;
  std::vector<bool> has_;
};

// The vertices of both graphs are the terms, then the variables.
class Shapes {
 public:
  Shapes(CheckedScript& script, Source& source)
      : script_(script),
        source_(source),
        terms_(static_cast<int>(script.meanings.size())),
        arrays_(terms_ + script.variables.size()),
        nans_(terms_ + script.variables.size()) {}

  void run() {
    find_scale_variables();
    for (const Observation& observation : script_.observations) arrays_.mark(terms_ + observation.variable);
    for (int term = 0; term < terms_; ++term) link_term(term);
    link_body(script_.syntax.opening, nans_.add());
    for (const Block& block : script_.syntax.blocks) link_body(block.body, terms_ + CheckedScript::kAlive);

    // With one asset an array is a number.
    const bool has_arrays = script_.assets.size() > 1;
    const auto settle = [&](auto& item, int vertex) {
      item.is_array = has_arrays && arrays_.has(vertex);
      item.may_be_nan = nans_.has(vertex);
    };
    for (int term = 0; term < terms_; ++term) settle(script_.meanings[term], term);
    for (int i = 0; i < static_cast<int>(script_.variables.size()); ++i) settle(script_.variables[i], terms_ + i);
    if (has_arrays) check_widths();
  }

 private:
  // A finite value other than 0, so that no sum, product or quotient with it is NaN.
  bool is_scale(int term) const {
    const Meaning& meaning = script_.meanings[term];
    switch (meaning.role) {
      case Role::literal: return script_.syntax.terms[term].number != 0.0;
      case Role::constant:
      case Role::per_date: return !has_zero_[meaning.index];
      case Role::spot_today: return !script_.has_zero_fixing;
      case Role::variable: return is_scale_variable_[meaning.index];
      case Role::element: return is_scale(script_.syntax.terms[term].args[0]);
      default: return false;
    }
  }

  void find_scale_variables() {
    for (const ScriptVariable& variable : script_.variables) {
      is_scale_variable_.push_back(variable.is_settled && !script_.has_zero_fixing);
    }
    for (const Statement& statement : script_.syntax.opening) {
      const auto target = script_.variable_named.find(statement.word.text);
      if (target == script_.variable_named.end() || !script_.variables[target->second].is_definition) continue;
      is_scale_variable_[target->second] = is_scale(statement.value.root);
    }
  }

  bool makes_nan(int term) const {
    const Meaning& meaning = script_.meanings[term];
    if (meaning.role != Role::function) {
      return meaning.role == Role::sum || meaning.role == Role::mean || meaning.role == Role::product ||
             meaning.role == Role::model_state;
    }
    if (meaning.function->makes_nan != MakesNan::unless_scaled) return meaning.function->makes_nan != MakesNan::never;
    return std::ranges::none_of(script_.syntax.terms[term].args, [&](int arg) { return is_scale(arg); });
  }

  void link_term(int term) {
    const Meaning& meaning = script_.meanings[term];
    const Role role = meaning.role;
    if (meaning.is_array || (role >= Role::spot && role <= Role::model_state) || is_survival(role)) arrays_.mark(term);
    if (makes_nan(term)) nans_.mark(term);
    if (role == Role::variable) {
      arrays_.link(terms_ + meaning.index, term);
      nans_.link(terms_ + meaning.index, term);
    }
    for (const int arg : script_.syntax.terms[term].args) {
      if (role == Role::function) arrays_.link(arg, term);
      nans_.link(arg, term);
    }
  }

  // `decider` stands for the conditions that lead here: if one is NaN, so is whatever the statements set.
  void link_body(const std::vector<Statement>& body, int decider) {
    for (const Statement& statement : body) {
      if (statement.kind == Statement::Kind::stop) nans_.link(decider, terms_ + CheckedScript::kAlive);
      if (const auto target = script_.variable_named.find(statement.word.text);
          target != script_.variable_named.end()) {
        arrays_.link(statement.value.root, terms_ + target->second);
        nans_.link(statement.value.root, terms_ + target->second);
        nans_.link(decider, terms_ + target->second);
      }
      int so_far = decider;
      for (const Branch& branch : statement.branches) {
        const int inner = nans_.add();
        nans_.link(so_far, inner);
        if (branch.condition) nans_.link(branch.condition->root, inner);
        link_body(branch.body, inner);
        so_far = inner;
      }
    }
  }

  void expect_number(Expression expression, std::string_view what, std::string_view remedy) {
    if (!script_.meanings[expression.root].is_array) return;
    source_.problem(script_.syntax.terms[expression.root].word.at,
                    fmt::format("{} must be one number, but this has one for each of the {} assets; pick one with "
                                "[NAME], or use {}",
                                what, script_.assets.size(), remedy));
  }

  void check_widths() {
    constexpr std::string_view kReductions = "min, max, sum, mean or product";
    const auto check = [&](const Statement& statement) {
      if (statement.kind == Statement::Kind::pay) expect_number(statement.value, "a payment", kReductions);
      if (statement.kind == Statement::Kind::exercise)
        expect_number(statement.value, "an exercise amount", kReductions);
      for (const Branch& branch : statement.branches) {
        if (branch.condition) expect_number(*branch.condition, "the condition of an `if` block", "any or all");
      }
    };
    // An unknown name may have been meant as an array.
    const bool knows_every_name = !source_.has_problems();
    for (const Block& block : script_.syntax.blocks) for_each_statement(block.body, check);
    for (const Report& report : script_.syntax.reports) expect_number(report.value, "a report", kReductions);
    for (int i = 0; i < terms_ && knows_every_name; ++i) {
      const Term& term = script_.syntax.terms[i];
      const Role role = script_.meanings[i].role;
      if ((is_reduction(role) || role == Role::element) && !script_.meanings[term.args[0]].is_array) {
        source_.problem(term.word.at, "this needs a value for each asset, but is given one number");
      }
    }
  }

  std::vector<bool> find_zeros() const {
    std::vector<bool> has_zero;
    for (const std::vector<double>& values : script_.constants) has_zero.push_back(std::ranges::count(values, 0.0) > 0);
    return has_zero;
  }

  CheckedScript& script_;
  Source& source_;
  int terms_;
  Spread arrays_;
  Spread nans_;
  std::vector<bool> has_zero_ = find_zeros();  // by constant
  std::vector<bool> is_scale_variable_;
};

}  // namespace

void infer_shapes(CheckedScript& script, Source& source) { Shapes(script, source).run(); }

}  // namespace pathfold::script
