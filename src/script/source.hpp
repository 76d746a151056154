// The text of a script or formula, and its problems, each shown with its line and a caret.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "input/fields.hpp"
#include "script/syntax.hpp"

namespace pathfold::script {

// For one text. Further problems are left out.
constexpr int kMaxProblemsShown = 25;

class Source {
 public:
  // The key's own text, or that of the file which it names. If there is none, the key has a problem.
  static std::optional<Source> from_key(Fields fields, std::string_view key);
  static std::optional<Source> from_file(Fields fields, std::string_view key);

  std::string_view text() const { return text_; }
  bool has_problems() const { return problems_ > 0; }

  // `at` is an offset into the text.
  void problem(std::size_t at, std::string_view message);
  // Records an unknown name, and returns the known one that it suggests, if any.
  std::optional<std::string> unknown(std::string_view what, const Word& word, const std::vector<std::string>& known);

 private:
  Source(Fields fields, std::string_view key, std::string text, std::optional<std::string> file);

  Fields fields_;
  std::string key_;
  std::string text_;
  std::optional<std::string> file_;
  int problems_ = 0;
};

}  // namespace pathfold::script
