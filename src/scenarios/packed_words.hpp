// Sums and histograms among the bytes of a study's checkpoint.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/bytes.hpp"
#include "core/portable.hpp"

namespace pathfold {

// Most of their words are zero or small, so they are packed seven bits at a time.
std::string pack_words(std::span<const i64> words);
std::vector<i64> next_words(ByteReader& reader);

}  // namespace pathfold
