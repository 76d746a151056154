// Prices the cases of cases.jsonl. Each line has a job, and either a value with its source and uncertainty, or a word
// that the job's refusal must contain.
#include <gmock/gmock.h>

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

class Reference : public OnEachBackend {};

TEST_P(Reference, PricesHoldAndTheirErrorsAreNotOverstated) {
  std::ifstream file("tests/reference/cases.jsonl");
  int seed = 0;
  int scored = 0;
  double squared_scores = 0;
  for (std::string line; std::getline(file, line);) {
    Json known = Json::parse(line);
    SCOPED_TRACE(known["id"].get<std::string>());
    known["job"]["simulation"].update({{"paths", GetParam() == "cpu" ? 1 << 15 : 1 << 19}, {"seed", ++seed}});
    const std::string job = toml_members(known["job"], "\n");
    if (known.contains("refuse")) {
      expect_refusal(job, known["refuse"]);
      continue;
    }

    const Estimate found = price(job, {}, this_backend()).trades.at(0).price;
    const double expected = known["expected"]["price"];
    const double uncertainty = known["tolerance"]["price"];
    const double spot = known["job"]["asset"].front()["spot"];
    EXPECT_TRUE(agrees(found, expected, uncertainty + 1e-7 * spot, kSigmas));
    if (found.std_error > 10 * uncertainty) {
      squared_scores += std::pow((found.mean - expected) / found.std_error, 2);
      ++scored;
    }
  }
  ASSERT_GE(scored, 100);
  // Errors that were too wide would let every price pass.
  EXPECT_GT(std::sqrt(squared_scores / scored), 0.5);
}

PATHFOLD_ON_EACH_BACKEND(Reference);

}  // namespace
}  // namespace pathfold::test
