// From text to a syntax tree, in linear time.
#pragma once

#include <cstddef>
#include <optional>
#include <string_view>
#include <vector>

#include "script/source.hpp"
#include "script/syntax.hpp"

namespace pathfold::script {

constexpr std::size_t kMaxScriptBytes = 256 * 1024;
constexpr std::size_t kMaxNameLength = 64;
constexpr std::size_t kMaxBlocks = 256;
// Of brackets, braces, signs and powers inside one another. Chains such as 1 + 1 + 1 and `else if` do not nest.
constexpr int kMaxNesting = 64;

// These record the first syntax error in `source` and then return nothing.
std::optional<Syntax> parse_script(Source& source);
// The last term is the root.
std::optional<std::vector<Term>> parse_expression(Source& source);

// True for ASCII letters, digits and underscores that start with no digit and are no keyword.
bool is_valid_name(std::string_view text);

}  // namespace pathfold::script
