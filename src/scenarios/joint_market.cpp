#include "scenarios/joint_market.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <set>
#include <unordered_set>
#include <utility>

#include "book/book_plan.hpp"
#include "book/shared_market.hpp"
#include "core/bytes.hpp"
#include "input/nearest_name.hpp"
#include "input/text.hpp"
#include "scenarios/requests.hpp"
#include "scenarios/solo_tasks.hpp"

namespace pathfold {
namespace {

// A step's lowest and highest point are drawn apart, and so are those of two assets. On short steps only one matters.
constexpr double kJointWatchStepsPerYear = 64;
constexpr std::size_t kMostWithoutCommonFactor = 16;
// What a book's row without an `asset` stands on.
constexpr std::string_view kUnnamedAsset = "underlying";

// Tells which of a selection's names were never seen.
class Selected {
 public:
  explicit Selected(const Selection& selection)
      : selection_(selection), names_(selection.names.begin(), selection.names.end()) {}

  bool has(const std::string& name) const { return !name.empty() && (selection_.is_all || names_.contains(name)); }

  void note(const std::string& name) {
    constexpr std::size_t kMostSuggestions = 10'000;
    if (!names_.empty() && !name.empty() && (names_.contains(name) || seen_.size() < kMostSuggestions))
      seen_.insert(name);
  }

  void refuse_unseen(std::string_view noun) const {
    for (const std::string& name : selection_.names) {
      if (seen_.contains(name)) continue;
      const std::vector<std::string_view> known(seen_.begin(), seen_.end());
      throw InputError(selection_.place, fmt::format("unknown {} {}; {}", noun, in_quotes(name),
                                                     known.empty() ? "the job has none" : suggest_name(name, known)));
    }
  }

 private:
  Selection selection_;
  std::set<std::string> names_;
  std::set<std::string> seen_;
};

struct SeenTrade {
  JointTrade trade;
  bool is_on_lattice = false;
  Place place;
  std::vector<Asset> assets;  // none unless it is needed and live; only their names, if the job has them
  TradeDates dates;
};

struct SeenAsset {
  Asset asset;
  int in_job = -1;
  bool is_in_total = false;
};

class JointSurvey {
 public:
  explicit JointSurvey(const Job& job)
      : job_(job),
        request_(*job.distribution),
        shown_(request_.trades.value_or(Selection{.is_all = !is_book(job) && job.trades.size() <= kMostFusedTrades})),
        sets_(request_.netting_sets) {
    for (int i = 0; i < std::ssize(job.assets); ++i) in_job_[job.assets[i].underlying.name] = i;
  }

  JointMarket run(int threads) && {
    for_each_solo(job_, trade_count(job_), threads, std::identity(), std::bind_front(&JointSurvey::see, this),
                  std::bind_front(&JointSurvey::file, this));
    shown_.refuse_unseen("trade");
    sets_.refuse_unseen("netting set");
    const std::size_t count = static_cast<std::size_t>(request_.has_portfolio) + market_.netting_sets.size() +
                              std::ranges::count(market_.trades, true, &JointTrade::is_shown);
    if (count == 0 || count > kMaxDistributions) {
      throw InputError(request_.place,
                       fmt::format("asks for {} distributions; expected 1 to {}", count, kMaxDistributions));
    }
    seat_assets();
    add_dates();
    return std::move(market_);
  }

 private:
  SeenTrade see(const SoloJob& alone, std::size_t index) const {
    const Job& solo = alone.job();
    const Trade& trade = solo.trades[0];
    SeenTrade seen{.trade = {.index = index,
                             .id = trade.id,
                             .netting_set = trade.netting_set,
                             .magnitude = std::abs(trade.quantity) * magnitude_of(solo, trade),
                             .has_own_market = alone.has_own_market(),
                             .needs_training = trade.contract.exercise.need_training(),
                             .is_shown = shown_.has(trade.id) && (request_.trades || !trade.lattice),
                             .is_in_total = request_.has_portfolio || sets_.has(trade.netting_set)},
                   .is_on_lattice = trade.lattice != nullptr,
                   .place = trade.place};
    if (!(seen.trade.is_shown || seen.trade.is_in_total) || !is_live(trade.contract)) return seen;
    for (const Asset& asset : solo.assets)
      seen.assets.push_back({{.name = asset.underlying.name, .spot = asset.underlying.spot}, asset.model});
    const bool has_own_dates = alone.has_own_market() && follows_brownian_motions(solo);
    seen.dates = dates_of_trade(has_own_dates ? with_market_dates(solo) : trade.contract);
    return seen;
  }

  void file(std::size_t /*index*/, SeenTrade seen) {
    const JointTrade& trade = seen.trade;
    shown_.note(trade.id);
    sets_.note(trade.netting_set);
    if (!trade.is_shown && !trade.is_in_total) return;
    if (seen.is_on_lattice) {
      throw InputError(seen.place,
                       fmt::format("trade '{}' is priced on a lattice, which has no paths for a distribution; "
                                   "expected method = \"monte_carlo\", or a [distribution] without it",
                                   trade.id));
    }
    if (sets_.has(trade.netting_set) && known_sets_.insert(trade.netting_set).second)
      market_.netting_sets.push_back(trade.netting_set);
    std::vector<std::string> names;
    for (Asset& asset : seen.assets) names.push_back(note_asset(std::move(asset), seen));
    if (trade.is_in_total && std::ranges::any_of(seen.dates.trade.contract.events, &Event::continuous)) ++watchers_;
    if (!seen.dates.digest.empty() && known_dates_.insert(seen.dates.digest + pack(names)).second)
      dates_.emplace_back(std::move(seen.dates.trade), std::move(names));
    market_.trades.push_back(std::move(seen.trade));
  }

  std::string note_asset(Asset asset, const SeenTrade& user) {
    const std::string name = asset.underlying.name;
    const double spot = asset.underlying.spot;
    const auto in_job = in_job_.find(name);
    SeenAsset& seen = assets_.try_emplace(name, SeenAsset{std::move(asset)}).first->second;
    if (in_job != in_job_.end()) seen.in_job = in_job->second;
    if (assets_.size() > kMaxAssets)
      throw InputError(request_.place,
                       fmt::format("its trades have too many underlyings; expected at most {}", kMaxAssets));
    if (!user.trade.is_in_total) return name;
    if (seen.in_job < 0 && name == kUnnamedAsset && seen.is_in_total && spot != seen.asset.underlying.spot) {
      throw InputError(user.place,
                       "rows without an asset have different spots, and the distribution of a total depends "
                       "on which of them share an underlying; expected its name in a column `asset`");
    }
    if (!std::exchange(seen.is_in_total, true)) seen.asset.underlying.spot = spot;
    return name;
  }

  double correlation_between(const SeenAsset& one, const SeenAsset& other) const {
    const auto is_given = [&](const SeenAsset& asset) {
      return asset.in_job >= 0 && request_.is_correlation_given[asset.in_job];
    };
    if (is_given(one) && is_given(other)) return job_.correlation(one.in_job, other.in_job);
    if (request_.correlation || !one.is_in_total || !other.is_in_total) return request_.correlation.value_or(0);
    throw InputError(
        request_.place,
        fmt::format("the distribution of a total depends on how {} and {} move together; expected "
                    "`correlation` under [market] or [distribution], which may be 0 for independent assets",
                    in_quotes(one.asset.underlying.name), in_quotes(other.asset.underlying.name)));
  }

  void seat_assets() {
    std::vector<const SeenAsset*> order;
    for (const auto& [name, asset] : assets_) order.push_back(&asset);
    std::ranges::stable_sort(order, {}, &SeenAsset::in_job);
    Job& joint = market_.job = {job_.simulation, job_.clock, job_.rate};
    const std::size_t size = order.size();
    std::vector<double> entries(size * size, 1);
    for (std::size_t i = 0; i < size; ++i) {
      market_.seats[order[i]->asset.underlying.name] = static_cast<int>(i);
      joint.assets.push_back(order[i]->in_job >= 0 ? job_.assets[order[i]->in_job] : order[i]->asset);
      for (std::size_t j = 0; j < i; ++j)
        entries[i * size + j] = entries[j * size + i] = correlation_between(*order[j], *order[i]);
    }
    const bool is_one_value = size > kMostWithoutCommonFactor && entries[1] > 0 && entries[1] < 1 &&
                              static_cast<std::size_t>(std::ranges::count(entries, entries[1])) >= size * (size - 1);
    joint.correlation = is_one_value ? Correlation::with_common_factor(size, entries[1]) : Correlation(size, entries);
    if (!request_.correlation || is_one_value || joint.correlation.is_identity()) return;
    if (const double eigenvalue = joint.correlation.smallest_eigenvalue(); eigenvalue < kLowestEigenvalue) {
      throw InputError(request_.place,
                       fmt::format("no assets can have this `correlation` together with those of [market]: "
                                   "the smallest eigenvalue is {:.6g}; expected one nearer to 0",
                                   eigenvalue));
    }
  }

  void add_dates() {
    for (auto& [trade, names] : dates_) {
      for (int& asset : trade.contract.assets) asset = market_.seats.at(names[asset]);
      for (Event& event : trade.contract.events) {
        if (event.continuous && watchers_ > 1)
          event.steps_per_year = std::max(event.steps_per_year, kJointWatchStepsPerYear);
      }
      market_.job.trades.push_back(std::move(trade));
    }
  }

  const Job& job_;
  const DistributionRequest& request_;
  Selected shown_;
  Selected sets_;
  std::map<std::string, int> in_job_;
  std::map<std::string, SeenAsset> assets_;
  std::set<std::string> known_sets_;
  std::unordered_set<std::string> known_dates_;
  std::vector<std::pair<Trade, std::vector<std::string>>> dates_;  // each with the names of its assets
  std::size_t watchers_ = 0;                                       // the totals' trades with continuous events
  JointMarket market_;
};

}  // namespace

std::vector<int> JointMarket::seats_of(const Job& solo) const {
  std::vector<int> found;
  for (const Asset& asset : solo.assets) found.push_back(seats.at(asset.underlying.name));
  return found;
}

JointMarket find_joint_market(const Job& job, int threads) { return JointSurvey(job).run(threads); }

bool follows_brownian_motions(const Job& solo) {
  return std::ranges::all_of(solo.assets, [](const Asset& asset) { return asset.model->family() == "black_scholes"; });
}

// Between two of these dates the row's volatility is constant, so it moves with the Brownian motion alone.
Contract with_market_dates(const Job& solo) {
  std::vector<double> times = make_time_grid(solo).times;
  const double end = times.back();
  for (const Asset& asset : solo.assets)
    std::ranges::copy_if(asset.model->needs().knots, std::back_inserter(times),
                         [&](double knot) { return knot < end; });
  std::ranges::sort(times);
  Contract contract = solo.trades[0].contract;
  contract.on(std::move(times), nullptr);
  return contract;
}

}  // namespace pathfold
