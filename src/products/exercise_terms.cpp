#include "products/exercise_terms.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "input/nearest_name.hpp"
#include "input/text.hpp"

namespace pathfold {
namespace {

// Any other text is read as a frequency, such as "monthly".
ExerciseStyle read_exercise_style(Fields& fields) {
  if (!fields.has("exercise") || is_word(fields, "exercise", "european")) return ExerciseStyle::european;
  if (is_word(fields, "exercise", "american")) return ExerciseStyle::american;
  if (fields.is_text("exercise")) {
    const std::string word = fields.text("exercise");
    if (nearest_name(word, std::vector<std::string_view>{"european", "american", "bermudan"})) {
      fields.problem("exercise", fmt::format(R"(expected "european", "american" or a schedule of dates, found {})",
                                             in_quotes(word)));
      return ExerciseStyle::european;
    }
  }
  return ExerciseStyle::bermudan;
}

double read_first_exercise(Fields& fields, ExerciseStyle style, double maturity) {
  if (!fields.has("exercise_from")) return 0;
  const double from = fields.time("exercise_from");
  if (style == ExerciseStyle::european && (!fields.has("exercise") || fields.is_good("exercise"))) {
    fields.problem("exercise_from", R"(applies to early exercise; expected `exercise` = "american" or a schedule)");
  } else if (fields.is_good("exercise_from") && fields.is_good("maturity") && from > maturity + kSameTime) {
    fields.problem("exercise_from", fmt::format("{} is after maturity; expected {} or earlier",
                                                fields.clock().describe(from), fields.clock().describe(maturity)));
  }
  return from > kSameTime ? from : 0;
}

}  // namespace

ExerciseTerms read_exercise_terms(Fields& fields) {
  ExerciseTerms terms{.expiry = read_maturity(fields)};
  const double maturity = terms.expiry.maturity;
  const double last_early = maturity - 2 * kSameTime;
  const ExerciseStyle style = read_exercise_style(fields);
  const double from = read_first_exercise(fields, style, maturity);
  if (style == ExerciseStyle::american && from < last_early) {
    terms.style = style;
    terms.from = from;
  }
  if (style != ExerciseStyle::bermudan) return terms;

  terms.dates = fields.schedule("exercise", maturity);
  if (terms.dates.empty()) fields.problem("exercise", "is empty; expected at least one date");
  std::erase_if(terms.dates,
                [&](double date) { return date <= kSameTime || date < from - kSameTime || date >= last_early; });
  if (terms.dates.empty()) return terms;
  terms.style = style;
  terms.payments = fields.payment_times(terms.dates);
  if (fields.has("payment")) {
    for (double& payment : terms.payments) payment += terms.payment_delay();
  }
  return terms;
}

}  // namespace pathfold
