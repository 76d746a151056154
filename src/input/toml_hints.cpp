#include "input/toml_hints.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <regex>
#include <utility>

#include "input/text.hpp"

namespace pathfold {
namespace {

// The part of a line around a column, which counts characters from 1.
std::string_view text_around(std::string_view text, int line, int column) {
  for (; line > 1 && text.find('\n') != std::string_view::npos; --line) text.remove_prefix(text.find('\n') + 1);
  text = text.substr(0, text.find_first_of("\r\n"));
  const auto bytes_of = [&](int characters) {
    return std::ranges::find_if(text, [&](char byte) { return !continues_character(byte) && characters-- <= 0; }) -
           text.begin();
  };
  constexpr int kReach = 60;
  return trimmed(text.substr(0, bytes_of(column + kReach)).substr(bytes_of(column - kReach)));
}

std::string_view likely_slip(std::string_view excerpt) {
  constexpr std::array<std::pair<const char*, std::string_view>, 11> kSlips{{
      {"^```", "remove the Markdown fence around the job"},
      {"“|”|‘|’", "use straight quotes"},
      {"\u00a0|\u202f|\u200b|−|–", "retype the line, which has a special space or dash"},
      {R"(\d ?%)", "write 20% as 0.2"},
      {R"(\d+[/.]\d+[/.]\d+|\b\d\d?-\w+-\d+|\d{4}-(\d-|\d\d-\d\b))",
       "write a date as year-month-day, such as 2027-01-04"},
      {R"(^[^\[{]*= *[-+]?[\d.]+[,' ]\d)",
       "write a number with a decimal point and no separator but _, such as 1_000.5"},
      {R"([=\[, -]\.\d|\d\.($|[ ,\]}]))", "write a digit on both sides of the point, such as 0.5"},
      {R"(= *\d{19,})", "put a seed above 2^63 - 1 in quotes"},
      {R"(= *(True|False|TRUE|FALSE)\b)", "write true and false in lower case"},
      {R"(= *\{[^}]*$)", "keep { } on one line, or give the table a [header] of its own"},
      {R"(= *\[? *(?!true\b|false\b)[A-Za-z])", "put text in quotes"},
  }};
  const std::string code(excerpt.substr(0, excerpt.find('#')));
  for (const auto& [pattern, advice] : kSlips) {
    if (std::regex_search(code, std::regex(pattern))) return advice;
  }
  return "";
}

}  // namespace

std::string explain_toml_error(std::string_view text, int line, int column, std::string_view complaint) {
  if (complaint.find("utf-8") != std::string_view::npos || text.find('\0') != std::string_view::npos) {
    return "not valid TOML: expected a text file saved as UTF-8";
  }
  if (text.find('\n') == std::string_view::npos && text.find('\r') != std::string_view::npos) {
    return "not valid TOML: its lines end in CR alone; save the file with LF or CRLF line ends";
  }
  const std::string_view excerpt = text_around(text, line, column);
  const bool is_repeat = complaint.find("redefine") != std::string_view::npos;
  const std::string_view slip = is_repeat ? "" : likely_slip(excerpt);
  const std::string reason = slip.empty() ? for_message(complaint) : std::string(slip);
  return fmt::format("not valid TOML: {}{}{}", reason, excerpt.empty() ? "" : "\n    ", for_message(excerpt));
}

}  // namespace pathfold
