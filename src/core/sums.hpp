// Exact power sums of a program's outputs. Integer addition is associative, so no order of adding changes a bit.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "core/exact_layout.hpp"

namespace pathfold {

class Sums {
 public:
  Sums() = default;
  explicit Sums(std::size_t outputs);

  std::size_t outputs() const { return words_.size() / kOutputWords; }

  // `power` runs from 1 to kMoments.
  void add(std::size_t output, int power, double term);
  long double total(std::size_t output, int power) const;
  // How many terms were not finite or too large.
  i64 rejected(std::size_t output, int power) const;

  // Adds and then carries.
  Sums& operator+=(const Sums& other);
  // Brings the words to the one form that their value has, which also restores the room for further terms.
  void carry();

  // [output][power - 1][word], as exact_layout.hpp describes.
  std::span<i64> words() { return words_; }
  std::span<const i64> words() const { return words_; }

  bool operator==(const Sums&) const = default;

 private:
  std::vector<i64> words_;
};

}  // namespace pathfold
