#include "io/job_book_problems.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <string>
#include <unordered_map>
#include <utility>

#include "input/text.hpp"

namespace pathfold {
namespace {

constexpr std::size_t kExamplesOfAKind = 3;
constexpr std::size_t kMostLineRanges = 20;

std::string_view column_of_problem(const Problem& problem) {
  const std::string_view key = problem.place.key;
  if (!key.starts_with("row ")) return key;
  const std::size_t comma = key.find(',');
  return comma == std::string_view::npos ? "" : trimmed(key.substr(comma + 1));
}

// The column and the message, without the numbers and quoted values that differ from row to row.
std::string kind_of_problem(const Problem& problem) {
  std::string kind(column_of_problem(problem));
  bool is_quoted = false;
  for (const char letter : std::string_view(problem.message).substr(0, problem.message.find('\n'))) {
    if (letter == '"') is_quoted = !is_quoted;
    if (!is_quoted && !is_digit(letter) && letter != '.' && letter != '-') kind += letter;
  }
  return kind;
}

// "7-120, 123, 130-131"
std::string line_ranges(const std::vector<int>& lines) {
  std::string text;
  std::size_t first = 0;
  for (std::size_t ranges = 0; first < lines.size(); ++ranges) {
    if (ranges == kMostLineRanges) return fmt::format("{} and others up to {}", text, lines.back());
    std::size_t last = first;
    while (last + 1 < lines.size() && lines[last + 1] <= lines[last] + 1) ++last;
    text += fmt::format("{}{}", text.empty() ? "" : ", ", lines[first]);
    if (lines[last] != lines[first]) text += fmt::format("-{}", lines[last]);
    first = last + 1;
  }
  return text;
}

}  // namespace

std::vector<Problem> condensed(std::vector<Problem> problems, u64 most) {
  if (problems.size() <= most) return problems;
  struct Kind {
    std::vector<const Problem*> examples;
    std::vector<int> other_lines;
  };
  std::vector<Kind> kinds;
  std::unordered_map<std::string, std::size_t> index_of_kind;
  for (const Problem& problem : problems) {
    const auto [index, is_new] = index_of_kind.emplace(kind_of_problem(problem), kinds.size());
    Kind& kind = is_new ? kinds.emplace_back() : kinds[index->second];
    kind.examples.size() < kExamplesOfAKind ? kind.examples.push_back(&problem)
                                            : kind.other_lines.push_back(problem.place.line);
  }

  const std::string& file = problems.front().place.file;
  std::vector<Problem> shown;
  for (const Kind& kind : kinds) {
    if (shown.size() >= most) break;
    for (const Problem* example : kind.examples) shown.push_back(*example);
    if (kind.other_lines.empty()) continue;
    shown.push_back(
        {{file, 0, 0, std::string(column_of_problem(*kind.examples.front()))},
         fmt::format("{} more like these, on lines {}", kind.other_lines.size(), line_ranges(kind.other_lines))});
  }
  shown.push_back({{file}, fmt::format("to list all {0} problems, add --set book.max_messages={0}", problems.size())});
  return shown;
}

}  // namespace pathfold
