// When each `pay` and `exercise` of a script is paid.
#pragma once

#include "script/resolution.hpp"

namespace pathfold::script {

class PaymentResolver {
 public:
  explicit PaymentResolver(Resolution& resolution) : in_(resolution), script_(resolution.script) {}

  // The statements of one block that are paid alike share their times. `stops`: the statement's own body has a `stop`.
  void resolve(const Statement& pay, const Site& site, bool stops);
  // The trade's `payment` and `payment_lag`, if no statement has taken them.
  void refuse_unused_keys();

 private:
  std::vector<double> default_payment_times(std::span<const double> fixings);
  std::vector<double> times_paid_on(const Word& word, const Site& site);
  std::vector<double> times_paid_after(const Term& term, const Site& site);

  Resolution& in_;
  CheckedScript& script_;
  std::map<std::string, int> payment_named_;
  bool uses_payment_ = false;
  bool uses_payment_lag_ = false;
};

}  // namespace pathfold::script
