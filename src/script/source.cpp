#include "script/source.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "input/nearest_name.hpp"
#include "input/node.hpp"
#include "input/text.hpp"

namespace pathfold::script {
namespace {

constexpr std::string_view kBlanks = " \t\r\n";

struct Cursor {
  int line = 1;
  std::string_view line_text;
  std::size_t byte = 0;  // in the line
};

std::size_t next_character(std::string_view text, std::size_t byte) {
  do ++byte;
  while (byte < text.size() && continues_character(text[byte]));
  return byte;
}

int column_of(const Cursor& cursor) {
  const std::string_view before = cursor.line_text.substr(0, cursor.byte);
  return 1 + static_cast<int>(before.size() - std::ranges::count_if(before, continues_character));
}

// Lines end in LF, CRLF or CR.
Cursor locate_in_text(std::string_view text, std::size_t at) {
  int line = 1;
  std::size_t start = 0;
  for (std::size_t i = 0; i < at; ++i) {
    if (text[i] != '\n' && (text[i] != '\r' || text.substr(i).starts_with("\r\n"))) continue;
    ++line;
    start = i + 1;
  }
  return {line, text.substr(start, text.find_first_of("\r\n", start) - start), at - start};
}

// Walks the string as TOML has it, with its quotes, escapes and trimmed line ends, beside the text that it gives.
Cursor locate_in_toml(const InputNode& node, std::string_view text, std::size_t at) {
  const std::vector<std::string>& lines = *node.source_lines;
  Cursor cursor{node.line, lines[node.line - 1]};
  const auto rest = [&] { return cursor.line_text.substr(std::min(cursor.byte, cursor.line_text.size())); };
  const auto at_line_end = [&] { return rest().empty() || rest() == "\r"; };
  const auto next_line = [&] {
    if (cursor.line == static_cast<int>(lines.size())) return false;
    cursor = {cursor.line + 1, lines[cursor.line]};
    return true;
  };

  for (int column = 1; column < node.column; ++column) cursor.byte = next_character(cursor.line_text, cursor.byte);
  const bool has_escapes = rest().starts_with('"');
  const bool is_multiline = rest().starts_with(R"(""")") || rest().starts_with("'''");
  cursor.byte += is_multiline ? 3 : 1;
  if (is_multiline && at_line_end()) next_line();

  for (std::size_t done = 0;; done = next_character(text, done)) {
    while (has_escapes && rest().starts_with('\\') && rest().find_first_not_of(kBlanks, 1) == std::string_view::npos) {
      while (next_line() && rest().find_first_not_of(kBlanks) == std::string_view::npos) continue;
      cursor.byte = std::min(rest().find_first_not_of(kBlanks), rest().size());
    }
    if (done >= at) break;
    if (at_line_end()) {
      if (text.substr(done).starts_with("\r\n")) ++done;
      next_line();
    } else if (has_escapes && rest().starts_with('\\')) {
      cursor.byte += rest().starts_with("\\U") ? 10 : rest().starts_with("\\u") ? 6 : 2;
    } else {
      cursor.byte = next_character(cursor.line_text, cursor.byte);
    }
  }
  cursor.byte = std::min(cursor.byte, cursor.line_text.size());
  return cursor;
}

// One printable ASCII character for each of the user's, so that the caret lines up on any terminal.
std::string shown(std::string_view text) {
  std::string result;
  for (const char byte : text) {
    if (byte == '\t' || byte == '\r') {
      result += ' ';
    } else if (!continues_character(byte)) {
      result += byte >= ' ' && byte <= '~' ? byte : '?';
    }
  }
  return result;
}

std::string excerpt(const Cursor& cursor) {
  constexpr std::size_t kReach = 70;
  std::string before = shown(cursor.line_text.substr(0, cursor.byte));
  std::string after = shown(cursor.line_text.substr(cursor.byte));
  if (before.size() > kReach) before = "..." + before.substr(before.size() - kReach);
  if (after.size() > kReach) after = after.substr(0, kReach) + "...";
  after.erase(after.find_last_not_of(' ') + 1);
  return fmt::format("\n    {}{}\n    {}^", before, after, std::string(before.size(), ' '));
}

}  // namespace

Source::Source(Fields fields, std::string_view key, std::string text, std::optional<std::string> file)
    : fields_(fields), key_(key), text_(std::move(text)), file_(std::move(file)) {}

std::optional<Source> Source::from_key(Fields fields, std::string_view key) {
  std::string text = fields.text(key);
  if (!fields.is_good(key)) return std::nullopt;
  return Source(fields, key, std::move(text), std::nullopt);
}

std::optional<Source> Source::from_file(Fields fields, std::string_view key) {
  const std::optional<std::string> text = fields.file_text(key);
  if (!text) return std::nullopt;
  return Source(fields, key, std::string(without_byte_order_mark(*text)), for_message(fields.text(key)));
}

void Source::problem(std::size_t at, std::string_view message) {
  if (++problems_ > kMaxProblemsShown) return;
  // What is missing at the end is missing after the last word, not on some blank line.
  if (at >= text_.size()) at = text_.find_last_not_of(kBlanks) + 1;

  Place place = fields_.place(key_);
  std::string text(message);
  if (problems_ == kMaxProblemsShown) text += " (any further problems of this text are left out)";
  const InputNode& node = *fields_.node(key_);
  const bool is_in_job_file = !file_ && node.source_lines && node.line > 0;
  const Cursor cursor = is_in_job_file ? locate_in_toml(node, text_, at) : locate_in_text(text_, at);
  if (file_) place.file = *file_;
  place.line = cursor.line;
  place.column = column_of(cursor);
  fields_.problem({std::move(place), text + excerpt(cursor)});
}

std::optional<std::string> Source::unknown(std::string_view what, const Word& word,
                                           const std::vector<std::string>& known) {
  if (problems_ >= kMaxProblemsShown) return std::nullopt;
  std::vector<std::string_view> names;
  for (const std::string& name : known) {
    if (!name.empty()) names.push_back(name);
  }
  problem(word.at, fmt::format("unknown {} {}; {}", what, in_quotes(word.text),
                               names.empty() ? "there are none" : suggest_name(word.text, names)));
  const std::optional<std::string_view> nearest = nearest_name(word.text, names);
  return nearest ? std::optional<std::string>(*nearest) : std::nullopt;
}

}  // namespace pathfold::script
