// Sums among the bytes of a run's history.
#pragma once

#include <string>

#include "core/bytes.hpp"
#include "core/sums.hpp"

namespace pathfold {

inline std::string pack_sums(const Sums& sums) {
  std::string bytes = pack(sums.outputs());
  for (const i64 word : sums.words()) pack_into(bytes, word);
  return bytes;
}

inline Sums next_sums(ByteReader& reader) {
  Sums sums(reader.next<std::size_t>());
  for (i64& word : sums.words()) reader.read(word);
  return sums;
}

}  // namespace pathfold
