// Offers any bytes to the job reader and planner: as a script file, as an inline script, and as a model's equation.
#pragma once

#include <string>

#include "engine/plan.hpp"
#include "io/job_reader.hpp"

namespace pathfold::test {

// How many of the three accept the text. Anything but an InputError passes through.
inline int accepted_uses(const std::string& text) {
  const std::string market =
      "simulation = { paths = 1, seed = 1, steps_per_year = 4 }\nmarket = { rate = 0.05, correlation = 0.5 }\n";
  const std::string trade = R"(
[asset.A]
model = "heston"
spot = 100
v0 = 0.04
kappa = 1
theta = 0.04
xi = 0.3
rho = -0.5
history = { times = [-0.5], values = [90] }
[asset.B]
model = "black_scholes"
spot = 50
vol = 0.2
history = { times = [-0.5], values = [60] }
[[trade]]
id = "t"
type = "script"
maturity = 1
)";
  // Only names that the text holds are given, since an unused one is an error.
  std::string terms;
  for (const auto& [name, line] : {std::pair{"obs", "schedules.obs = 2"},
                                   {"past", "dates.past = -0.5"},
                                   {"span", "dates.span = [-0.5, 0.5]"},
                                   {"late", "dates.late = 2"},
                                   {"level", "parameters.level = 0.8"},
                                   {"weights", "parameters.weights = [1, 0]"},
                                   {"ladder", "parameters.ladder = { on = 'obs', values = [1, 0.9] }"}}) {
    if (text.find(name) != std::string::npos) terms += std::string(line) + "\n";
  }
  const std::string model =
      "[asset.A]\nmodel = 'custom'\nspot = 1\n[asset.A.state.X]\nscheme = 'log_euler'\ndrift = '''" + text +
      "'''\ndiffusion = 'Y'\n[asset.A.state.Y]\nscheme = 'milstein'\ninitial = 1\nfloor = 0\ndrift = 0\n"
      "diffusion.X = '''" +
      text +
      "'''\n"
      "[[trade]]\nid = 't'\ntype = 'script'\nmaturity = 0.001\nscript = 'report x = spot'\n";
  const JobInput inputs[] = {
      {"job", market + trade + terms + "assets = ['A', 'B']\nscript_file = 'p'\n", {}, {{"p", text}}},
      {"job", market + trade + terms + "asset = 'A'\nscript = \"\"\"" + text + "\"\"\"\n"},
      {"job", market + model},
  };
  int accepted = 0;
  for (const JobInput& input : inputs) {
    try {
      make_plan(read_job(input));
      ++accepted;
    } catch (const InputError&) {
      continue;
    }
  }
  return accepted;
}

}  // namespace pathfold::test
