#include "products/crossing.hpp"

#include <numbers>

namespace pathfold {
namespace {

// With r = variance / width^2, the first image left out is below exp(-8 / r), and the first sine term left out below
// 2 sqrt(2 pi r) exp(1 / (2 r) - 8 pi^2 r). At this r both are under 5e-11.
constexpr double kLargestRatioForImages = 1.0 / 3;
// exp(-25) = 1.4e-11
constexpr double kNegligibleExponent = -25;

// Each image of the bridge weighs exp(this times a product of two distances). The floor keeps it finite.
Value image_scale(Value variance) { return -2 * reciprocal(max(variance, 1e-30)); }

// The images beyond the first reflection in each barrier.
Value further_images(Value from, Value to, Value width, Value scale) {
  const auto image = [&](Value a, Value b) { return exp(a * b * scale); };
  const Value move = to - from;
  const Value twice = width + width;
  const Value shifted =
      image(width, width + move) + image(width, width - move) + image(twice, twice + move) + image(twice, twice - move);
  return shifted - image(width + from, width + to) - image(twice - from, twice - to);
}

// The density of a Brownian motion killed at both barriers, over that of a free one. Its terms are
// 2 sin(k x) sin(k y) q^(k^2) = (T_k(u) - T_k(v)) q^(k^2) for k = 1, 2, 3, with u = cos(x - y), v = cos(x + y) and
// Chebyshev's polynomials T_k, so two cosines serve all three.
Value sine_series(Value from, Value to, Value width, Value ratio, Value scale) {
  constexpr double kPi = std::numbers::pi;
  const Value move = to - from;
  const Value u = cos(move * (kPi / width));
  const Value v = cos((to + from) * (kPi / width));
  const Value q = exp(-kPi * kPi / 2 * ratio);
  const Value q4 = (q * q) * (q * q);
  const Value terms = q + 2 * q4 * (u + v) + q4 * q4 * q * (4 * (u * (u + v) + v * v) - 3);
  return sqrt(2 * kPi * ratio) * exp(move * move * (scale * -0.25)) * (u - v) * terms;
}

}  // namespace

Value chance_of_missing(Value from, Value to, Value variance) { return 1 - exp(from * to * image_scale(variance)); }

Value chance_of_staying_between(Value from, Value to, Value variance, Value width) {
  const Value scale = image_scale(variance);
  const Value ratio = variance / (width * width);
  const Value is_short = seam(ratio <= kLargestRatioForImages);

  const Value first_images = chance_of_missing(from, to, variance) - exp((width - from) * (width - to) * scale);
  const Value largest_further_exponent = (width - abs(to - from)) * (width * scale);
  const Value needs_further = is_short && seam(largest_further_exponent > kNegligibleExponent);
  const Value images = first_images + guard(needs_further, further_images(from, to, width, scale), 0);
  return guard(!is_short, sine_series(from, to, width, ratio, scale), images);
}

}  // namespace pathfold
