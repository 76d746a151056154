#include "script/resolution.hpp"

namespace pathfold::script {

const Given* Resolution::use(std::string_view name) {
  const auto found = terms.names.find(name);
  if (found == terms.names.end()) return nullptr;
  used_.insert(found->first);
  return &found->second;
}

Meaning Resolution::unknown(std::string_view what, const Word& word, bool dates_only) {
  if (++unknown_names_ > kMaxProblemsShown) return {};
  std::vector<std::string> known;
  for (const auto& [name, given] : terms.names) {
    if (!dates_only || given.kind == Given::Kind::dates) known.push_back(name);
  }
  if (!dates_only) {
    for (const auto& [name, index] : script.variable_named) known.push_back(name);
    known.insert(known.end(), built_in_names().begin(), built_in_names().end());
  }
  if (const auto meant = source.unknown(what, word, known)) use(*meant);
  return {};
}

std::span<const double> Resolution::dates_named(const Word& word) {
  const Given* given = use(word.text);
  if (given != nullptr && given->kind == Given::Kind::dates) return given->values;
  if (given == nullptr) {
    unknown("date or schedule", word, true);
  } else if (given->kind != Given::Kind::broken) {
    fail(word, "\"{}\" is a parameter; expected a name from `schedules` or `dates`", word.text);
  }
  return {};
}

bool Resolution::has_room_for(std::size_t dates, const Word& word) {
  const bool had_room = dates_kept_ <= kMaxDatesKept;
  dates_kept_ += dates;
  if (had_room && dates_kept_ > kMaxDatesKept) {
    fail(word, "the blocks and payments of a script have at most {} dates in all", kMaxDatesKept);
  }
  return dates_kept_ <= kMaxDatesKept;
}

void Resolution::refuse_unused_names() {
  for (const auto& [name, given] : terms.names) {
    if (!given.place || used_.contains(name) || unknown_names_ > kMaxProblemsShown) continue;
    fields.problem({*given.place, "the script never uses it; check the spelling, or remove it"});
  }
}

}  // namespace pathfold::script
