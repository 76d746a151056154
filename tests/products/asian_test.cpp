#include <algorithm>

#include "closed_forms.hpp"

namespace pathfold::test {
namespace {

// An option that expires in a year on the geometric average of these future dates and past values.
double geometric_asian(const Market& m, double sign, double strike, const std::vector<double>& dates,
                       const std::vector<double>& past = {}) {
  const auto count = static_cast<double>(dates.size() + past.size());
  double mean = 0;
  double variance = 0;
  for (const double value : past) mean += std::log(value) / count;
  for (const double t : dates) {
    mean += (std::log(m.spot) + log_drift(m) * t) / count;
    for (const double u : dates) variance += m.vol * m.vol * std::min(t, u) / (count * count);
  }
  return std::exp(-m.rate) * black(sign, std::exp(mean + variance / 2), strike, variance);
}

TEST(Asian, GeometricMatchesItsClosedForm) {
  const Market m{.yield = 0.02};
  const std::string put = "type = 'asian'; average = 'geometric'; option = 'put'; strike = 102; maturity = 1;";
  const auto found = price_all(m, {put + "fixings = 4", put + "fixings = [0, 0.3, 0.9]; past_fixings = [90, 120]",
                                   put + "fixings = 2; start = 0.5"});
  EXPECT_TRUE(matches(found[0].price, geometric_asian(m, -1, 102, {0.25, 0.5, 0.75, 1})));
  EXPECT_TRUE(matches(found[1].price, geometric_asian(m, -1, 102, {0, 0.3, 0.9}, {90, 120})));
  EXPECT_TRUE(matches(found[2].price, geometric_asian(m, -1, 102, {0.75, 1})));
}

TEST(Asian, ArithmeticMeanIsThatOfTheForwards) {
  const std::string terms = "type = 'asian'; maturity = 1; fixings = 12;";
  const auto found = price_all(
      {}, {terms + "option = 'call'; strike = 0", terms + "option = 'call'; strike = 100",
           terms + "option = 'put'; strike = 100", terms + "option = 'call'; strike = 100; average = 'geometric'"});
  double mean = 0;
  for (int month = 1; month <= 12; ++month) mean += 100 * std::exp(0.05 * (month / 12.0 - 1)) / 12;
  EXPECT_TRUE(matches(found[0].price, mean));
  EXPECT_NEAR(found[1].price.mean - found[2].price.mean, found[0].price.mean - 100 * std::exp(-0.05), 1e-10);
  EXPECT_GT(found[1].price.mean, found[3].price.mean);
}

TEST(Asian, AFloatingStrikeOfOneFixingIsAForwardStart) {
  for (const std::string option : {"option = 'call';", "option = 'put';"}) {
    const auto found = price_all({}, {option + "type = 'forward_start'; maturity = 2; start = 1",
                                      option + "type = 'asian'; maturity = 2; fixings = [1]",
                                      option + "type = 'asian'; maturity = 2; fixings = [1]; average = 'geometric'"});
    EXPECT_NEAR(found[1].price.mean, found[0].price.mean, 1e-10);
    EXPECT_NEAR(found[2].price.mean, found[0].price.mean, 1e-10);
  }
}

TEST(Asian, AHistoryAndPastFixingsGiveTheSamePrice) {
  for (const std::string average : {"average = 'arithmetic';", "average = 'geometric';"}) {
    const std::string call = average + "type = 'asian'; option = 'call'; strike = 100; maturity = 0.5;";
    const auto found = price_all({.asset_keys = history("-0.5, -0.25, 0", "93, 111, 104")},
                                 {call + "fixings = [0.25, 0.5]; past_fixings = [93, 111, 104]",
                                  call + "fixings = [-0.5, -0.25, 0, 0.25, 0.5]", call + "start = -0.75; fixings = 5"});
    EXPECT_NEAR(found[1].price.mean, found[0].price.mean, 1e-10);
    EXPECT_NEAR(found[2].price.mean, found[0].price.mean, 1e-10);
  }
}

TEST(Asian, AKnownAverageIsCash) {
  const std::string call = "type = 'asian'; option = 'call'; strike = 90; past_fixings = [81, 144];";
  EXPECT_TRUE(matches(price_one({}, call + "maturity = 1; fixings = []"), 22.5 * std::exp(-0.05)));
  EXPECT_TRUE(matches(price_one({}, call + "maturity = 1; fixings = []; average = 'geometric'"), 18 * std::exp(-0.05)));
  EXPECT_TRUE(matches(price_one({}, call + "maturity = -0.1; payment = 1; fixings = []"), 22.5 * std::exp(-0.05)));
  EXPECT_TRUE(matches(price_one({}, call + "maturity = 0; fixings = 3"), (81 + 144 + 300) / 5.0 - 90));
}

}  // namespace
}  // namespace pathfold::test
