// When an option may be exercised: the keys `exercise` and `exercise_from`, whatever method prices it.
#pragma once

#include <vector>

#include "products/terms.hpp"

namespace pathfold {

enum class ExerciseStyle { european, bermudan, american };

// Only the rights that are left: an option with none before maturity is European. Each can be exercised at maturity.
struct ExerciseTerms {
  ExerciseStyle style = ExerciseStyle::european;
  Expiry expiry;

  // Bermudan: increasing, after today and before maturity, and when an exercise on each is paid.
  std::vector<double> dates;
  std::vector<double> payments;

  // American: the first moment, from today to before maturity. An exercise is paid as long after it as at maturity.
  double from = 0;
  double payment_delay() const { return expiry.payment - expiry.maturity; }
};

// `exercise`, `exercise_from`, and the keys of read_maturity.
ExerciseTerms read_exercise_terms(Fields& fields);

}  // namespace pathfold
