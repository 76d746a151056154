// What the user probably meant by a name that is not known.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace pathfold {

// Edits from one word to the other; swapping two neighbours is one.
std::size_t edit_distance(std::string_view a, std::string_view b);

// The known name that is fewest slips away, if one is near: a few letters wrong or swapped, another letter case, or one
// name the start of the other. The first wins a tie.
std::optional<std::string_view> nearest_name(std::string_view name, std::span<const std::string_view> known);

// The end of a message: `did you mean "vol"?`, or else `expected "a" or "b"`.
std::string suggest_name(std::string_view name, std::span<const std::string_view> known);
// `"a", "b" or "c"`, cut short if there are many.
std::string list_names(std::span<const std::string_view> names);

}  // namespace pathfold
