// Greeks of simulated trades against closed forms, and what asking for them must leave alone.
#include "jobs.hpp"

namespace pathfold::test {
namespace {

using Greeks = GreeksOnEachBackend;

TEST_P(Greeks, CallMatchesItsFormulaAndKeepsItsPrice) {
  for (const std::string setting : {"seed=3", "precision=single", "sampler=sobol", "antithetic=true",
                                    "control_variate=true", "importance_sampling=true", "target_error=0.08"}) {
    SCOPED_TRACE(setting);
    const TradeResult plain = result(call_job(kCall), {"simulation." + setting, "simulation.greeks=[]"});
    for (const std::string method : {"auto", "adjoint", "bump"}) {
      const TradeResult call = result(call_job(kCall), {"simulation." + setting, "simulation.greek_method=" + method});
      expect_greeks(call, call_value);
      EXPECT_LT(call.greeks.at(1).value.std_error, 5e-4);
      EXPECT_EQ(call.greeks.at(0).method(), method == "auto" ? "tangent" : method);
      // An adjoint's chunks may stop it at another count of paths.
      if (method == "adjoint" && setting.starts_with("target")) continue;
      EXPECT_NEAR(call.price.mean, plain.price.mean, setting == "precision=single" ? 1e-5 : 1e-11);
    }
  }
}

TEST_P(Greeks, DigitalHasNoVisibleBiasAtAnyMaturity) {
  for (const double time : {0.002, 1.0, 20.0}) {
    SCOPED_TRACE(time);
    const Settings settings{"simulation.sampler=sobol", "trade.t.maturity=" + std::to_string(time)};
    expect_greeks(result(call_job("type = 'digital'\ncash = 1\n"), settings), digital_value, {.time = time});
  }
}

TEST_P(Greeks, NoBumpCrossesABarrierBesideTheSpot) {
  for (const double barrier : {90.0, 99.9}) {
    SCOPED_TRACE(barrier);
    const auto knock_out = [&](Inputs in) {
      Inputs mirrored = in;
      mirrored.spot = barrier * barrier / in.spot;
      return call_value(in) - std::pow(barrier / in.spot, 2 * in.rate / (in.vol * in.vol) - 1) * call_value(mirrored);
    };
    const std::string job = call_job("type = 'barrier'\nknock = 'down_out'\nmonitoring = 'continuous'\nbarrier = " +
                                     std::to_string(barrier));
    expect_greeks(result(job, {"simulation.sampler=sobol"}), knock_out);
    expect_greeks(result(job, {"simulation.sampler=sobol", "asset.A.vol=0.02"}), knock_out, {.vol = 0.02});
    for (const GreekResult& greek : result(job, {"trade.t.barrier=100.1"}).greeks) EXPECT_EQ(greek.value.mean, 0);
  }
}

TEST_P(Greeks, ModelsThatReduceToBlackScholesHaveItsGreeks) {
  const Settings quick{"simulation.paths=32768", "simulation.steps_per_year=8"};
  for (const char* model : {"model = 'heston'\nv0 = 0.04\ntheta = 0.04\nkappa = 1\nxi = 0\nrho = 0\n",
                            "model = 'merton'\nvol = 0.2\njump_intensity = 1\njump_mean = 0\njump_vol = 0\n",
                            "model = 'sabr'\nalpha = 0.2\nbeta = 1\nrho = 0\nnu = 0\n",
                            "model = 'black_scholes'\nvol = {times = [0.5, 1, 2], values = [0.2, 0.2, 0.3]}\n"}) {
    SCOPED_TRACE(model);
    expect_greeks(result(call_job(kCall, model), quick), call_value);
  }
  expect_greeks(result(call_job(kCall, kFlatSurface), quick), call_value);
}

TEST_P(Greeks, StandardErrorsMatchTheScatterOverSeeds) {
  constexpr int kSeeds = 40;
  const double expected = normal_cdf(d2_of({}) + 0.2);
  for (const std::string method : {"tangent", "adjoint"}) {
    double squares = 0;
    for (int seed = 1; seed <= kSeeds; ++seed) {
      const Settings settings{"simulation.paths=20000", "simulation.seed=" + std::to_string(seed),
                              "simulation.greeks=['delta']", "simulation.greek_method=" + method};
      const Estimate delta = result(call_job(kCall), settings).greeks.at(0).value;
      squares += std::pow((delta.mean - expected) / delta.std_error, 2) / kSeeds;
    }
    EXPECT_NEAR(std::sqrt(squares), 1, 0.35) << method;
  }
}

TEST_P(Greeks, AtTheMoneyEachErrorIsUnderTwoPercent) {
  for (const char* trade : {kCall, "type = 'digital'\n",
                            "type = 'barrier'\nknock = 'down_out'\nmonitoring = 'continuous'\nbarrier = 80\n"}) {
    for (const GreekResult& greek : result(call_job(trade), {"simulation.paths=4194304"}).greeks) {
      if (greek.name() == "theta" && greek.method().ends_with("boundary")) continue;  // the digital's is all but 0
      EXPECT_LT(greek.value.std_error, 0.02 * std::abs(greek.value.mean)) << trade << greek.name();
    }
  }
}

TEST_P(Greeks, AGammaThatNoPathShowsHasAnError) {
  const auto deep_call = [](Inputs in) { return call_at(in, 40); };
  const TradeResult call = result(call_job(kCall), {"trade.t.strike=40"});
  EXPECT_GT(call.greeks.at(1).value.std_error, 1e-7);
  expect_greeks(call, deep_call);
}

TEST_P(Greeks, AFarOptionHasThoseOfItsRarePaths) {
  for (const std::string method : {"tangent", "adjoint"}) {
    const TradeResult call = result(call_job(kCall), {"trade.t.strike=300", "simulation.greek_method=" + method});
    const double delta = normal_cdf(d2_of({}, 300) + 0.2);
    EXPECT_TRUE(agrees(call.greeks.at(0).value, delta));
    EXPECT_LT(call.greeks.at(0).value.std_error, 0.05 * delta);
  }
}

TEST_P(Greeks, AnAmericanPutHasThoseOfATree) {
  const Settings put{"trade.t.option=put", "simulation.greeks=['delta','gamma']"};
  const TradeResult tree =
      result(call_job("type = 'vanilla'\nexercise = 12\nmethod = 'binomial'\nsteps = 1200\n"), put);
  const TradeResult simulated = result(call_job("type = 'vanilla'\nexercise = 12\n"), put);
  for (std::size_t i = 0; i < tree.greeks.size(); ++i) {
    const double expected = tree.greeks[i].value.mean;
    EXPECT_TRUE(agrees(simulated.greeks.at(i).value, expected, 0.01 * std::abs(expected)));
    EXPECT_LT(simulated.greeks.at(i).value.std_error, 0.03 * std::abs(expected));
  }
}

TEST_P(Greeks, AScriptOnTwoAssetsKeepsItsExerciseBoundary) {
  const Settings settings{"simulation.greeks=['delta','gamma']", "simulation.paths=65536", "market.correlation=0.3"};
  const std::string market = market_of() + "[asset.B]\nmodel = 'black_scholes'\nspot = 100\nvol = 0.2\n";
  const std::string trade = "[[trade]]\nid = 't'\nassets = ['A', 'B']\nmaturity = 1\n";
  const TradeResult built_in = result(
      market + trade + "type = 'basket'\nweights = [0.5, 0.5]\noption = 'put'\nstrike = 100\nexercise = 4", settings);
  const std::string script = "type = 'script'\nschedules = {dates = 4}\nscript = 'on dates { exercise max(%, 0) }'";
  const auto with = [&](const std::string& amount) {
    return market + trade + std::string(script).replace(script.find('%'), 1, amount);
  };
  const TradeResult scripted = result(with("100 - mean(spot)"), settings);
  for (std::size_t i = 0; i < built_in.greeks.size(); ++i) {
    const Estimate expected = built_in.greeks[i].value;
    EXPECT_TRUE(
        agrees(scripted.greeks.at(i).value, expected.mean, 3 * expected.std_error + 0.01 * std::abs(expected.mean)));
  }
  EXPECT_THROW(result(with("mean(spot(today)) - mean(spot)"), settings), InputError);
}

TEST_P(Greeks, SimulatedAndBinomialTradesMix) {
  const std::string tree =
      "[[trade]]\nid = 'tree'\ntype = 'vanilla'\noption = 'call'\nstrike = 100\nmaturity = 1\nmethod = 'binomial'\n"
      "steps = 500\n";
  const Results results = price(call_job(kCall) + tree + "quantity = 3\n", {}, this_backend());
  for (const TradeResult& trade : results.trades) expect_greeks(trade, call_value);
  expect_greeks({.greeks = results.portfolio_greeks}, [](Inputs in) { return 4 * call_value(in); });
  EXPECT_EQ(results.portfolio_greeks.at(0).method(), "mixed");
}

PATHFOLD_ON_EACH_BACKEND(Greeks);

TEST(GreekRefusals, NameTheCause) {
  const auto expect_refusal = [](const std::string& job, const Settings& settings, const std::string& cause) {
    try {
      price(job, settings);
      ADD_FAILURE() << "accepted despite " << cause;
    } catch (const InputError& error) {
      EXPECT_NE(std::string(error.what()).find(cause), std::string::npos) << error.what();
    }
  };
  expect_refusal(call_job(kCall), {"simulation.greeks=['vanna']"}, "is not supported");
  expect_refusal(call_job(kCall), {"simulation.greek_method=malliavin"}, "adjoint");
  expect_refusal(call_job(kCall, "model = 'custom'\nstate.S = {drift = 0, diffusion = 20}\n"), {}, "no one volatility");
  expect_refusal(call_job(kCall), {"simulation.precision=single", "asset.A.vol=1e-4"}, "moves too little");
  expect_refusal(call_job(kCall), {"simulation.multilevel=true", "simulation.target_error=0.1"}, "with greeks");
}

}  // namespace
}  // namespace pathfold::test
