// What must hold for every model: martingales, zero volatility, correlation, and arrays of assets.
#include <gmock/gmock.h>

#include <functional>

#include "model_jobs.hpp"

namespace pathfold::test {
namespace {

struct ModelCase {
  std::string name;
  // The model's keys for a spot of 100 and about this lognormal vol. `wild`, from 0 to 1, scales what is not lognormal.
  std::function<std::string(double vol, double wild)> keys;

  std::string asset(double vol, double wild) const { return "spot = 100; " + keys(vol, wild); }
};

void PrintTo(const ModelCase& model, std::ostream* out) { *out << model.name; }

std::string heston_keys_at(double vol, double wild) {
  return fmt::format("v0 = {0}; theta = {0}; kappa = 1.5; xi = {1}; rho = -0.7", vol * vol, 0.8 * wild);
}

std::string jump_keys_at(double wild) {
  return fmt::format("jump_intensity = {}; jump_mean = -0.1; jump_vol = 0.15", 2 * wild);
}

ModelCase sabr_case(std::string name, double beta) {
  return {std::move(name), [beta](double vol, double wild) {
            return fmt::format("model = 'sabr'; alpha = {}; beta = {}; rho = -0.6; nu = {}",
                               vol * std::pow(100, 1 - beta), beta, 0.7 * wild);
          }};
}

std::vector<ModelCase> model_cases() {
  return {
      {"black_scholes", [](double vol, double) { return fmt::format("model = 'black_scholes'; vol = {}", vol); }},
      {"heston", [](double vol, double wild) { return "model = 'heston'; " + heston_keys_at(vol, wild); }},
      {"merton",
       [](double vol, double wild) { return fmt::format("model = 'merton'; vol = {}; {}", vol, jump_keys_at(wild)); }},
      {"bates",
       [](double vol, double wild) {
         return fmt::format("model = 'bates'; {}; {}", heston_keys_at(vol, wild), jump_keys_at(wild));
       }},
      sabr_case("normal_sabr", 0),
      sabr_case("sabr", 0.5),
      sabr_case("lognormal_sabr", 1),
      {"local_vol",
       [](double vol, double wild) {
         return fmt::format(
             "model = 'local_vol'; surface = {{times = [2], strikes = [80, 100, 120], "
             "vols = [[{}, {}, {}]]}}",
             vol * (1 + 0.15 * wild), vol, vol * (1 - 0.08 * wild));
       }},
  };
}

class EveryModel : public testing::TestWithParam<ModelCase> {};
INSTANTIATE_TEST_SUITE_P(Models, EveryModel, testing::ValuesIn(model_cases()), testing::PrintToStringParamName());

TEST_P(EveryModel, DiscountedSpotIsAMartingaleEvenOnACoarseGrid) {
  for (const auto& [simulation, paths] :
       {std::pair{"steps_per_year = 1", 400'000}, std::pair{"steps_per_year = 4; precision = 'single'", 200'000}}) {
    const auto prices = ModelJob{.assets = {GetParam().asset(0.35, 1) + "; dividend_yield = 0.01"},
                                 .trades = {call_trade(0, 1), call_trade(0, 3)},
                                 .simulation = simulation,
                                 .paths = paths}
                            .prices();
    EXPECT_TRUE(agrees(prices[0], 100 * std::exp(-0.01))) << simulation;
    EXPECT_TRUE(agrees(prices[1], 100 * std::exp(-0.03))) << simulation;
  }
}

// The spot at 2 after 3 in cash at 0.5 and 2% at 1.25, with zero rates of 2% to 1 and 4% to 2, discounted.
constexpr const char* kPaidDividends =
    "; dividends = {times = [0.5, 1.25], amounts = [3, 0], proportional = [0, 0.02]}";
constexpr const char* kRisingRates = "rate = {times = [1, 2], values = [0.02, 0.04]}";
double spot_net_of_dividends() { return (100 - 3 * std::exp(-0.01)) * 0.98; }

TEST_P(EveryModel, SpotWithItsDividendsIsAMartingale) {
  const ModelJob job{.assets = {GetParam().asset(0.15, 0.5) + kPaidDividends},
                     .trades = {call_trade(0, 2)},
                     .market = kRisingRates,
                     .simulation = "steps_per_year = 4"};
  EXPECT_TRUE(agrees(job.prices()[0], spot_net_of_dividends()));
}

TEST_P(EveryModel, ZeroVolatilityPaysTheForward) {
  for (const auto& [precision, slack] : {std::pair{"double", 1e-8}, std::pair{"single", 3e-4}}) {
    const ModelJob job{.assets = {GetParam().asset(0, 0) + kPaidDividends},
                       .trades = {call_trade(90, 2)},
                       .market = kRisingRates,
                       .simulation = fmt::format("precision = '{}'", precision),
                       .paths = 100};
    EXPECT_NEAR(job.prices()[0].mean, spot_net_of_dividends() - 90 * std::exp(-0.08), slack) << precision;
  }
}

TEST_P(EveryModel, RandomParametersKeepTheMartingale) {
  std::mt19937_64 random(3);
  for (int trial = 0; trial < 6; ++trial) {
    const double maturity = draw_between(random, 0.01, 2);
    const std::string asset = GetParam().asset(draw_between(random, 0.02, 0.5), draw_between(random, 0, 1));
    const ModelJob job{.assets = {asset},
                       .trades = {call_trade(0, maturity)},
                       .market = fmt::format("rate = {}", draw_between(random, -0.02, 0.1)),
                       .simulation = fmt::format("steps_per_year = {}", 1 + random() % 12),
                       .paths = 40'000};
    EXPECT_TRUE(agrees(job.prices()[0], 100)) << asset;
  }
}

TEST_P(EveryModel, AssetsOfAnArrayHaveTheLawOfSingleOnes) {
  constexpr std::size_t kAssets = 21;
  ModelJob array{.market = "rate = 0.03; correlation = 0.4", .simulation = "steps_per_year = 4", .paths = 30'000};
  for (std::size_t i = 0; i < kAssets; ++i) {
    const double share = static_cast<double>(i) / (kAssets - 1);
    array.assets.push_back(GetParam().asset(0.1 + 0.3 * share, share) +
                           fmt::format("; dividend_yield = {}", share / 9));
    array.trades.push_back(call_trade(105, 1, i));
  }
  const auto prices = array.prices();
  for (const std::size_t i : {0, 7, 20}) {
    const Estimate alone =
        ModelJob{.assets = {array.assets[i]}, .trades = {call_trade(105, 1)}, .simulation = array.simulation}
            .prices()[0];
    EXPECT_TRUE(agrees(prices[i], alone.mean, 2 * alone.std_error)) << "asset " << i;
  }
}

// Over a short time every diffusion is Gaussian, so Margrabe's formula shows the correlation that was realised.
TEST_P(EveryModel, SpotHasTheGivenCorrelationWithEveryOtherModel) {
  constexpr double kTime = 0.01;
  ModelJob job{.assets = {GetParam().asset(0.2, GetParam().name == "merton" || GetParam().name == "bates" ? 0 : 0.3)},
               .market = "rate = 0; correlation = 0.7",
               .simulation = "steps_per_year = 200",
               .paths = 50'000};
  for (const ModelCase& other : model_cases()) {
    job.trades.push_back(fmt::format(
        "type = 'basket'; option = 'call'; assets = ['A0', 'A{}']; weights = [1, -1]; strike = 0; maturity = {}",
        job.assets.size(), kTime));
    job.assets.push_back(other.asset(0.3, 0));
  }
  const double expected = black_call(100, 100, (0.04 + 0.09 - 2 * 0.7 * 0.2 * 0.3) * kTime);
  for (const Estimate& spread : job.prices()) EXPECT_TRUE(agrees(spread, expected, 1e-3));
}

}  // namespace
}  // namespace pathfold::test
