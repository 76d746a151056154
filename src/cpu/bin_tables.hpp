// Tables that each fill two 512-bit registers, worked out by the compiler.
#pragma once

#include <array>
#include <numbers>

namespace pathfold {

template <class Real>
struct alignas(64) BinTables {
  static constexpr int kBits = sizeof(Real) == 4 ? 5 : 4;
  static constexpr int kBins = 1 << kBits;
  static constexpr Real kPartOfSquare = sizeof(Real) == 4 ? 0.25 : 1;
  using Table = std::array<Real, kBins>;

  Table powers_of_two{};  // 2^(i / kBins)
  // Of the centres c of equal bins from 1/2 to 1. The last bin takes c = 1, so that a small radius keeps its digits.
  Table inverses{};
  Table squared_radii{};  // -2 log c, times kPartOfSquare
  // Of the angle of the word i 2^32 / kBins.
  Table cosines{};
  Table sines{};

  consteval BinTables() {
    for (int i = 0; i < kBins; ++i) {
      powers_of_two[i] = static_cast<Real>(taylor(std::numbers::ln2_v<long double> * i / kBins, 0, 1, 1));
      inverses[i] = i == kBins - 1 ? 1 : static_cast<Real>(2 * kBins / (kBins + i + 0.5L));
      squared_radii[i] = static_cast<Real>(2 * kPartOfSquare * logarithm(inverses[i]));
      const long double angle =
          2 * std::numbers::pi_v<long double> * ((2 * i < kBins ? i : i - kBins) + kBins * 0x1p-33L) / kBins;
      cosines[i] = static_cast<Real>(taylor(angle, 0, 2, -1));
      sines[i] = static_cast<Real>(taylor(angle, 1, 2, -1));
    }
  }

 private:
  static constexpr int kTerms = 48;

  // The sum of x^n / n! over n = first, first + stride and so on, each term with `sign` times the last one's sign.
  static consteval long double taylor(long double x, int first, int stride, int sign) {
    long double sum = 0;
    long double term = 1;
    for (int n = 0; n < kTerms; term *= x / ++n) {
      if (n % stride != first) continue;
      sum += term;
      term *= sign;
    }
    return sum;
  }

  // From 1 to 2.
  static consteval long double logarithm(long double x) {
    const long double s = (x - 1) / (x + 1);
    long double sum = 0;
    for (int n = kTerms; n >= 0; --n) sum = sum * s * s + 2.0L / (2 * n + 1);
    return s * sum;
  }
};

template <class Real>
inline constexpr BinTables<Real> kBinTables;

}  // namespace pathfold
