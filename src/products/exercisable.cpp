#include "products/exercisable.hpp"

#include <algorithm>
#include <memory>
#include <utility>

#include "products/american_dates.hpp"
#include "products/exercise_terms.hpp"

namespace pathfold {
namespace {

constexpr u64 kFewestTrainingPaths = 1024;
constexpr u64 kMostTrainingPaths = u64{1} << 24;
constexpr DualPaths kDefaultDualPaths{512, 1024};
constexpr DualPaths kMostDualPaths{u64{1} << 24, u64{1} << 16};

// Declares the events of an option that ends at its first exercise.
class EarlyOption {
 public:
  EarlyOption(Contract& contract, SpotOption option)
      : contract_(contract),
        option_(std::make_shared<const SpotOption>(std::move(option))),
        is_alive_(contract.variable(1.0)),
        is_taken_(contract.variable(0.0)),
        amount_(contract.variable(0.0)) {}

  Payment offer_on(std::vector<double> times, std::vector<double> payments, Value (Scene::*spot)() = &Scene::spot) {
    const Payment payment = contract_.payment(std::move(payments));
    contract_.on(std::move(times), [option = option_, is_alive = is_alive_, is_taken = is_taken_, amount = amount_,
                                    payment, spot, right = contract_.exercise.add(Party::holder)](Scene& scene) {
      const Value spots = (scene.*spot)();
      Offer offer{right, option->payoff(scene, spots), payment, scene[is_alive], scene[is_alive]};
      option->describe(scene, spots, offer);
      scene[amount] = offer.amount;
      scene[is_taken] = scene.exercise(offer);
      scene[is_alive] -= scene[is_taken];
      scene.pay(scene[is_taken] * offer.amount, payment);
    });
    return payment;
  }

  void offer_throughout(const ExerciseTerms& terms, std::span<const double> dividends) {
    // At the live spot, even if the day's fixing is known.
    if (terms.from == 0) offer_on({0.0}, {terms.payment_delay()}, &Scene::spot_today);
    AmericanDates dates = american_dates(terms.from, terms.expiry.maturity, dividends);
    if (dates.times.empty()) return;
    std::vector<double> payments = dates.times;
    for (double& payment : payments) payment += terms.payment_delay();
    const Payment payment = offer_on(dates.times, std::move(payments));

    contract_.exercise.correcting_event = contract_.events.size();
    contract_.on(std::move(dates.times), [weights = std::move(dates.weights), is_taken = is_taken_, amount = amount_,
                                          owed = contract_.variable(0.0), payment](Scene& scene) {
      const Value added = scene.per_date(weights) * scene[is_taken];
      scene.pay((added - scene[owed]) * scene[amount], payment);
      scene[owed] = added;
    });
  }

  void expire(Expiry expiry) {
    pay_at_expiry(contract_, expiry, [option = option_, is_alive = is_alive_](Scene& scene) {
      return scene[is_alive] * option->payoff(scene, scene.spot());
    });
  }

 private:
  Contract& contract_;
  std::shared_ptr<const SpotOption> option_;
  Variable is_alive_;
  Variable is_taken_;  // these two are of the latest date
  Variable amount_;
};

std::vector<double> dividend_times_of(const Contract& contract, std::span<const AssetName> assets) {
  std::vector<double> times;
  if (assets.empty()) return times;
  for (const int asset : contract.assets) std::ranges::copy(assets[asset].dividend_times, std::back_inserter(times));
  return times;
}

std::optional<DualPaths> read_dual_paths(Fields& fields) {
  if (!fields.is_table("dual_bound")) {
    return fields.flag("dual_bound", false) ? std::optional(kDefaultDualPaths) : std::nullopt;
  }
  Fields table = fields.table("dual_bound");
  const DualPaths paths{table.whole("paths", 2, kMostDualPaths.outer, kDefaultDualPaths.outer),
                        table.whole("inner_paths", 64, kMostDualPaths.inner, kDefaultDualPaths.inner)};
  table.refuse_unknown_keys();
  return paths;
}

}  // namespace

void read_training_keys(Fields& fields, ExerciseRights& rights) {
  rights.training_paths = fields.whole("training_paths", kFewestTrainingPaths, kMostTrainingPaths, 0);
  rights.dual = read_dual_paths(fields);
}

void add_spot_option(Contract& contract, Fields& fields, std::span<const AssetName> assets, SpotOption option) {
  ExerciseTerms terms = read_exercise_terms(fields);
  if (fields.has("exercise") && !is_word(fields, "exercise", "european")) {
    read_training_keys(fields, contract.exercise);
  }
  if (terms.style == ExerciseStyle::european) {
    return pay_at_expiry(contract, terms.expiry,
                         [payoff = std::move(option.payoff)](Scene& scene) { return payoff(scene, scene.spot()); });
  }
  EarlyOption early(contract, std::move(option));
  if (terms.style == ExerciseStyle::american) {
    early.offer_throughout(terms, dividend_times_of(contract, assets));
  } else {
    early.offer_on(std::move(terms.dates), std::move(terms.payments));
  }
  early.expire(terms.expiry);
}

}  // namespace pathfold
