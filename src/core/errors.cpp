#include "core/errors.hpp"

#include <unordered_set>
#include <utility>

namespace pathfold {
namespace {

std::string describe_each_once(const std::vector<Problem>& problems) {
  std::unordered_set<std::string> seen;
  std::string text;
  for (const Problem& problem : problems) {
    const std::string line = describe(problem);
    if (seen.insert(line).second) text += (text.empty() ? "" : "\n") + line;
  }
  return text;
}

}  // namespace

std::string describe(const Problem& problem) {
  const Place& place = problem.place;
  std::string text = place.file;
  if (place.line > 0) text += ":" + std::to_string(place.line);
  if (place.line > 0 && place.column > 0) text += ":" + std::to_string(place.column);
  if (!text.empty()) text += ": ";
  if (!place.key.empty()) text += place.key + ": ";
  return text + problem.message;
}

InputError::InputError(std::vector<Problem> problems)
    : std::runtime_error(describe_each_once(problems)), problems_(std::move(problems)) {}

InputError::InputError(Place place, std::string message)
    : InputError(std::vector<Problem>{{std::move(place), std::move(message)}}) {}

void require(bool condition, const char* invariant) {
  if (!condition) throw std::logic_error(std::string("internal error: ") + invariant);
}

}  // namespace pathfold
