// Runs every job in configs/ with few paths.
#include <cmath>
#include <filesystem>

#include "support/pricing.hpp"

namespace pathfold::test {
namespace {

class Examples : public OnEachBackend {};

TEST_P(Examples, EveryJobGivesPricesWithErrors) {
  int jobs = 0;
  for (const auto& entry : std::filesystem::directory_iterator("configs")) {
    if (entry.path().extension() != ".toml") continue;
    SCOPED_TRACE(entry.path().string());
    ++jobs;
    try {
      for (const TradeResult& trade :
           price(load_job(entry.path(), {"simulation.paths=2048"}).job, this_backend()).trades) {
        // A trade may exist only for its named outputs.
        EXPECT_TRUE(trade.price.mean != 0 || !trade.outputs.empty()) << trade.id;
        EXPECT_TRUE(std::isfinite(trade.price.mean) && std::isfinite(trade.price.std_error)) << trade.id;
      }
    } catch (const std::exception& error) {
      ADD_FAILURE() << error.what();
    }
  }
  EXPECT_GE(jobs, 16);
}

PATHFOLD_ON_EACH_BACKEND(Examples);

}  // namespace
}  // namespace pathfold::test
