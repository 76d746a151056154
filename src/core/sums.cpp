#include "core/sums.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/errors.hpp"
#include "core/large_arrays.hpp"
#include "core/threads.hpp"

namespace pathfold {
namespace {

std::size_t first_word(std::size_t output, int power) { return (output * kMoments + power - 1) * kSumWords; }

// Leaves every digit but the top one in [0, 2^32); the top one holds the sign.
void carry_digits(i64* digits) {
  for (int i = 0; i + 1 < kSumDigits; ++i) {
    digits[i + 1] += digits[i] >> kSumDigitBits;
    digits[i] &= (i64{1} << kSumDigitBits) - 1;
  }
}

}  // namespace

Sums::Sums(std::size_t outputs) { resize_large(words_, outputs * kOutputWords); }

void Sums::add(std::size_t output, int power, double term) {
  i64* sum = &words_[first_word(output, power)];
  add_exactly(term, [sum](int word, i64 amount) { sum[word] += amount; });
}

long double Sums::total(std::size_t output, int power) const {
  std::array<i64, kSumDigits> digits{};
  std::copy_n(&words_[first_word(output, power)], kSumDigits, digits.begin());
  carry_digits(digits.data());
  // From the top down, the borrowed digits of a small negative sum cancel exactly.
  long double value = 0;
  for (int i = kSumDigits - 1; i >= 0; --i) value = value * 0x1p32L + static_cast<long double>(digits[i]);
  static_assert(kSumLowestBit == -176);
  return value * 0x1p-176L;
}

i64 Sums::rejected(std::size_t output, int power) const { return words_[first_word(output, power) + kSumRejectedWord]; }

Sums& Sums::operator+=(const Sums& other) {
  require(other.words_.size() == words_.size(), "sums of different programs");
  for (std::size_t i = 0; i < words_.size(); ++i) words_[i] += other.words_[i];
  carry();
  return *this;
}

void Sums::carry() {
  constexpr std::size_t kRunSums = 1 << 16;
  for_each_run(words_.size() / kSumWords, kRunSums, [&](std::size_t sum, std::size_t end) {
    for (; sum < end; ++sum) carry_digits(&words_[sum * kSumWords]);
  });
}

}  // namespace pathfold
