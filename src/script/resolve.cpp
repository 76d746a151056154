// Gives each name of a script its meaning, and checks that nothing is used before its date.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <set>
#include <utility>

#include "script/checked_script.hpp"

namespace pathfold::script {
namespace {

struct Special {
  std::string_view name;
  std::size_t operands;
  Role role;
};

// With more operands, min and max are elementwise functions.
constexpr std::array<Special, 10> kSpecials{{{"sum", 1, Role::sum},
                                             {"mean", 1, Role::mean},
                                             {"product", 1, Role::product},
                                             {"min", 1, Role::least},
                                             {"max", 1, Role::greatest},
                                             {"any", 1, Role::any},
                                             {"all", 1, Role::all},
                                             {"stays_above", 1, Role::stays_above},
                                             {"stays_below", 1, Role::stays_below},
                                             {"stays_between", 2, Role::stays_between}}};

// Where an expression stands.
struct Site {
  enum class Kind { opening, dated, continuous, report };

  Kind kind;
  std::span<const double> times;  // none if unknown
  int block = -1;
};

class Resolver {
 public:
  Resolver(CheckedScript& script, const ScriptTerms& terms, Fields& fields, Source& source)
      : script_(script), syntax_(script.syntax), terms_(terms), fields_(fields), source_(source) {}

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
      if (!reported.insert(report.name.text).second) fail(report.name, "\"{}\" is reported twice", report.name.text);
      resolve_expression(report.value, {Site::Kind::report, {&script_.maturity, 1}});
    }
    if (!pays_ && reported.empty()) source_.problem(0, "the script has no `pay` and no `report`, so it has no result");
    if (terms_.assets.size() > 1) refuse_watching_several_assets();
    refuse_unused();
  }

 private:
  template <class... Args>
  Meaning fail(const Word& word, fmt::format_string<Args...> format, Args&&... args) {
    source_.problem(word.at, fmt::format(format, std::forward<Args>(args)...));
    return {};
  }

  std::string when(double time) const { return fields_.clock().describe(time); }

  const Given* use(std::string_view name) {
    const auto found = terms_.names.find(name);
    if (found == terms_.names.end()) return nullptr;
    used_.insert(found->first);
    return &found->second;
  }

  // A misspelt name is one problem: what it stands for does not count as unused.
  Meaning unknown(std::string_view what, const Word& word, bool dates_only) {
    if (++unknown_names_ > kMaxProblemsShown) return {};
    std::vector<std::string> known;
    for (const auto& [name, given] : terms_.names) {
      if (!dates_only || given.kind == Given::Kind::dates) known.push_back(name);
    }
    if (!dates_only) {
      for (const auto& [name, index] : script_.variable_named) known.push_back(name);
      known.insert(known.end(), built_in_names().begin(), built_in_names().end());
    }
    if (const auto meant = source_.unknown(what, word, known)) use(*meant);
    return {};
  }

  // Empty after a problem.
  std::span<const double> dates_named(const Word& word) {
    const Given* given = use(word.text);
    if (given != nullptr && given->kind == Given::Kind::dates) return given->values;
    if (given == nullptr) {
      unknown("date or schedule", word, true);
    } else if (given->kind != Given::Kind::broken) {
      fail(word, "\"{}\" is a parameter; expected a name from `schedules` or `dates`", word.text);
    }
    return {};
  }

  // Each block and each of its ways to pay keeps a list of dates.
  bool has_room_for(std::size_t dates, const Word& word) {
    const bool had_room = dates_kept_ <= kMaxDatesKept;
    dates_kept_ += dates;
    if (had_room && dates_kept_ > kMaxDatesKept) {
      fail(word, "the blocks and payments of a script have at most {} dates in all", kMaxDatesKept);
    }
    return dates_kept_ <= kMaxDatesKept;
  }

  std::vector<double> times_of(const Block& block) {
    if (!block.schedule) {
      use("start");
      return {terms_.window.start, terms_.window.end};
    }
    const std::span<const double> times = dates_named(*block.schedule);
    if (times.empty() || !has_room_for(times.size(), *block.schedule)) return {};
    if (times.back() > script_.maturity + kSameTime) {
      fail(*block.schedule, "{} is after the maturity, {}; only a payment can be later", when(times.back()),
           when(script_.maturity));
      return {};
    }
    if (!block.continuous) return {times.begin(), times.end()};
    if (times.size() == 2) return {times.front(), times.back()};
    fail(*block.schedule, "`throughout` needs two dates, the first and the last; \"{}\" has {}", block.schedule->text,
         times.size());
    return {};
  }

  void declare_variables(const std::vector<Statement>& body) {
    for_each_statement(body, [&](const Statement& statement) {
      const Word& word = statement.word;
      if (statement.kind != Statement::Kind::assign || script_.variable_named.contains(word.text)) return;
      if (use(word.text) != nullptr || std::ranges::count(built_in_names(), word.text) > 0) {
        fail(word, "\"{}\" is not a variable, so it cannot be set; expected another name", word.text);
      } else if (script_.variable_named.size() == kMaxVariables) {
        if (!std::exchange(has_too_many_, true)) fail(word, "a script has at most {} variables", kMaxVariables);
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
      resolve_expression(statement.value, {Site::Kind::opening, {&latest, 1}});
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
      resolve_expression(statement.value, site);
      if (statement.kind == Statement::Kind::pay) resolve_payment(statement, site, stops);
      if (statement.kind == Statement::Kind::exercise) resolve_exercise(statement, site);
      if (statement.kind == Statement::Kind::assign && site.kind == Site::Kind::continuous)
        refuse_running_total(statement);
      for (const Branch& branch : statement.branches) {
        if (branch.condition) resolve_expression(*branch.condition, site);
        resolve_body(branch.body, site);
      }
    }
  }

  // A continuous block runs once per step of the grid, so x += y or x *= 0.99 in it would count steps.
  void refuse_running_total(const Statement& assignment) {
    const Term& root = syntax_.terms[assignment.value.root];
    const std::string& sign = root.word.text;
    const auto is_target = [&](int arg) { return syntax_.terms[arg].word.text == assignment.word.text; };
    const auto is_fixed = [&](int arg) {
      return script_.meanings[arg].role == Role::literal || script_.meanings[arg].role == Role::constant;
    };
    const bool compounds = (sign == "*" || sign == "/") && std::ranges::any_of(root.args, is_fixed);
    if (root.args.size() == 2 && (sign == "+" || sign == "-" || compounds) &&
        std::ranges::any_of(root.args, is_target)) {
      fail(root.word, "in `throughout` this would depend on the number of time steps; expected it on a schedule");
    }
  }

  void resolve_exercise(const Statement& exercise, const Site& site) {
    script_.has_stop = true;
    script_.has_exercise = true;
    if (site.kind != Site::Kind::continuous) return resolve_payment(exercise, site, true);
    pays_ = true;
    fail(exercise.word, "`exercise` needs dates; expected it in an `on` block, with a schedule as fine as you need");
  }

  void resolve_payment(const Statement& pay, const Site& site, bool stops) {
    pays_ = true;
    const bool is_watch = site.kind == Site::Kind::continuous;
    if (is_watch && (!stops || !pay.paid_on)) {
      fail(pay.word, "a payment in `throughout` happens once, on a given date; expected {{ pay ... on DATE; stop }}");
      return;
    }
    std::string key = fmt::format("{} ", site.block);
    if (pay.paid_on) key += "on " + pay.paid_on->text;
    if (pay.paid_after) key += "after " + syntax_.terms[pay.paid_after->root].word.text;
    const auto [known, is_new] = payment_named_.emplace(key, script_.payments.size());
    script_.blocks[site.block].payment_of[pay.word.at] = known->second;
    if (!is_new || !has_room_for(site.times.size(), pay.word)) return;
    script_.payments.push_back(pay.paid_on      ? times_paid_on(*pay.paid_on, site)
                               : pay.paid_after ? times_paid_after(syntax_.terms[pay.paid_after->root], site)
                                                : default_payment_times(site.times));
  }

  std::vector<double> default_payment_times(std::span<const double> fixings) {
    uses_payment_lag_ = true;
    std::vector<double> times =
        fields_.has("payment") ? std::vector(fixings.begin(), fixings.end()) : fields_.payment_times(fixings);
    if (!fixings.empty() && fixings.back() < script_.maturity - kSameTime) return times;
    uses_payment_ = true;
    if (!times.empty()) times.back() = terms_.expiry.payment;
    return times;
  }

  std::vector<double> times_paid_on(const Word& word, const Site& site) {
    const std::span<const double> times = dates_named(word);
    if (times.empty() || site.times.empty()) return {};
    const std::size_t fixings = site.kind == Site::Kind::continuous ? 1 : site.times.size();
    if (times.size() != 1 && times.size() != fixings) {
      fail(word, "\"{}\" has {} dates; expected one{}", word.text, times.size(),
           fixings > 1 ? fmt::format(", or {}, one for each date of the block", fixings) : "");
      return {};
    }
    for (std::size_t i = 0; i < site.times.size(); ++i) {
      const double paid = times[std::min(i, times.size() - 1)];
      if (paid >= site.times[i] - kSameTime) continue;
      fail(word, "the payment on {} comes before its fixing on {}", when(paid), when(site.times[i]));
      break;
    }
    return {times.begin(), times.end()};
  }

  std::vector<double> times_paid_after(const Term& term, const Site& site) {
    std::optional<double> lag = term.number;
    if (const Given* given = lag ? nullptr : use(term.word.text)) {
      if (given->kind == Given::Kind::broken) return {};
      if (given->kind == Given::Kind::number) lag = given->values.front();
    } else if (!lag && !script_.variable_named.contains(term.word.text)) {
      unknown("parameter", term.word, false);
      return {};
    }
    if (!lag || *lag < 0 || *lag > kHorizon) {
      fail(term.word, "expected a lag of 0 to {} years, as a number or a parameter with one value", kHorizon);
      return {};
    }
    std::vector<double> times(site.times.begin(), site.times.end());
    for (double& time : times) time += *lag;
    return times;
  }

  void resolve_expression(Expression expression, const Site& site) {
    for (int i = expression.first; i <= expression.root; ++i) script_.meanings[i] = meaning_of(syntax_.terms[i], site);
  }

  Meaning meaning_of(const Term& term, const Site& site) {
    switch (term.kind) {
      case Term::Kind::number: return {Role::literal};
      case Term::Kind::name: return name(term.word, site);
      case Term::Kind::call: return call(term, site);
      case Term::Kind::element: return element_of(term);
      case Term::Kind::observation: return observation(term.word, site);
      case Term::Kind::date_count: {
        const auto count = static_cast<double>(dates_named(term.word).size());
        return constant(Role::constant, "count " + term.word.text, [&] { return std::vector{count}; });
      }
      case Term::Kind::model_state: return model_state(term.word, site);
    }
    return {};
  }

  template <class Make>
  Meaning constant(Role role, const std::string& key, const Make& make) {
    const auto [known, is_new] = constant_named_.emplace(key, script_.constants.size());
    if (is_new) script_.constants.push_back(make());
    return {role, known->second};
  }

  Meaning name(const Word& word, const Site& site) {
    if (const auto found = script_.variable_named.find(word.text); found != script_.variable_named.end()) {
      return {Role::variable, found->second};
    }
    if (word.text == "spot") return at_a_moment(Role::spot, word, site);
    if (word.text == "time") return at_a_moment(Role::time, word, site);
    if (word.text == "lowest_spot") return since_last_moment(Role::lowest_spot, word, site);
    if (word.text == "highest_spot") return since_last_moment(Role::highest_spot, word, site);
    if (word.text == "date_number") {
      if (site.kind != Site::Kind::dated) return fail(word, "date_number has a value only in an `on` block");
      return constant(Role::per_date, fmt::format("{} date_number", site.block), [&] {
        std::vector<double> numbers(site.times.size());
        std::iota(numbers.begin(), numbers.end(), 1.0);
        return numbers;
      });
    }
    const Given* given = use(word.text);
    if (given == nullptr) return has_too_many_ ? Meaning{} : unknown("name", word, false);
    if (given->kind == Given::Kind::broken) return {};
    if (given->kind == Given::Kind::per_date) return per_date(*given, word, site);
    if (given->kind == Given::Kind::dates && given->values.size() > 1) {
      return fail(word, "\"{0}\" is a schedule, not a value; its number of dates is count({0})", word.text);
    }
    Meaning meaning = constant(Role::constant, word.text, [&] { return given->values; });
    meaning.is_array = given->values.size() > 1;
    return meaning;
  }

  Meaning per_date(const Given& given, const Word& word, const Site& site) {
    const std::vector<double>& dates = use(given.schedule)->values;
    const Meaning meaning = constant(Role::per_date, fmt::format("{} {}", site.block, word.text), [&] {
      std::vector<double> values;
      for (const double time : site.times) {
        const auto date = std::ranges::lower_bound(dates, time - kSameTime);
        if (date != dates.end() && *date <= time + kSameTime) values.push_back(given.values[date - dates.begin()]);
      }
      return values;
    });
    if (site.kind == Site::Kind::dated && script_.constants[meaning.index].size() == site.times.size()) return meaning;
    return fail(word, "\"{}\" has a value only on the dates of \"{}\"; expected it in a block on those dates",
                word.text, given.schedule);
  }

  Meaning at_a_moment(Role role, const Word& word, const Site& site) {
    if (site.kind == Site::Kind::opening) {
      return fail(word, "\"{}\" has no value outside a block{}", word.text,
                  role == Role::spot ? "; name the date, as in spot(today) or spot(start)" : "");
    }
    if (site.kind == Site::Kind::continuous) {
      return fail(word,
                  "in `throughout`, \"{}\" would be seen only at the time steps; expected lowest_spot, "
                  "highest_spot, stays_above, stays_below or stays_between, or else a block on a schedule",
                  word.text);
    }
    return {role};
  }

  Meaning since_last_moment(Role role, const Word& word, const Site& site) {
    if (site.kind == Site::Kind::continuous) return {role};
    return fail(word, "\"{}\" needs continuous monitoring; expected it in a `throughout` block", word.text);
  }

  Meaning model_state(const Word& word, const Site& site) {
    for (const AssetName& asset : terms_.assets) {
      // An asset whose model has a problem lists no state at all.
      if (asset.state_names.empty() || std::ranges::count(asset.state_names, word.text) > 0) continue;
      source_.unknown("state variable", word, asset.state_names);
      return {};
    }
    if (site.kind != Site::Kind::opening && !site.times.empty() && site.times.front() < -kSameTime) {
      return fail(word, "the model's state is not known on {}, which is before today", when(site.times.front()));
    }
    return at_a_moment(Role::model_state, word, site);
  }

  Meaning observation(const Word& word, const Site& site) {
    const std::span<const double> times = dates_named(word);
    if (times.empty()) return {};
    if (times.size() > 1) return fail(word, "\"{}\" has {} dates; expected a single date", word.text, times.size());
    if (!site.times.empty() && times.front() > site.times.front() + kSameTime) {
      return fail(word, "this looks into the future: \"{}\" is {}, but the value is needed on {}{}", word.text,
                  when(times.front()), when(site.times.front()),
                  site.kind == Site::Kind::opening ? ", before the first block runs" : "");
    }
    if (word.text == "today") return {Role::spot_today};
    const auto [known, is_new] = observation_named_.emplace(word.text, script_.variables.size());
    if (is_new) {
      script_.observations.push_back({times.front(), known->second});
      script_.variables.push_back({.is_settled = times.front() <= kSameTime, .is_carried = true});
    }
    return {Role::variable, known->second};
  }

  Meaning element_of(const Term& term) {
    if (terms_.assets.empty()) return {};
    if (term.number) {
      const double number = *term.number;
      if (number >= 1 && number <= static_cast<double>(terms_.assets.size()) && number == std::floor(number)) {
        return {Role::element, static_cast<int>(number) - 1};
      }
      return fail(term.word, "expected an asset's number from 1 to {}, found {}", terms_.assets.size(), term.word.text);
    }
    const auto found = std::ranges::find(terms_.assets, term.word.text, &AssetName::name);
    if (found != terms_.assets.end()) return {Role::element, static_cast<int>(found - terms_.assets.begin())};
    std::vector<std::string> known;
    for (const AssetName& asset : terms_.assets) known.push_back(asset.name);
    source_.unknown("asset of this trade", term.word, known);
    return {};
  }

  Meaning call(const Term& term, const Site& site) {
    const auto special = std::ranges::find(kSpecials, term.word.text, &Special::name);
    if (special != kSpecials.end() && special->operands == term.args.size()) {
      return is_survival(special->role) ? since_last_moment(special->role, term.word, site) : Meaning{special->role};
    }
    if (special != kSpecials.end() && special->role != Role::least && special->role != Role::greatest) {
      return fail(term.word, "\"{}\" takes {} argument{}, found {}", term.word.text, special->operands,
                  special->operands == 1 ? "" : "s", term.args.size());
    }
    const Function* function = find_function(term, source_, special_names_);
    return function != nullptr ? Meaning{.role = Role::function, .function = function} : Meaning{};
  }

  // Within a step the extremes of different assets are drawn independently. For correlated assets that is a bias which
  // shrinks only as the square root of the step.
  void refuse_watching_several_assets() {
    std::optional<int> watched;
    for (std::size_t i = 0; i < script_.meanings.size(); ++i) {
      if (!is_continuous(script_.meanings[i].role)) continue;
      // An index follows its array at once.
      const bool is_indexed = i + 1 < syntax_.terms.size() && syntax_.terms[i + 1].kind == Term::Kind::element;
      if (is_indexed && script_.meanings[i + 1].role == Role::broken) continue;
      if (is_indexed && !watched) watched = script_.meanings[i + 1].index;
      if (is_indexed && watched == script_.meanings[i + 1].index) continue;
      fail(syntax_.terms[i].word,
           "continuous monitoring is for one asset of a trade, as in lowest_spot[1]; to watch "
           "several, use a schedule such as daily closes");
    }
  }

  void refuse_unused() {
    for (const auto& [name, given] : terms_.names) {
      if (!given.place || used_.contains(name) || unknown_names_ > kMaxProblemsShown) continue;
      fields_.problem({*given.place, "the script never uses it; check the spelling, or remove it"});
    }
    if (source_.has_problems()) return;
    if (fields_.has("payment") && !uses_payment_) {
      fields_.problem("payment", "has no effect, as the script has no `pay` at maturity without `on` or `after`");
    }
    if (fields_.has("payment_lag") && !uses_payment_lag_) {
      fields_.problem("payment_lag", "has no effect, as the script has no `pay` without `on` or `after`");
    }
  }

  static std::vector<std::string> names_of_specials() {
    std::vector<std::string> names;
    for (const Special& special : kSpecials) names.emplace_back(special.name);
    return names;
  }

  CheckedScript& script_;
  const Syntax& syntax_;
  const ScriptTerms& terms_;
  Fields& fields_;
  Source& source_;
  const std::vector<std::string> special_names_ = names_of_specials();
  std::set<std::string_view> used_;
  std::map<std::string, int> constant_named_;
  std::map<std::string, int> observation_named_;
  std::map<std::string, int> payment_named_;
  std::size_t dates_kept_ = 0;
  int unknown_names_ = 0;
  bool has_too_many_ = false;
  bool pays_ = false;
  bool uses_payment_ = false;
  bool uses_payment_lag_ = false;
};

}  // namespace

CheckedScript resolve(Syntax syntax, const ScriptTerms& terms, Fields& fields, Source& source) {
  CheckedScript script{.syntax = std::move(syntax), .assets = terms.asset_indices, .maturity = terms.expiry.maturity};
  script.has_zero_fixing = std::ranges::any_of(terms.assets, &AssetName::has_zero_fixing);
  script.meanings.resize(script.syntax.terms.size());
  Resolver(script, terms, fields, source).run();
  return script;
}

}  // namespace pathfold::script
