#include "script/script_product.hpp"

#include <algorithm>
#include <memory>
#include <set>
#include <utility>

#include "products/exercisable.hpp"
#include "script/moment.hpp"
#include "script/parser.hpp"

namespace pathfold {
namespace script {
namespace {

std::optional<Source> read_source(Fields& fields) {
  const bool is_inline = fields.has("script");
  if (is_inline != fields.has("script_file")) {
    return is_inline ? Source::from_key(fields, "script") : Source::from_file(fields, "script_file");
  }
  fields.problem("script", is_inline ? "cannot be given with `script_file`; expected only one of the two"
                                     : "missing; expected the text of a script, or a file's name in `script_file`");
  return std::nullopt;
}

// Within one step, each extreme and each chance of no touch is exact alone, but they ignore one another: the highest
// spot ignores the lowest. Short steps make it rare that two of them matter in the same step.
void shorten_steps_for_joint_extremes(const CheckedScript& script, Contract& contract) {
  constexpr double kStepsPerYear = 512;
  constexpr double kFewestSteps = 128;
  std::set<std::pair<Role, std::size_t>> kinds;
  for (std::size_t term = 0; term < script.meanings.size(); ++term) {
    const Role role = script.meanings[term].role;
    if (is_continuous(role)) kinds.emplace(role, is_survival(role) ? term : 0);
  }
  if (kinds.size() <= 1) return;

  for (Event& event : contract.events) {
    if (!event.continuous) continue;
    const double length = event.times.back() - std::max(event.times.front(), 0.0);
    if (length > kSameTime) event.steps_per_year = std::max(kStepsPerYear, kFewestSteps / length);
  }
}

Contract make_contract(CheckedScript checked, ExerciseRights rights) {
  const auto bound = std::make_shared<BoundScript>(BoundScript{std::move(checked)});
  const CheckedScript& script = bound->script;
  Contract contract{.assets = script.assets, .exercise = std::move(rights)};
  for (const ScriptVariable& variable : script.variables) {
    // Only `alive` is read before the script sets it.
    const std::vector<double> ones(variable.is_array ? script.assets.size() : 1, 1.0);
    bound->storage.push_back(variable.is_carried ? contract.variable(ones) : Variable{});
  }
  for (const std::vector<double>& times : script.payments) bound->payments.push_back(contract.payment(times));
  if (script.has_exercise) bound->exercise = plan_exercise(script, contract.exercise);

  for (const Observation& observation : script.observations) {
    contract.on({observation.time},
                [kept = bound->storage[observation.variable]](Scene& scene) { scene[kept] = scene.spot(); });
  }
  if (!script.syntax.opening.empty()) {
    contract.on({script.opening_time}, [bound](Scene& scene) { Moment(*bound, scene).run_opening(); });
  }
  for (std::size_t block = 0; block < script.blocks.size(); ++block) {
    const std::vector<double>& times = script.blocks[block].times;
    const auto body = [bound, block](Scene& scene) { Moment(*bound, scene).run_block(block); };
    if (script.syntax.blocks[block].continuous) {
      contract.throughout(times.front(), times.back(), body);
    } else {
      contract.on(times, body);
    }
  }
  shorten_steps_for_joint_extremes(script, contract);

  std::vector<Variable> outputs;
  for (const Report& report : script.syntax.reports) {
    outputs.push_back(contract.variable(0.0));
    contract.report(report.name.text, outputs.back());
  }
  if (!outputs.empty()) {
    contract.on({script.maturity}, [bound, outputs](Scene& scene) { Moment(*bound, scene).run_reports(outputs); });
  }
  return contract;
}

}  // namespace
}  // namespace script

Contract read_script(Fields& fields, std::span<const AssetName> assets) {
  const script::ScriptTerms terms = script::read_script_terms(fields, assets);
  std::optional<script::Source> source = script::read_source(fields);
  std::optional<script::Syntax> syntax = source ? script::parse_script(*source) : std::nullopt;
  if (!syntax) return {};

  script::CheckedScript checked = script::resolve(std::move(*syntax), terms, fields, *source);
  script::check_flow(checked, *source);
  if (!terms.assets.empty()) script::infer_shapes(checked, *source);
  ExerciseRights settings;
  if (checked.has_exercise) read_training_keys(fields, settings);
  if (!fields.is_good()) return {};
  Contract contract = script::make_contract(std::move(checked), std::move(settings));
  const std::vector<Party>& parties = contract.exercise.parties;
  if (contract.exercise.dual && std::ranges::count(parties, parties[0]) != std::ssize(parties)) {
    fields.problem("dual_bound", "needs one party to hold every right, but both holder and issuer can `exercise`");
  }
  return contract;
}

}  // namespace pathfold
