#include <map>
#include <random>

#include "program/builder.hpp"
#include "support/reference_paths.hpp"

namespace pathfold::test {
namespace {

class ProgramMaker {
 public:
  explicit ProgramMaker(unsigned seed) : random_(seed), builder_(seed % 8 == 7 ? 1 : 4) {}

  Program make() && {
    std::vector<Builder::State> states;
    for (const int width : {1, 1, 1, 3, 3, 11, 11}) {
      pool_[width].push_back(builder_.current(states.emplace_back(builder_.carry(builder_.parameter(numbers(width))))));
    }
    for (const int width : kWidths) {
      pool_[width].insert(pool_[width].end(),
                          {builder_.normal(width), builder_.uniform(width), builder_.parameter(numbers(width)),
                           builder_.column(numbers(builder_.steps() * width), width)});
    }
    for (int i = 0; i < 40; ++i) {
      const int width = any_width();
      const Value made = expression(width, 2);
      pool_[width].push_back(made);
    }
    // Regions that nest, and that several states share, let arrays take over each other's memory.
    const std::array dates{builder_.on_steps(some_steps()), builder_.on_steps(some_steps())};
    for (const Builder::State state : states) {
      const Value before = builder_.current(state);
      Value next = known(before.width());
      for (int i = below(3); i > 0; --i) {
        const Value otherwise = below(3) > 0 ? before : known(before.width());
        next = guard(dates.at(below(2)), 0.5 * next + 0.25 * known(before.width()), otherwise);
        if (below(2) == 0) next = guard(dates.at(below(2)), next, before);
        pool_[before.width()].push_back(next);
      }
      if (below(8) > 0) builder_.advance(state, next);
    }
    builder_.output_on_steps(expression(1, 2), some_steps());
    for (const Builder::State state : states) builder_.output(reduce(Op::add, builder_.last(state)));
    return std::move(builder_).finish();
  }

 private:
  static constexpr std::array kWidths{1, 3, 11};

  int below(std::size_t limit) { return static_cast<int>(random_() % limit); }
  int any_width() { return kWidths.at(below(kWidths.size())); }
  Value known(int width) { return pool_[width][below(pool_[width].size())]; }

  std::vector<double> numbers(int count) {
    std::vector<double> values(count);
    for (double& value : values) value = std::uniform_real_distribution(-1.0, 1.0)(random_);
    return values;
  }

  std::vector<int> some_steps() {
    std::vector<int> steps;
    for (int step = 0; step < builder_.steps(); ++step) {
      if (step == 0 || below(2) == 0) steps.push_back(step);
    }
    return steps;
  }

  Value picked(Value array, int width) {
    std::vector<int> indices(width);
    for (int& index : indices) index = below(array.width());
    return gather(array, indices);
  }

  Value always_or_never(int width) {
    return builder_.column(std::vector<double>(static_cast<std::size_t>(builder_.steps()) * width, below(2)), width);
  }

  Value polynomial_in(Value x) {
    Value sum = 0.5;
    for (const double coefficient : numbers(1 + below(40))) sum = sum * x + 0.05 * coefficient;
    return sum;
  }

  Value expression(int width, int depth) {
    if (depth == 0) return known(width);
    const Value a = expression(width, depth - 1);
    const Value b = expression(below(3) == 0 ? 1 : width, depth - 1);
    const Value other = known(any_width());
    const Value level = builder_.parameter(numbers(1));
    switch (below(15)) {
      case 0: return 0.5 * a + 0.5 * b;
      case 1: return max(min(a * b, 1), -1);
      case 2: return select(a < level || !(b <= level), a, b);
      case 3: return guard(builder_.on_steps(some_steps()), a, b);
      case 4: return guard(known(width) > level + 1, a, b);
      case 5: return guard(known(1) > level, b, a);
      case 6: return 0.5 * a + 0.1 * reduce(std::array{Op::add, Op::min, Op::max}.at(below(3)), other);
      case 7: return picked(other, width);
      case 8: return picked(concat(std::array{a, other}), width);
      case 9: return 0.3 * triangular_product(builder_.parameter(numbers(width * width)), a);
      case 10: return guard(always_or_never(below(2) == 0 ? 1 : width), a, below(4) == 0 ? level : b);
      case 11: return guard(always_or_never(1), below(4) == 0 ? level : b, a);
      case 12: return polynomial_in(max(min(a, 1), -1));
      case 13: return lookup(builder_.parameter(numbers(1 + below(600))), floor((2 << below(8)) * a + below(300)));
      default: return lookup(builder_.column(numbers(builder_.steps() * 5), 5), floor(3 * a + 2 + level));
    }
  }

  std::mt19937 random_;
  Builder builder_;
  std::map<int, std::vector<Value>> pool_;  // by width
};

}  // namespace

Program random_program(unsigned seed) { return ProgramMaker(seed).make(); }

}  // namespace pathfold::test
