#include "io/json_text.hpp"

#include <fmt/core.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "io/text_format.hpp"

namespace pathfold {

std::string json_text(std::string_view text) {
  if (is_plain_ascii(text) && text.find_first_of("\"\\") == std::string_view::npos)
    return '"' + std::string(text) + '"';
  return nlohmann::json(text).dump(-1, ' ', true, nlohmann::json::error_handler_t::replace);
}

std::string json_number(double number) {
  if (!std::isfinite(number)) return "null";
  const std::string text = fmt::format("{}", number);
  return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
}

}  // namespace pathfold
