// A plain evaluation of a traced program, one path at a time, that shares no pass or draw with the back ends.
#pragma once

#include <gtest/gtest.h>

#include <array>
#include <vector>

#include "exec/backend.hpp"

namespace pathfold::test {

// Philox4x32-10 as published. tests/cuda compares it with curand_init and curand4.
std::array<u32, 4> philox_words(Stream stream, u64 call, int step, int factor);
double reference_uniform(Stream stream, u64 path, int step, int factor);
double reference_normal(Stream stream, u64 path, int step, int factor);

std::vector<double> reference_outputs(const Program& program, Stream stream, u64 path);

// A seeded program with arrays, nested guards, swapped states and outputs on steps. Its values stay near 1.
Program random_program(unsigned seed);

// Checks of `sample`, for every back end and for the generated CUDA when it is run on the host.
void expect_paths_like_reference(Backend& backend, const Program& program);
void expect_each_operation_like_its_meaning(Backend& backend, Precision precision);
void expect_documented_draws(Backend& backend, Precision precision);

}  // namespace pathfold::test
