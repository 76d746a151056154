// The terms that products share, and how each is read from a [[trade]] table.
#pragma once

#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "input/fields.hpp"
#include "products/contract.hpp"
#include "products/registry.hpp"

namespace pathfold {

// `asset`, which a job with one asset may leave out. Always one index.
std::vector<int> read_asset(Fields& fields, std::span<const AssetName> assets);
// `assets`, a list of different names, or else `asset` as above. At least one index.
std::vector<int> read_assets(Fields& fields, std::span<const AssetName> assets);

// False if the indices that those two gave are stand-ins.
bool are_assets_known(Fields& fields, std::span<const AssetName> assets);
// A list with one number for each of the contract's assets.
std::vector<double> read_per_asset(Fields& fields, std::string_view key, Range range, std::span<const AssetName> assets,
                                   const Contract& contract);

struct Expiry {
  double maturity = 0;
  double payment = 0;  // of the flows that are fixed at maturity
};

// `maturity`, and `payment` or `payment_lag`.
Expiry read_maturity(Fields& fields);
// The same, for a product that refuses any `exercise` but the default.
Expiry read_expiry(Fields& fields);

// `option`: 1 for a call, -1 for a put.
double read_option_sign(Fields& fields);

// The life of a trade's observations.
struct Window {
  double start = 0;
  double end = 0;
  double origin = 0;  // where counts and rules run from: the trade's `start`, or else today

  bool is_one_moment() const { return end - start <= 2 * kSameTime; }
};

// From `start` to maturity. By default it starts today, or at a maturity that is past.
Window read_window(Fields& fields, double maturity);

// A schedule that lies in the window. A count divides the window equally. Dates before today need no `start`.
std::vector<double> read_dates(Fields& fields, std::string_view key, Window window);
// The same for a trade that also observes the spot at its start, so that a seasoned one must say when that was.
// A date at the start itself is left out.
std::vector<double> read_dates_after_start(Fields& fields, std::string_view key, Window window);

bool is_count(Fields& fields, std::string_view key);
// Whether the key holds exactly this text, where it may also hold a schedule.
bool is_word(Fields& fields, std::string_view key, std::string_view word);

// Pays `amount` as fixed at maturity. Declare it after the events whose variables it reads.
void pay_at_expiry(Contract& contract, Expiry expiry, std::function<Value(Scene&)> amount);

// max(sign (underlying - strike), 0)
Value option_payoff(Scene& scene, double sign, Value underlying, Value strike);

// Stands for a missing cap or floor. It is finite in single precision too.
constexpr double kUnbounded = 1e30;

}  // namespace pathfold
