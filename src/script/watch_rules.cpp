#include "script/watch_rules.hpp"

#include <algorithm>

namespace pathfold::script {
namespace {

// What a term makes of the value that the assigned variable had. It passes through sums, fixed factors and the arms of
// an `if`. Anything else may bound it, as `min` or a chance of no touch does.
struct OldValue {
  bool is_passed_on = false;
  const Word* changed_by = nullptr;  // the first operator on the way
};

}  // namespace

void refuse_running_total(Resolution& in, const Statement& assignment) {
  const CheckedScript& script = in.script;
  const auto target = script.variable_named.find(assignment.word.text);
  if (target == script.variable_named.end()) return;
  const auto is_fixed = [&](int arg) {
    return script.meanings[arg].role == Role::literal || script.meanings[arg].role == Role::constant;
  };
  const auto [first, root] = assignment.value;
  std::vector<OldValue> found(root - first + 1);
  for (int i = first; i <= root; ++i) {
    const Term& term = script.syntax.terms[i];
    const std::string& sign = term.word.text;
    OldValue& old = found[i - first];
    old.is_passed_on = script.meanings[i].role == Role::variable && script.meanings[i].index == target->second;
    const bool compounds = (sign == "*" || sign == "/") && std::ranges::any_of(term.args, is_fixed);
    const bool changes = term.args.size() == 2 && (sign == "+" || sign == "-" || compounds);
    const bool chooses = term.args.size() == 3 && sign == "if";
    if (!changes && !chooses) continue;
    for (const int arg : std::span(term.args).last(2)) {
      const OldValue& operand = found[arg - first];
      if (!operand.is_passed_on || old.changed_by != nullptr) continue;
      old = {true, operand.changed_by == nullptr && changes ? &term.word : operand.changed_by};
    }
  }
  if (const Word* word = found.back().changed_by)
    in.fail(*word, "in `throughout` this would depend on the number of time steps; expected it on a schedule");
}

void refuse_watching_several_assets(Resolution& in) {
  const CheckedScript& script = in.script;
  std::optional<int> watched;
  for (std::size_t i = 0; i < script.meanings.size(); ++i) {
    if (!is_continuous(script.meanings[i].role)) continue;
    // An index follows its array at once.
    const bool is_indexed =
        i + 1 < script.syntax.terms.size() && script.syntax.terms[i + 1].kind == Term::Kind::element;
    if (is_indexed && script.meanings[i + 1].role == Role::broken) continue;
    if (is_indexed && !watched) watched = script.meanings[i + 1].index;
    if (is_indexed && watched == script.meanings[i + 1].index) continue;
    in.fail(script.syntax.terms[i].word,
            "continuous monitoring is for one asset of a trade, as in lowest_spot[1]; to watch "
            "several, use a schedule such as daily closes");
  }
}

}  // namespace pathfold::script
