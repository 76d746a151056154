// Results go to standard output, and everything else to standard error.
#pragma once

#include <optional>
#include <string_view>

namespace pathfold {

// Throws RunError if the text did not get through.
void print_result(std::string_view text);
// One or more lines, made printable.
void print_message(std::string_view text);
// As it is, with no line break.
void print_raw_message(std::string_view text);

// The width of the terminal on which messages appear; nothing if they go to a log.
std::optional<int> message_terminal_width();

}  // namespace pathfold
