// Prices that rare jumps carry, against Merton's series.
#include <gmock/gmock.h>

#include "jobs.hpp"

namespace pathfold::test {
namespace {

using RareJumps = OnEachBackend;
PATHFOLD_ON_EACH_BACKEND(RareJumps);

// A call, or a digital one, on a diffusion with this variance and jumps of log size -0.1 ± 0.15.
double merton_call(double intensity, double variance, double strike, bool is_digital = false) {
  const auto tail = [](double z) { return std::erfc(z / std::sqrt(2.0)) / 2; };
  const double growth = std::exp(-0.1 + 0.0225 / 2);
  double price = 0;
  double chance = std::exp(-intensity);
  for (int jumps = 0; jumps < 30; chance *= intensity / ++jumps) {
    const double forward = 100 * std::exp(intensity * (1 - growth)) * std::pow(growth, jumps);
    const double deviation = std::sqrt(variance + 0.0225 * jumps);
    const double z = std::log(strike / forward) / deviation + deviation / 2;
    price += chance * (is_digital ? tail(z) : forward * tail(z - deviation) - strike * tail(z));
  }
  return price;
}

constexpr std::string_view kRareJumps = "jump_intensity = 0.002, jump_mean = -0.1, jump_vol = 0.15";
const std::string kCalmMerton = fmt::format(R"(model = "merton", vol = 0.03, {})", kRareJumps);

void expect_settled(const Results& results, double truth) {
  EXPECT_TRUE(agrees(results.trades[0].price, truth));
  EXPECT_LT(results.trades[0].price.std_error, 0.04 * truth);
  EXPECT_EQ(results.trades[0].doubtful, 0);
}

TEST_P(RareJumps, CarryAFarOptionAloneAndInABook) {
  for (const auto& [type, strike] : {std::pair{"vanilla", 130.0}, {"digital", 115.0}, {"digital", 200.0}}) {
    for (const std::size_t trades : {1, 33}) {
      SCOPED_TRACE(fmt::format("{} at {} among {}", type, strike, trades));
      std::vector<std::string> all(trades, option("vanilla", 100));
      all[0] = option(type, strike);
      expect_settled(price(job_text(kCalmMerton, all), {}, this_backend()),
                     merton_call(0.002, 0.0009, strike, type == std::string_view("digital")));
    }
  }
}

TEST_P(RareJumps, AreFoundUnderEveryMethod) {
  for (const char* key : {"precision=single", "antithetic=true", "sampler=sobol", "control_variate=true"}) {
    SCOPED_TRACE(key);
    expect_settled(price(job_text(kCalmMerton, {option("vanilla", 130)}), simulation({key}), this_backend()),
                   merton_call(0.002, 0.0009, 130));
  }
}

TEST_P(RareJumps, AreFoundOnAnyOfManySteps) {
  const std::string bates =
      fmt::format(R"(model = "bates", v0 = 9e-4, theta = 9e-4, kappa = 1, xi = 1e-4, rho = 0, {})", kRareJumps);
  expect_settled(price(job_text(bates, {option("vanilla", 130)}), {}, this_backend()), merton_call(0.002, 0.0009, 130));
}

TEST_P(RareJumps, OfEitherAssetAreFound) {
  const std::string best = R"(type = "best_of", assets = ["A", "B"], option = "call", strike = 130)";
  expect_settled(price(job_text(kCalmMerton, {best}), {}, this_backend()), 2 * merton_call(0.002, 0.0009, 130));
}

TEST_P(RareJumps, ThatThePilotMayMissNeverFailTheRun) {
  const std::string_view small =
      R"(model = "merton", vol = 0.01, jump_intensity = 0.04, jump_mean = -0.05, jump_vol = 0)";
  std::vector<std::string> puts;
  for (const int strike : {90, 80, 70, 60, 50})
    puts.push_back(fmt::format(R"(type = "vanilla", asset = "A", option = "put", strike = {})", strike));
  for (const char* key : {"precision=double", "precision=single"}) {
    const Results results = price(job_text(small, puts), simulation({key}), this_backend());
    EXPECT_GT(results.trades[0].price.mean, 0) << key;
    EXPECT_EQ(results.trades[4].doubtful, 1) << key;
  }
}

}  // namespace
}  // namespace pathfold::test
