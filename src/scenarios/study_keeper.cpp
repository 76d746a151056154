#include "scenarios/study_keeper.hpp"

#include <array>
#include <utility>

namespace pathfold {

void StudyKeeper::begin(const std::string& plan_fingerprint, const TakeUp& take_up) {
  has_begun_ = true;
  store_->begin(plan_fingerprint, [&](Results& earlier) {
    std::string packed = std::move(earlier.accumulators.studies);
    std::optional<std::string> obstacle = take_up(earlier);
    if (!obstacle && !packed.empty()) ByteReader(std::move(packed)).read(states.scenarios, states.distribution);
    return obstacle;
  });
}

void StudyKeeper::abandon() {
  has_begun_ = false;
  states = {};
  store_->abandon();
}

void StudyKeeper::save_and_stop(std::optional<Results> partial) {
  if (partial) attach(*partial);
  store_->save_and_stop(std::move(partial));
}

void StudyKeeper::save(Results partial) {
  attach(partial);
  store_->save(std::move(partial));
}

Results StudyKeeper::partial_prices() const {
  Results partial = *prices_;
  partial.partial = true;
  partial.warnings.emplace_back("The prices are complete; the scenarios or the distribution are not.");
  return partial;
}

void StudyKeeper::pause(Communicator& ranks, const std::function<void()>& update) {
  if (!has_begun_) return;
  std::array<i64, 1> requests{is_asked_to_stop() ? 1 : 0};
  ranks.reduce_sum(requests);
  const bool must_stop = ByteReader(ranks.broadcast(pack(requests[0] > 0))).next<bool>();
  const bool is_saved = ranks.is_root() && (must_stop || is_due_within(0));
  if (is_saved) update();
  if (must_stop) save_and_stop(is_saved ? std::optional(partial_prices()) : std::nullopt);
  if (is_saved) save(partial_prices());
}

void StudyKeeper::finish(Results* results) {
  if (!has_begun_) return;
  if (results != nullptr) attach(*results);
  store_->end();
}

void StudyKeeper::attach(Results& results) const {
  results.accumulators.studies = pack(states.scenarios, states.distribution);
}

}  // namespace pathfold
