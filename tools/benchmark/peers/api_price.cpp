// Prices a job through the C++ library: pathfold_api_price JOB OUTPUT [KEY=VALUE ...]
#include <cstdio>
#include <pathfold/pathfold.hpp>

int main(int count, char** arguments) {
  if (count < 3) return 2;
  try {
    pathfold::PricingOptions options;
    options.output = arguments[2];
    options.settings.assign(arguments + 3, arguments + count);
    std::printf("%.17g\n", pathfold::price_file(arguments[1], options).portfolio.value);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
