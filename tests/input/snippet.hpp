// Reads a snippet of TOML as one table.
#pragma once

#include <string>
#include <vector>

#include "input/document.hpp"
#include "input/toml.hpp"

namespace pathfold::test {

// A Monday.
inline const Clock kDatedClock(std::chrono::year(2027) / 1 / 4);

struct Snippet {
  explicit Snippet(std::string_view toml, const Clock& clock = kDatedClock)
      : document(parse_toml(toml), clock), fields(document.fields()) {}

  // Call it last.
  std::vector<std::string> problems() {
    fields.refuse_unknown_keys();
    std::vector<std::string> lines;
    for (const Problem& problem : document.problems()) lines.push_back(describe(problem));
    return lines;
  }

  Document document;
  Fields fields;
};

}  // namespace pathfold::test
