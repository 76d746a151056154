// Prices the cases of cases.jsonl. Each line has a job, and either a value with its source and uncertainty, or a word
// that the job's refusal must contain.
#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <nlohmann/json.hpp>

#include "support/pricing.hpp"

namespace pathfold::test {
namespace {

using Json = nlohmann::ordered_json;

constexpr double kSigmas = 4.5;

std::string toml_members(const Json& table, const std::string& separator);

std::string toml_value(const Json& value) {
  if (value.is_object()) return "{" + toml_members(value, ", ") + "}";
  if (!value.is_array()) return value.dump();
  std::string items;
  for (const Json& item : value) items += toml_value(item) + ", ";
  return "[" + items + "]";
}

std::string toml_members(const Json& table, const std::string& separator) {
  std::string members;
  for (const auto& [key, value] : table.items()) {
    members += (members.empty() ? "" : separator) + key + " = " + toml_value(value);
  }
  return members;
}

void expect_refusal(const std::string& job, const std::string& word) {
  EXPECT_THAT([&] { price(job); }, testing::ThrowsMessage<InputError>(testing::HasSubstr(word)));
}

bool exercises_by_regression(const Json& trade) {
  return trade.value("exercise", Json("european")) != "european" && trade.value("method", "") != "binomial";
}

// A Greek may be 1% off, which allows for its bump or its exercise rule.
void expect_greeks(const Json& known, const TradeResult& trade) {
  for (const GreekResult& greek : trade.greeks) {
    const std::string kind = greek.name().substr(0, greek.name().find(':'));
    const double expected = known["expected"][kind];
    const double slack = known["tolerance"][kind].get<double>() + 0.01 * std::abs(expected) + 1e-7;
    EXPECT_TRUE(agrees(greek.value, expected, slack, kSigmas)) << greek.name();
  }
}

// A back end, and a setting of [simulation] or "greeks".
class Reference : public testing::TestWithParam<std::tuple<std::string, std::string>> {};

TEST_P(Reference, CasesHoldAndTheirErrorsAreNotOverstated) {
  const auto& [backend_name, setting] = GetParam();
  if (const std::string reason = reason_to_skip(backend_name); !reason.empty()) GTEST_SKIP() << reason;
  // On a CPU the other settings take every sixth case, to be quick.
  const int stride = backend_name == "cpu" && setting != "precision=double" ? 6 : 1;
  std::ifstream file("tests/reference/cases.jsonl");
  int seed = 0;
  int scored = 0;
  double squared_scores = 0;
  for (std::string line; std::getline(file, line);) {
    if (++seed % stride != 0) continue;
    Json known = Json::parse(line);
    SCOPED_TRACE(known["id"].get<std::string>());
    Json& simulation = known["job"]["simulation"];
    simulation.update({{"paths", backend_name == "cpu" ? 1 << 15 : 1 << 19}, {"seed", seed}});
    if (known.contains("refuse")) {
      expect_refusal(toml_members(known["job"], "\n"), known["refuse"]);
      continue;
    }
    for (const auto& [name, value] : known["expected"].items()) {
      if (setting == "greeks" && name != "price") simulation["greeks"].push_back(name);
    }

    const std::vector settings(setting == "greeks" ? 0 : 1, "simulation." + setting);
    const TradeResult trade = price(toml_members(known["job"], "\n"), settings, backend(backend_name)).trades.at(0);
    const double expected = known["expected"]["price"];
    const double uncertainty = known["tolerance"]["price"];
    const double spot = known["job"]["asset"].front()["spot"];
    const bool has_rule = exercises_by_regression(known["job"]["trade"][0]);
    const double lost_by_rule = has_rule && trade.price.mean < expected ? 0.003 * expected : 0;
    EXPECT_TRUE(agrees(trade.price, expected, uncertainty + 1e-7 * spot + lost_by_rule, kSigmas));
    expect_greeks(known, trade);
    if (trade.price.std_error > 10 * uncertainty && !has_rule) {
      squared_scores += std::pow((trade.price.mean - expected) / trade.price.std_error, 2);
      ++scored;
    }
  }
  ASSERT_GE(scored, setting == "precision=double" ? 100 : 5);
  // Errors that were too wide would let every price pass.
  EXPECT_GT(std::sqrt(squared_scores / scored), stride == 1 ? 0.5 : 0.3);
}

INSTANTIATE_TEST_SUITE_P(On, Reference,
                         testing::Combine(testing::Values("cpu", "cuda"),
                                          testing::Values("precision=double", "precision=single", "sampler=sobol",
                                                          "antithetic=true", "control_variate=true", "greeks")),
                         [](const auto& one) {
                           std::string name = std::get<1>(one.param) + "_" + std::get<0>(one.param);
                           std::ranges::replace(name, '=', '_');
                           return name;
                         });

}  // namespace
}  // namespace pathfold::test
