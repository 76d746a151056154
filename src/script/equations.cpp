#include "script/equations.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

#include "input/nearest_name.hpp"
#include "input/text.hpp"
#include "script/script_terms.hpp"

namespace pathfold::script {
namespace {

template <class Visit>
void for_each_formula(const Equations& equations, const Visit& visit) {
  for (const Equation& equation : equations.variables) {
    for (const Formula* formula : {&equation.initial, &equation.bound, &equation.drift}) visit(*formula);
    for (const Loading& loading : equation.diffusion) visit(loading.formula);
  }
  for (const FactorCorrelation& correlation : equations.correlations) visit(correlation.formula);
}

class EquationReader {
 public:
  explicit EquationReader(Fields& fields) : fields_(fields), states_(fields.table("state")) {}

  std::optional<Equations> read() {
    const std::vector<std::string> variables = states_.keys();
    if (variables.empty() || variables.size() > kMaxStateVariables) {
      fields_.problem("state", fmt::format("has {} variables; expected 1 to {}, the first being the spot",
                                           variables.size(), kMaxStateVariables));
      fields_.has("parameters");
      fields_.has("correlations");
      return std::nullopt;
    }
    names_.resize(variables.size());
    names_.insert(names_.end(), {"time", "rate", "dividend_yield"});
    for (std::size_t i = 0; i < variables.size(); ++i) {
      if (is_free(states_, variables[i])) names_[i] = variables[i];
    }
    equations_.variables.resize(variables.size());
    const std::vector<std::string> parameters = read_parameters();
    if (parameters.size() > kMaxModelParameters) return std::nullopt;
    for (std::size_t i = 0; i < variables.size(); ++i) read_equation(variables[i], i);
    equations_.factors = static_cast<int>(factors_.size());
    if (fields_.has("correlations")) read_correlations(fields_.table("correlations"));
    if (!fields_.is_good()) return std::nullopt;

    refuse_unused(parameters);
    for (const Equation& equation : equations_.variables) {
      if (equation.scheme == Scheme::milstein) refuse_cross_terms(equation);
    }
    return fields_.is_good() ? std::optional(std::move(equations_)) : std::nullopt;
  }

 private:
  bool is_free(Fields& table, const std::string& key) {
    return check_name(table, key, std::ranges::count(names_, key) > 0);
  }

  std::vector<std::string> read_parameters() {
    if (!fields_.has("parameters")) return {};
    Fields table = fields_.table("parameters");
    const std::vector<std::string> keys = table.keys();
    if (keys.size() > kMaxModelParameters) {
      fields_.problem("parameters", fmt::format("has {} keys; expected at most {}", keys.size(), kMaxModelParameters));
      fields_.has("correlations");
      return keys;
    }
    for (const std::string& key : keys) {
      names_.push_back(is_free(table, key) ? key : "");
      equations_.parameters.push_back(table.number(key, kAnyNumber));
      equations_.parameter_names.push_back(key);
    }
    return keys;
  }

  // Text, or a number, which becomes a parameter so that assets that differ only in it share their code.
  Formula read_formula(Fields& table, std::string_view key, Range range = kAnyNumber) {
    if (!table.has(key)) {
      table.missing(key, "a number, or an expression in quotes");
      return {};
    }
    if (!table.is_text(key)) {
      equations_.parameters.push_back(table.number(key, range));
      equations_.parameter_names.push_back(key == "floor" || key == "absorb" ? "" : owner_ + "." + std::string(key));
      return Formula::of_input(equations_.first_parameter() + static_cast<int>(equations_.parameters.size()) - 1);
    }
    std::optional<Source> source = Source::from_key(table, key);
    return source ? Formula::parse(*source, names_).value_or(Formula()) : Formula();
  }

  Formula read_constant(Fields& table, std::string_view key) {
    Formula formula = read_formula(table, key);
    for (int input = 0; input < equations_.first_parameter(); ++input) {
      if (!formula.reads(input)) continue;
      table.problem(key, fmt::format("depends on \"{}\"; expected only numbers and parameters", names_[input]));
      break;
    }
    return formula;
  }

  void read_equation(const std::string& name, std::size_t index) {
    Fields table = states_.table(name);
    Equation& equation = equations_.variables[index];
    equation.name = owner_ = name;
    const std::string scheme = table.choice("scheme", {"euler", "log_euler", "milstein"}, "euler");
    equation.scheme = scheme == "euler" ? Scheme::euler : scheme == "milstein" ? Scheme::milstein : Scheme::log_euler;
    if (index > 0) {
      equation.initial = read_constant(table, "initial");
    } else if (table.has("initial")) {
      table.problem("initial",
                    "the first variable is the spot, which starts at the asset's `spot`; remove this key, "
                    "or put the spot's equation first");
    }
    equation.drift = read_formula(table, "drift");
    if (table.is_table("diffusion")) {
      Fields loadings = table.table("diffusion");
      for (const std::string& factor : loadings.keys()) add_loading(equation, loadings, factor, factor);
    } else if (table.has("diffusion") || index == 0) {
      add_loading(equation, table, "diffusion", name);
    }
    read_boundary(table, equation);
    table.refuse_unknown_keys();
  }

  void add_loading(Equation& equation, Fields& table, const std::string& key, const std::string& factor) {
    const auto index = static_cast<std::size_t>(std::ranges::find(factors_, factor) - factors_.begin());
    if (index == kMaxFactors) {
      table.problem(key, fmt::format("a model has at most {} Brownian factors", kMaxFactors));
      return;
    }
    if (index == factors_.size()) factors_.push_back(factor);
    equation.diffusion.push_back({static_cast<int>(index), read_formula(table, key)});
  }

  void read_boundary(Fields& table, Equation& equation) {
    const bool has_floor = table.has("floor");
    const bool absorbs = table.has("absorb");
    if (!has_floor && !absorbs) return;
    const std::string_view key = absorbs ? "absorb" : "floor";
    equation.boundary = absorbs ? Boundary::absorb : Boundary::floor;
    equation.bound = read_constant(table, key);
    if (has_floor && absorbs) {
      table.problem(key, "cannot be given with `floor`; expected only one of the two");
    } else if (equation.scheme == Scheme::log_euler) {
      table.problem(key,
                    "does not go with \"log_euler\", which keeps the variable positive; expected \"euler\" or "
                    "\"milstein\" as the scheme");
    }
  }

  std::optional<int> find_factor(Fields& table, const std::string& key) {
    const auto found = std::ranges::find(factors_, key);
    if (found != factors_.end()) return static_cast<int>(found - factors_.begin());
    const std::vector<std::string_view> known(factors_.begin(), factors_.end());
    table.problem(key, "unknown Brownian factor; " + suggest_name(key, known));
    return std::nullopt;
  }

  void read_correlations(Fields table) {
    std::set<std::pair<int, int>> seen;
    for (const std::string& first_key : table.keys()) {
      const std::optional<int> first = find_factor(table, first_key);
      if (!first) continue;
      Fields row = table.table(first_key);
      owner_ = "correlations." + first_key;
      for (const std::string& key : row.keys()) {
        const std::optional<int> second = find_factor(row, key);
        if (!second) continue;
        const auto [column, line] = std::minmax(*first, *second);
        if (column == line || !seen.emplace(column, line).second) {
          row.problem(key, "expected each pair of different factors once");
        } else {
          equations_.correlations.push_back({line, column, read_formula(row, key, kCorrelationRange)});
        }
      }
    }
  }

  void refuse_unused(const std::vector<std::string>& parameters) {
    for (std::size_t i = 0; i < parameters.size(); ++i) {
      if (equations_.reads(equations_.first_parameter() + static_cast<int>(i))) continue;
      fields_.table("parameters").problem(parameters[i], "no equation uses it; check the spelling, or remove it");
    }
    if (fields_.has("dividend_yield") && !equations_.reads(equations_.input(StepInput::dividend_yield))) {
      fields_.problem("dividend_yield", "no equation uses it; expected a drift such as (rate - dividend_yield) * S");
    }
  }

  // Milstein's step needs the Levy area of two factors if a coefficient of one moves with the other.
  void refuse_cross_terms(const Equation& equation) {
    for (const Loading& loading : equation.diffusion) {
      for (int other = 0; other < static_cast<int>(equations_.variables.size()); ++other) {
        if (!loading.formula.reads(other)) continue;
        for (const Loading& driver : equations_.variables[other].diffusion) {
          if (driver.factor == loading.factor) continue;
          states_.table(equation.name)
              .problem("scheme", fmt::format("Milstein would need cross terms, as the coefficient of factor {} depends "
                                             "on \"{}\", which factor {} drives; expected \"euler\" or \"log_euler\"",
                                             in_quotes(factors_[loading.factor]), names_[other],
                                             in_quotes(factors_[driver.factor])));
          return;
        }
      }
    }
  }

  Fields& fields_;
  Fields states_;
  Equations equations_;
  std::string owner_;               // of the numbers that are being read
  std::vector<std::string> names_;  // by input
  std::vector<std::string> factors_;
};

}  // namespace

bool Equations::reads(int input) const {
  bool found = false;
  for_each_formula(*this, [&](const Formula& formula) { found = found || formula.reads(input); });
  return found;
}

std::string Equations::structure() const {
  std::string text;
  for (const Equation& equation : variables) {
    text +=
        fmt::format("{} {} {}", equation.name, static_cast<int>(equation.scheme), static_cast<int>(equation.boundary));
    for (const Loading& loading : equation.diffusion) text += fmt::format(" {}", loading.factor);
    text += ';';
  }
  for (const FactorCorrelation& correlation : correlations) {
    text += fmt::format("{} {};", correlation.row, correlation.column);
  }
  for_each_formula(*this, [&](const Formula& formula) { text += formula.structure() + ';'; });
  return text;
}

std::optional<Equations> read_equations(Fields& fields) { return EquationReader(fields).read(); }

}  // namespace pathfold::script
