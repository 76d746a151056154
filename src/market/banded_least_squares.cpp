#include "market/banded_least_squares.hpp"

#include <algorithm>
#include <cmath>

namespace pathfold {
namespace {

// Rotates the first weight of `equation` into `pivot`, and shifts the others down by one.
void eliminate_first(BandEquation& pivot, BandEquation& equation) {
  const double length = std::sqrt(pivot.weights[0] * pivot.weights[0] + equation.weights[0] * equation.weights[0]);
  if (length > 0) {
    const double cosine = pivot.weights[0] / length;
    const double sine = equation.weights[0] / length;
    const auto rotate = [&](double& a, double& b) {
      const double rotated = cosine * a + sine * b;
      b = cosine * b - sine * a;
      a = rotated;
    };
    for (std::size_t i = 0; i < kBandWidth; ++i) rotate(pivot.weights[i], equation.weights[i]);
    rotate(pivot.target, equation.target);
  }
  std::shift_left(equation.weights.begin(), equation.weights.end(), 1);
  equation.weights.back() = 0;
}

}  // namespace

std::vector<double> solve_banded(std::vector<BandEquation> equations, std::size_t unknowns) {
  // In this order an equation is used up after one rotation per weight.
  std::ranges::stable_sort(equations, {}, &BandEquation::first);
  std::vector<BandEquation> triangle(unknowns);
  for (BandEquation& equation : equations) {
    for (std::size_t i = 0; i < kBandWidth; ++i) eliminate_first(triangle[equation.first + i], equation);
  }
  std::vector<double> solution(unknowns);
  for (std::size_t row = unknowns; row-- > 0;) {
    const Band& weights = triangle[row].weights;
    double rest = triangle[row].target;
    for (std::size_t i = 1; i < kBandWidth && row + i < unknowns; ++i) rest -= weights[i] * solution[row + i];
    solution[row] = weights[0] == 0 ? 0 : rest / weights[0];
  }
  return solution;
}

}  // namespace pathfold
