// How the data of a traced program move with a market input. Curves, surfaces and factorisations are plain host code,
// so the job is traced again with the input moved by a millionth, and the data are compared.
#pragma once

#include <functional>
#include <optional>

#include "engine/event_scene.hpp"
#include "engine/market_inputs.hpp"
#include "risk/dependence.hpp"

namespace pathfold {

// Traces what follows the market in the program. It must take the same course for any job that is moved so little.
using Retrace = std::function<void(const Tracing&)>;

// `tracing` holds the market and what `retrace` traces, and nothing more. Gives nothing if the input changes the form
// of the program. Any number of threads may call it at once.
std::optional<DataSlopes> data_slopes(const Tracing& tracing, std::span<const int> assets, const MarketInput& input,
                                      const Retrace& retrace);

}  // namespace pathfold
