// What the parts of `resolve` share: the script, the names that its trade gives it, and its problems.
#pragma once

#include <fmt/core.h>

#include <set>
#include <utility>

#include "script/checked_script.hpp"

namespace pathfold::script {

// Where an expression stands.
struct Site {
  enum class Kind { opening, dated, continuous, report };

  Kind kind;
  std::span<const double> times;  // none if unknown
  int block = -1;
};

class Resolution {
 public:
  Resolution(CheckedScript& checked, const ScriptTerms& given, Fields& trade, Source& text)
      : script(checked), terms(given), fields(trade), source(text) {}

  // Records a problem at the word, and returns a broken meaning.
  template <class... Args>
  Meaning fail(const Word& word, fmt::format_string<Args...> format, Args&&... args) {
    source.problem(word.at, fmt::format(format, std::forward<Args>(args)...));
    return {};
  }

  std::string when(double time) const { return fields.clock().describe(time); }

  // Null if the trade does not give this name.
  const Given* use(std::string_view name);
  // A misspelt name is one problem: what it stands for does not count as unused.
  Meaning unknown(std::string_view what, const Word& word, bool dates_only);
  // Empty after a problem.
  std::span<const double> dates_named(const Word& word);
  // Each block and each of its ways to pay keeps a list of dates.
  bool has_room_for(std::size_t dates, const Word& word);
  void refuse_unused_names();

  CheckedScript& script;
  const ScriptTerms& terms;
  Fields& fields;
  Source& source;
  bool has_too_many_variables = false;  // so an unknown name may be one that was left out

 private:
  std::set<std::string_view> used_;
  std::size_t dates_kept_ = 0;
  int unknown_names_ = 0;
};

}  // namespace pathfold::script
