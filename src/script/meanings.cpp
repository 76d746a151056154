#include "script/meanings.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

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

}  // namespace

TermResolver::TermResolver(Resolution& resolution) : in_(resolution), script_(resolution.script) {
  for (const Special& special : kSpecials) special_names_.emplace_back(special.name);
}

void TermResolver::resolve(Expression expression, const Site& site) {
  for (int i = expression.first; i <= expression.root; ++i)
    script_.meanings[i] = meaning_of(script_.syntax.terms[i], site);
}

Meaning TermResolver::meaning_of(const Term& term, const Site& site) {
  switch (term.kind) {
    case Term::Kind::number: return {Role::literal};
    case Term::Kind::name: return name(term.word, site);
    case Term::Kind::call: return call(term, site);
    case Term::Kind::element: return element_of(term);
    case Term::Kind::observation: return observation(term.word, site);
    case Term::Kind::date_count: {
      const auto count = static_cast<double>(in_.dates_named(term.word).size());
      return constant(Role::constant, "count " + term.word.text, [&] { return std::vector{count}; });
    }
    case Term::Kind::model_state: return model_state(term.word, site);
  }
  return {};
}

template <class Make>
Meaning TermResolver::constant(Role role, const std::string& key, const Make& make) {
  const auto [known, is_new] = constant_named_.emplace(key, script_.constants.size());
  if (is_new) script_.constants.push_back(make());
  return {role, known->second};
}

Meaning TermResolver::name(const Word& word, const Site& site) {
  if (const auto found = script_.variable_named.find(word.text); found != script_.variable_named.end()) {
    return {Role::variable, found->second};
  }
  if (word.text == "spot") return at_a_moment(Role::spot, word, site);
  if (word.text == "time") return at_a_moment(Role::time, word, site);
  if (word.text == "lowest_spot") return since_last_moment(Role::lowest_spot, word, site);
  if (word.text == "highest_spot") return since_last_moment(Role::highest_spot, word, site);
  if (word.text == "date_number") {
    if (site.kind != Site::Kind::dated) return in_.fail(word, "date_number has a value only in an `on` block");
    return constant(Role::per_date, fmt::format("{} date_number", site.block), [&] {
      std::vector<double> numbers(site.times.size());
      std::iota(numbers.begin(), numbers.end(), 1.0);
      return numbers;
    });
  }
  const Given* given = in_.use(word.text);
  if (given == nullptr) return in_.has_too_many_variables ? Meaning{} : in_.unknown("name", word, false);
  if (given->kind == Given::Kind::broken) return {};
  if (given->kind == Given::Kind::per_date) return per_date(*given, word, site);
  if (given->kind == Given::Kind::dates && given->values.size() > 1) {
    return in_.fail(word, "\"{0}\" is a schedule, not a value; its number of dates is count({0})", word.text);
  }
  Meaning meaning = constant(Role::constant, word.text, [&] { return given->values; });
  meaning.is_array = given->values.size() > 1;
  return meaning;
}

Meaning TermResolver::per_date(const Given& given, const Word& word, const Site& site) {
  const std::vector<double>& dates = in_.use(given.schedule)->values;
  const Meaning meaning = constant(Role::per_date, fmt::format("{} {}", site.block, word.text), [&] {
    std::vector<double> values;
    for (const double time : site.times) {
      const auto date = std::ranges::lower_bound(dates, time - kSameTime);
      if (date != dates.end() && *date <= time + kSameTime) values.push_back(given.values[date - dates.begin()]);
    }
    return values;
  });
  if (site.kind == Site::Kind::dated && script_.constants[meaning.index].size() == site.times.size()) return meaning;
  return in_.fail(word, "\"{}\" has a value only on the dates of \"{}\"; expected it in a block on those dates",
                  word.text, given.schedule);
}

Meaning TermResolver::at_a_moment(Role role, const Word& word, const Site& site) {
  if (site.kind == Site::Kind::opening) {
    return in_.fail(word, "\"{}\" has no value outside a block{}", word.text,
                    role == Role::spot ? "; name the date, as in spot(today) or spot(start)" : "");
  }
  if (site.kind == Site::Kind::continuous) {
    return in_.fail(word,
                    "in `throughout`, \"{}\" would be seen only at the time steps; expected lowest_spot, "
                    "highest_spot, stays_above, stays_below or stays_between, or else a block on a schedule",
                    word.text);
  }
  return {role};
}

Meaning TermResolver::since_last_moment(Role role, const Word& word, const Site& site) {
  if (site.kind == Site::Kind::continuous) return {role};
  return in_.fail(word, "\"{}\" needs continuous monitoring; expected it in a `throughout` block", word.text);
}

Meaning TermResolver::model_state(const Word& word, const Site& site) {
  for (const AssetName& asset : in_.terms.assets) {
    // An asset whose model has a problem lists no state at all.
    if (asset.state_names.empty() || std::ranges::count(asset.state_names, word.text) > 0) continue;
    in_.source.unknown("state variable", word, asset.state_names);
    return {};
  }
  if (site.kind != Site::Kind::opening && !site.times.empty() && site.times.front() < -kSameTime) {
    return in_.fail(word, "the model's state is not known on {}, which is before today", in_.when(site.times.front()));
  }
  return at_a_moment(Role::model_state, word, site);
}

Meaning TermResolver::observation(const Word& word, const Site& site) {
  const std::span<const double> times = in_.dates_named(word);
  if (times.empty()) return {};
  if (times.size() > 1) return in_.fail(word, "\"{}\" has {} dates; expected a single date", word.text, times.size());
  if (!site.times.empty() && times.front() > site.times.front() + kSameTime) {
    return in_.fail(word, "this looks into the future: \"{}\" is {}, but the value is needed on {}{}", word.text,
                    in_.when(times.front()), in_.when(site.times.front()),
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

Meaning TermResolver::element_of(const Term& term) {
  if (in_.terms.assets.empty()) return {};
  if (term.number) {
    const double number = *term.number;
    if (number >= 1 && number <= static_cast<double>(in_.terms.assets.size()) && number == std::floor(number)) {
      return {Role::element, static_cast<int>(number) - 1};
    }
    return in_.fail(term.word, "expected an asset's number from 1 to {}, found {}", in_.terms.assets.size(),
                    term.word.text);
  }
  const auto found = std::ranges::find(in_.terms.assets, term.word.text, &AssetName::name);
  if (found != in_.terms.assets.end()) return {Role::element, static_cast<int>(found - in_.terms.assets.begin())};
  std::vector<std::string> known;
  for (const AssetName& asset : in_.terms.assets) known.push_back(asset.name);
  in_.source.unknown("asset of this trade", term.word, known);
  return {};
}

Meaning TermResolver::call(const Term& term, const Site& site) {
  const auto special = std::ranges::find(kSpecials, term.word.text, &Special::name);
  if (special != kSpecials.end() && special->operands == term.args.size()) {
    return is_survival(special->role) ? since_last_moment(special->role, term.word, site) : Meaning{special->role};
  }
  if (special != kSpecials.end() && special->role != Role::least && special->role != Role::greatest) {
    return in_.fail(term.word, "\"{}\" takes {} argument{}, found {}", term.word.text, special->operands,
                    special->operands == 1 ? "" : "s", term.args.size());
  }
  const Function* function = find_function(term, in_.source, special_names_);
  return function != nullptr ? Meaning{.role = Role::function, .function = function} : Meaning{};
}

}  // namespace pathfold::script
