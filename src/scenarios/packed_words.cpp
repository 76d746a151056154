#include "scenarios/packed_words.hpp"

namespace pathfold {

std::string pack_words(std::span<const i64> words) {
  std::string bytes;
  for (const i64 word : words) {
    u64 folded = static_cast<u64>(word) << 1 ^ static_cast<u64>(word >> 63);
    for (; folded >= 0x80; folded >>= 7) bytes += static_cast<char>(folded | 0x80);
    bytes += static_cast<char>(folded);
  }
  return pack(bytes);
}

std::vector<i64> next_words(ByteReader& reader) {
  std::vector<i64> words;
  u64 folded = 0;
  int shift = 0;
  for (const char letter : reader.next<std::string>()) {
    const auto byte = static_cast<unsigned char>(letter);
    folded |= u64{byte & 0x7fU} << (shift & 63);
    shift += 7;
    if (byte >= 0x80) continue;
    words.push_back(static_cast<i64>(folded >> 1 ^ (0 - (folded & 1))));
    folded = 0;
    shift = 0;
  }
  return words;
}

}  // namespace pathfold
