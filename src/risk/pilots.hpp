// The pilot runs that fit the Greeks' methods to a trade. They depend on neither the seed nor the paths of the job.
#pragma once

#include "program/builder.hpp"
#include "variance/subject.hpp"

namespace pathfold {

// The nearest of 2^n and 1.5 * 2^n, on which processors that round differently agree.
double round_coarsely(double size);

// To which a pilot adds its own.
Program without_outputs(Program program);
// It finishes the builder's program, and takes fewer paths if that is costly.
PilotSample run_pilot(Builder& builder);
std::vector<double> sorted_finite(std::span<const double> sample);

// A number near the mean of a node of the finish.
double rough_mean(const Program& program, int node);

}  // namespace pathfold
