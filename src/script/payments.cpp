#include "script/payments.hpp"

#include <algorithm>

namespace pathfold::script {

void PaymentResolver::resolve(const Statement& pay, const Site& site, bool stops) {
  const bool is_watch = site.kind == Site::Kind::continuous;
  if (is_watch && (!stops || !pay.paid_on)) {
    in_.fail(pay.word, "a payment in `throughout` happens once, on a given date; expected {{ pay ... on DATE; stop }}");
    return;
  }
  std::string key = fmt::format("{} ", site.block);
  if (pay.paid_on) key += "on " + pay.paid_on->text;
  if (pay.paid_after) key += "after " + script_.syntax.terms[pay.paid_after->root].word.text;
  const auto [known, is_new] = payment_named_.emplace(key, script_.payments.size());
  script_.blocks[site.block].payment_of[pay.word.at] = known->second;
  if (!is_new || !in_.has_room_for(site.times.size(), pay.word)) return;
  script_.payments.push_back(pay.paid_on      ? times_paid_on(*pay.paid_on, site)
                             : pay.paid_after ? times_paid_after(script_.syntax.terms[pay.paid_after->root], site)
                                              : default_payment_times(site.times));
}

std::vector<double> PaymentResolver::default_payment_times(std::span<const double> fixings) {
  uses_payment_lag_ = true;
  std::vector<double> times =
      in_.fields.has("payment") ? std::vector(fixings.begin(), fixings.end()) : in_.fields.payment_times(fixings);
  if (!fixings.empty() && fixings.back() < script_.maturity - kSameTime) return times;
  uses_payment_ = true;
  if (!times.empty()) times.back() = in_.terms.expiry.payment;
  return times;
}

std::vector<double> PaymentResolver::times_paid_on(const Word& word, const Site& site) {
  const std::span<const double> times = in_.dates_named(word);
  if (times.empty() || site.times.empty()) return {};
  const std::size_t fixings = site.kind == Site::Kind::continuous ? 1 : site.times.size();
  if (times.size() != 1 && times.size() != fixings) {
    in_.fail(word, "\"{}\" has {} dates; expected one{}", word.text, times.size(),
             fixings > 1 ? fmt::format(", or {}, one for each date of the block", fixings) : "");
    return {};
  }
  for (std::size_t i = 0; i < site.times.size(); ++i) {
    const double paid = times[std::min(i, times.size() - 1)];
    if (paid >= site.times[i] - kSameTime) continue;
    in_.fail(word, "the payment on {} comes before its fixing on {}", in_.when(paid), in_.when(site.times[i]));
    break;
  }
  return {times.begin(), times.end()};
}

std::vector<double> PaymentResolver::times_paid_after(const Term& term, const Site& site) {
  std::optional<double> lag = term.number;
  if (const Given* given = lag ? nullptr : in_.use(term.word.text)) {
    if (given->kind == Given::Kind::broken) return {};
    if (given->kind == Given::Kind::number) lag = given->values.front();
  } else if (!lag && !script_.variable_named.contains(term.word.text)) {
    in_.unknown("parameter", term.word, false);
    return {};
  }
  if (!lag || *lag < 0 || *lag > kHorizon) {
    in_.fail(term.word, "expected a lag of 0 to {} years, as a number or a parameter with one value", kHorizon);
    return {};
  }
  std::vector<double> times(site.times.begin(), site.times.end());
  for (double& time : times) time += *lag;
  return times;
}

void PaymentResolver::refuse_unused_keys() {
  if (in_.fields.has("payment") && !uses_payment_) {
    in_.fields.problem("payment", "has no effect, as the script has no `pay` at maturity without `on` or `after`");
  }
  if (in_.fields.has("payment_lag") && !uses_payment_lag_) {
    in_.fields.problem("payment_lag", "has no effect, as the script has no `pay` without `on` or `after`");
  }
}

}  // namespace pathfold::script
