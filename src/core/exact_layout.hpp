// The fixed-point format of an exact sum, shared by host and device.
#pragma once

#include "core/portable.hpp"

namespace pathfold {

// A sum is kSumDigits signed 64-bit words; word i counts units of 2^(kSumLowestBit + 32 i). A term adds less than 2^32
// to a word, so 2^31 terms fit between two carries. One more word counts the terms that could not be added.
constexpr int kSumDigits = 10;
constexpr int kSumDigitBits = 32;
constexpr int kSumLowestBit = -176;
constexpr int kSumRejectedWord = kSumDigits;
constexpr int kSumWords = kSumDigits + 1;
// Terms below 2^128 leave the top word room for 2^47 of them.
constexpr int kSumLimitBit = 128;

// Each output has the sums of its first four powers.
constexpr int kMoments = 4;
constexpr int kOutputWords = kMoments * kSumWords;

// Calls add(word, amount) for each word that the term changes. Bits below 2^kSumLowestBit are cut off term by term,
// so the total still does not depend on the order.
template <class Add>
PATHFOLD_PORTABLE void add_exactly(double term, Add add) {
  u64 bits = 0;
  memcpy(&bits, &term, sizeof bits);
  const int exponent = static_cast<int>((bits >> 52) & 0x7ff) - 1023;
  if (exponent >= kSumLimitBit) return add(kSumRejectedWord, 1);
  if (exponent < kSumLowestBit) return;

  u64 mantissa = (bits & ((u64{1} << 52) - 1)) | (u64{1} << 52);
  int position = exponent - 52 - kSumLowestBit;
  if (position < 0) {
    mantissa >>= -position;
    position = 0;
  }
  const i64 sign = (bits >> 63) != 0 ? -1 : 1;
  const int word = position / kSumDigitBits;
  const int offset = position % kSumDigitBits;
  const u64 upper = mantissa >> (kSumDigitBits - offset);
  add(word, sign * static_cast<u32>(mantissa << offset));
  add(word + 1, sign * static_cast<u32>(upper));
  add(word + 2, sign * static_cast<u32>(upper >> kSumDigitBits));
}

}  // namespace pathfold
