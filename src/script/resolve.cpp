// The first pass of checking: declares the variables, dates the blocks, and resolves each statement where it stands.
#include <algorithm>
#include <set>
#include <utility>

#include "script/meanings.hpp"
#include "script/payments.hpp"
#include "script/watch_rules.hpp"

namespace pathfold::script {
namespace {

class Resolver {
 public:
  explicit Resolver(Resolution& resolution)
      : in_(resolution),
        script_(resolution.script),
        syntax_(script_.syntax),
        meanings_(resolution),
        payments_(resolution) {}

  void run() {
    declare_variables(syntax_.opening);
    for (const Block& block : syntax_.blocks) {
      declare_variables(block.body);
      script_.blocks.push_back({times_of(block)});
    }
    resolve_opening();
    for (int i = 0; i < static_cast<int>(syntax_.blocks.size()); ++i) {
      const Block& block = syntax_.blocks[i];
      resolve_body(block.body,
                   {block.continuous ? Site::Kind::continuous : Site::Kind::dated, script_.blocks[i].times, i});
    }
    std::set<std::string_view> reported;
    for (const Report& report : syntax_.reports) {
      if (!reported.insert(report.name.text).second)
        in_.fail(report.name, "\"{}\" is reported twice", report.name.text);
      meanings_.resolve(report.value, {Site::Kind::report, {&script_.maturity, 1}});
    }
    if (!pays_ && reported.empty())
      in_.source.problem(0, "the script has no `pay` and no `report`, so it has no result");
    if (in_.terms.assets.size() > 1) refuse_watching_several_assets(in_);
    in_.refuse_unused_names();
    if (!in_.source.has_problems()) payments_.refuse_unused_keys();
  }

 private:
  std::vector<double> times_of(const Block& block) {
    if (!block.schedule) {
      in_.use("start");
      return {in_.terms.window.start, in_.terms.window.end};
    }
    const std::span<const double> times = in_.dates_named(*block.schedule);
    if (times.empty() || !in_.has_room_for(times.size(), *block.schedule)) return {};
    if (times.back() > script_.maturity + kSameTime) {
      in_.fail(*block.schedule, "{} is after the maturity, {}; only a payment can be later", in_.when(times.back()),
               in_.when(script_.maturity));
      return {};
    }
    if (!block.continuous) return {times.begin(), times.end()};
    if (times.size() == 2) return {times.front(), times.back()};
    in_.fail(*block.schedule, "`throughout` needs two dates, the first and the last; \"{}\" has {}",
             block.schedule->text, times.size());
    return {};
  }

  void declare_variables(const std::vector<Statement>& body) {
    for_each_statement(body, [&](const Statement& statement) {
      const Word& word = statement.word;
      if (statement.kind != Statement::Kind::assign || script_.variable_named.contains(word.text)) return;
      if (in_.use(word.text) != nullptr || std::ranges::count(built_in_names(), word.text) > 0) {
        in_.fail(word, "\"{}\" is not a variable, so it cannot be set; expected another name", word.text);
      } else if (script_.variable_named.size() == kMaxVariables) {
        if (!std::exchange(in_.has_too_many_variables, true))
          in_.fail(word, "a script has at most {} variables", kMaxVariables);
      } else {
        script_.variable_named[word.text] = static_cast<int>(script_.variables.size());
        script_.variables.push_back({word.text});
      }
    });
  }

  // The opening runs before every block, and no later than it must: today, or on the last date that it observes.
  void resolve_opening() {
    double latest = script_.maturity;
    for (const BlockPlan& block : script_.blocks) {
      if (!block.times.empty()) latest = std::min(latest, block.times.front());
    }
    for (const Statement& statement : syntax_.opening) {
      meanings_.resolve(statement.value, {Site::Kind::opening, {&latest, 1}});
    }
    script_.opening_time = std::min(latest, 0.0);
    for (const Observation& observation : script_.observations) {
      script_.opening_time = std::max(script_.opening_time, std::min(observation.time, latest));
    }
  }

  void resolve_body(const std::vector<Statement>& body, const Site& site) {
    const bool stops = std::ranges::count(body, Statement::Kind::stop, &Statement::kind) > 0;
    script_.has_stop = script_.has_stop || stops;
    for (const Statement& statement : body) {
      meanings_.resolve(statement.value, site);
      pays_ = pays_ || statement.kind == Statement::Kind::pay;
      if (statement.kind == Statement::Kind::pay) payments_.resolve(statement, site, stops);
      if (statement.kind == Statement::Kind::exercise) resolve_exercise(statement, site);
      if (statement.kind == Statement::Kind::assign && site.kind == Site::Kind::continuous)
        refuse_running_total(in_, statement);
      for (const Branch& branch : statement.branches) {
        if (branch.condition) meanings_.resolve(*branch.condition, site);
        resolve_body(branch.body, site);
      }
    }
  }

  void resolve_exercise(const Statement& exercise, const Site& site) {
    script_.has_stop = true;
    script_.has_exercise = true;
    pays_ = true;
    if (site.kind != Site::Kind::continuous) return payments_.resolve(exercise, site, true);
    in_.fail(exercise.word,
             "`exercise` needs dates; expected it in an `on` block, with a schedule as fine as you need");
  }

  Resolution& in_;
  CheckedScript& script_;
  const Syntax& syntax_;
  TermResolver meanings_;
  PaymentResolver payments_;
  bool pays_ = false;
};

}  // namespace

CheckedScript resolve(Syntax syntax, const ScriptTerms& terms, Fields& fields, Source& source) {
  CheckedScript script{.syntax = std::move(syntax), .assets = terms.asset_indices, .maturity = terms.expiry.maturity};
  script.has_zero_fixing = std::ranges::any_of(terms.assets, &AssetName::has_zero_fixing);
  script.meanings.resize(script.syntax.terms.size());
  Resolution resolution(script, terms, fields, source);
  Resolver(resolution).run();
  return script;
}

}  // namespace pathfold::script
