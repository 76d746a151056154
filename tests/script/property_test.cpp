// Seeded random expressions against a direct evaluator, and damaged scripts that must never crash.
#include <filesystem>
#include <functional>
#include <random>

#include "core/files.hpp"
#include "fuzz/any_text.hpp"
#include "input/document.hpp"
#include "input/toml.hpp"
#include "script/formula.hpp"
#include "script_jobs.hpp"

namespace pathfold::test {
namespace {

// Text with no more brackets than it needs, and the function of x and y that it stands for.
struct RandomExpression {
  std::string text;
  std::function<double(double, double)> value;
  int binding = 9;

  std::string at_least(int needed) const { return binding >= needed ? text : "(" + text + ")"; }
};

RandomExpression random_expression(std::mt19937& random, int depth) {
  struct Binary {
    const char* sign;
    int binding;
    double (*value)(double, double);
  };
  struct Unary {
    const char* form;
    double (*value)(double);
  };
  static constexpr Binary kBinaries[] = {
      {"or", 1, [](double a, double b) -> double { return a != 0 || b != 0; }},
      {"and", 2, [](double a, double b) -> double { return a != 0 && b != 0; }},
      {"+", 5, [](double a, double b) { return a + b; }},
      {"+", 5, [](double a, double b) { return a + b; }},
      {"-", 5, [](double a, double b) { return a - b; }},
      {"*", 6, [](double a, double b) { return a * b; }},
      {"*", 6, [](double a, double b) { return a * b; }},
  };
  static constexpr Unary kUnaries[] = {
      {"abs({})", [](double a) { return std::abs(a); }},
      {"sin({})", [](double a) { return std::sin(a); }},
      {"exp(cos({}))", [](double a) { return std::exp(std::cos(a)); }},
      {"expm1(tanh({}))", [](double a) { return std::expm1(std::tanh(a)); }},
      {"normal_cdf({})", gaussian_cdf},
      {"log(2 + abs({}))", [](double a) { return std::log(2 + std::abs(a)); }},
      {"log1p(({})^2)", [](double a) { return std::log1p(a * a); }},
      {"sqrt(1 + abs({}))", [](double a) { return std::sqrt(1 + std::abs(a)); }},
      {"pow(1.5, sin({}))", [](double a) { return std::pow(1.5, std::sin(a)); }},
      {"floor(({}) + 0.317)", [](double a) { return std::floor(a + 0.317); }},
      {"ceil(({}) + 0.317)", [](double a) { return std::ceil(a + 0.317); }},
      {"round(({}) + 0.317)", [](double a) { return std::round(a + 0.317); }},
      {"sign(({}) + 0.317)", [](double a) { return std::copysign(1.0, a + 0.317); }},
  };

  const auto pick = [&](std::size_t count) { return random() % count; };
  if (depth == 0) {
    const double number = static_cast<double>(pick(16)) / 4;
    switch (pick(3)) {
      case 0: return {"x", [](double x, double) { return x; }};
      case 1: return {"y", [](double, double y) { return y; }};
      default: return {fmt::format("{}", number), [=](double, double) { return number; }};
    }
  }
  const RandomExpression a = random_expression(random, depth - 1);
  const RandomExpression b = random_expression(random, static_cast<int>(pick(depth)));
  const auto of_both = [=](auto combine) {
    return [=](double x, double y) { return combine(a.value(x, y), b.value(x, y)); };
  };
  switch (pick(12)) {
    case 0: return {"-" + a.at_least(7), of_both([](double u, double) { return -u; }), 7};
    case 1:
      return {a.at_least(6) + " / (1 + " + b.at_least(9) + "^2)",
              of_both([](double u, double v) { return u / (1 + v * v); }), 6};
    case 2:
      return {"max(" + a.text + ", " + b.text + ", -1)", of_both([](double u, double v) {
                return std::max({u, v, -1.0});
              })};
    case 3: return {"min(" + a.text + ", " + b.text + ")", of_both([](double u, double v) { return std::min(u, v); })};
    case 4:
      return {"if not " + a.at_least(5) + " > 0.713 then " + b.text + " else " + a.text,
              of_both([](double u, double v) { return u > 0.713 ? u : v; }), 0};
    case 5:
    case 6: {
      const Unary& unary = kUnaries[pick(std::size(kUnaries))];
      return {fmt::format(fmt::runtime(unary.form), a.text),
              of_both([unary](double u, double) { return unary.value(u); })};
    }
    default: {
      const Binary& binary = kBinaries[pick(std::size(kBinaries))];
      return {fmt::format("{} {} {}", a.at_least(binary.binding), binary.sign, b.at_least(binary.binding + 1)),
              of_both(binary.value), binary.binding};
    }
  }
}

TEST(RandomExpressions, AScriptGivesTheDirectValue) {
  std::mt19937 random(1);
  std::string script = "on maturity { x = spot[A] / 77; y = -spot[B] / 61 }\n";
  std::vector<RandomExpression> expressions;
  for (int i = 0; i < 400; ++i) {
    expressions.push_back(random_expression(random, 1 + i % 5));
    script += fmt::format("report e{} = {}\n", i, expressions.back().text);
  }
  const TradeResult trade = price(kStillMarket + script_trade(script, "assets = ['A', 'B']")).trades[0];
  for (std::size_t i = 0; i < expressions.size(); ++i) {
    const double expected = expressions[i].value(100.0 / 77, -50.0 / 61);
    EXPECT_NEAR(trade.outputs.at(i).value.mean, expected, 1e-10 * (1 + std::abs(expected))) << expressions[i].text;
  }
}

TEST(RandomExpressions, SymbolicDerivativesAndQuotientsMatchNumericalOnes) {
  constexpr double kX = 1.2987;
  constexpr double kY = -0.8197;
  constexpr double kStep = 1e-6;
  std::mt19937 random(2);
  for (int i = 0; i < 2000; ++i) {
    const RandomExpression expression = random_expression(random, 1 + i % 4);
    Document document(parse_toml("f = '" + expression.text + "'"));
    script::Source source = script::Source::from_key(document.fields(), "f").value();
    const script::Formula formula = script::Formula::parse(source, {"x", "y"}).value();
    const std::vector<Value> inputs{kX, kY};
    const double value = expression.value(kX, kY);
    const double slope = (expression.value(kX + kStep, kY) - expression.value(kX - kStep, kY)) / (2 * kStep);
    EXPECT_NEAR(*formula.divided_by(0, inputs).literal(), value / kX, 1e-11 * (1 + std::abs(value))) << expression.text;
    EXPECT_NEAR(*formula.derivative(0, inputs).literal(), slope, 1e-6 * (1 + std::abs(slope))) << expression.text;
  }
}

TEST(DamagedText, IsRefusedOrPlannedButNeverCrashes) {
  std::vector<std::filesystem::path> files(std::filesystem::directory_iterator("tests/fuzz/seeds"), {});
  std::ranges::sort(files);
  std::mt19937 random(3);
  int accepted = 0;
  int refused = 0;
  for (const std::filesystem::path& file : files) {
    const std::string seed = read_file(file);
    EXPECT_GT(accepted_uses(seed), 0) << file;
    for (int i = 0; i < 150; ++i) {
      std::string text = seed;
      const std::size_t at = random() % text.size();
      const std::size_t from = random() % text.size();
      const std::size_t length = 1 + random() % 12;
      switch (random() % 3) {
        case 0: text.erase(at, length); break;
        case 1: text.insert(at, seed.substr(from, length)); break;
        default: text[at] = static_cast<char>(random());
      }
      ++(accepted_uses(text) > 0 ? accepted : refused);
    }
  }
  EXPECT_GT(accepted, 10);
  EXPECT_GT(refused, 10);
}

}  // namespace
}  // namespace pathfold::test
