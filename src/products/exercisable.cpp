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
  // Its rights are numbered from `first_right`, and correcting events add `extra` times its value.
  EarlyOption(Contract& contract, std::shared_ptr<const SpotOption> option, int first_right = 0, double extra = 0)
      : contract_(contract),
        option_(std::move(option)),
        next_right_(first_right),
        extra_(extra),
        is_alive_(contract.variable(1.0)),
        is_taken_(contract.variable(0.0)),
        amount_(contract.variable(0.0)) {}

  int end_right() const { return next_right_; }

  void declare_bermudan(ExerciseTerms terms) {
    offer_on(std::move(terms.dates), contract_.payment(std::move(terms.payments)), &Scene::spot);
    expire(terms.expiry, 1);
  }

  void declare_american(const ExerciseTerms& terms, AmericanDates dates) {
    // At the live spot, even if the day's fixing is known.
    if (terms.from == 0) offer_and_correct({{0.0}, {0.0}}, terms.payment_delay(), &Scene::spot_today);
    if (!dates.times.empty()) offer_and_correct(std::move(dates), terms.payment_delay(), &Scene::spot);
    expire(terms.expiry, 1);
    if (extra_ == 0) return;
    contract_.exercise.correcting_events.push_back(contract_.events.size());
    expire(terms.expiry, extra_);
  }

 private:
  using SpotOf = Value (Scene::*)();

  void offer_on(std::vector<double> times, Payment payment, SpotOf spot) {
    contract_.on(std::move(times), [option = option_, is_alive = is_alive_, is_taken = is_taken_, amount = amount_,
                                    payment, spot, right = next_right_++](Scene& scene) {
      const Value spots = (scene.*spot)();
      Offer offer{right, option->payoff(scene, spots), payment, scene[is_alive], scene[is_alive]};
      option->describe(scene, spots, offer);
      scene[amount] = offer.amount;
      scene[is_taken] = scene.exercise(offer);
      scene[is_alive] -= scene[is_taken];
      scene.pay(scene[is_taken] * offer.amount, payment);
    });
  }

  void offer_and_correct(AmericanDates dates, double payment_delay, SpotOf spot) {
    std::vector<double> payments = dates.times;
    for (double& payment : payments) payment += payment_delay;
    const Payment payment = contract_.payment(std::move(payments));
    offer_on(dates.times, payment, spot);
    contract_.exercise.correcting_events.push_back(contract_.events.size());
    contract_.on(std::move(dates.times), [weights = std::move(dates.weights), is_taken = is_taken_, amount = amount_,
                                          owed = contract_.variable(0.0), extra = extra_, payment](Scene& scene) {
      const Value added = ((1 + extra) * scene.per_date(weights)) * scene[is_taken];
      const Value share = added - scene[owed];
      scene.pay((extra == 0 ? share : share + extra * scene[is_taken]) * scene[amount], payment);
      scene[owed] = added;
    });
  }

  void expire(Expiry expiry, double share) {
    pay_at_expiry(contract_, expiry, [option = option_, is_alive = is_alive_, share](Scene& scene) {
      return share * scene[is_alive] * option->payoff(scene, scene.spot());
    });
  }

  Contract& contract_;
  std::shared_ptr<const SpotOption> option_;
  int next_right_;
  double extra_;
  Variable is_alive_;
  Variable is_taken_;  // these two are of the latest date
  Variable amount_;
};

// The holder exercises on the ridge, which dates miss by about the square root of their gap. So the value is twice that
// on the dates, less that on dates four times as far apart, on the same paths.
void declare_extrapolated(Contract& contract, const std::shared_ptr<const SpotOption>& option,
                          const ExerciseTerms& terms, std::span<const double> dividends) {
  const AmericanDates sparse = american_dates(terms.from, terms.expiry.maturity, dividends, 4);
  Contract coarser{.assets = contract.assets};
  EarlyOption on_its_own(coarser, option);
  on_its_own.declare_american(terms, sparse);
  coarser.exercise.parties.assign(on_its_own.end_right(), Party::holder);

  EarlyOption fine(contract, option, 0, 1);
  fine.declare_american(terms, american_dates(terms.from, terms.expiry.maturity, dividends, 1));
  ExerciseRights& rights = contract.exercise;
  rights.parties.assign(fine.end_right(), Party::holder);
  rights.coarser = std::make_shared<const Contract>(std::move(coarser));

  const std::size_t first_coarse = contract.events.size();
  EarlyOption(contract, option, fine.end_right(), -2).declare_american(terms, sparse);
  for (std::size_t event = first_coarse; event < contract.events.size(); ++event) {
    rights.correcting_events.push_back(event);
  }
}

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
  const auto shared = std::make_shared<const SpotOption>(std::move(option));
  const bool is_american = terms.style == ExerciseStyle::american;
  const std::vector<double> dividends = dividend_times_of(contract, assets);
  if (is_american && shared->has_ridge) return declare_extrapolated(contract, shared, terms, dividends);
  EarlyOption early(contract, shared);
  if (is_american) {
    early.declare_american(terms, american_dates(terms.from, terms.expiry.maturity, dividends, 1));
  } else {
    early.declare_bermudan(std::move(terms));
  }
  contract.exercise.parties.assign(early.end_right(), Party::holder);
}

}  // namespace pathfold
