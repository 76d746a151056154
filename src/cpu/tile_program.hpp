// A kernel with a place in memory for each value, ready for the tile interpreter.
#pragma once

#include <cstdint>
#include <vector>

#include "program/kernel.hpp"

namespace pathfold {

struct Location {
  enum class Space : std::uint8_t { tiles, constants, row, literals };

  Space space = Space::constants;
  int width = 1;
  std::size_t offset = 0;  // in numbers
  std::size_t stride = 0;  // from one element to the next; 0 where one tile or number serves them all

  bool is_tile() const { return space == Space::tiles; }
  bool operator==(const Location&) const = default;
};

struct TileInstruction {
  Op op = Op::literal;
  int detail = 0;       // as in the kernel, but for `enter` the instruction after its region
  int single_mask = 0;  // bit i is set if operand i is not a tile
  int elements = 1;
  int loop_size = 1;  // the instructions, from this one on, that each element goes through in turn
  Location out;
  // A `normal` gives a z + b, plus c if that is a tile. An `exp` with a mask gives exp(a) b + c.
  // A `multiply_add` with a detail gives the polynomial in a of that degree. Its coefficients, highest first, are b.
  // An `accumulate` with a detail adds a b.
  std::array<Location, 3> in;
};

struct TileProgram {
  using Code = std::vector<TileInstruction>;

  Code init;
  Code step;
  Code finish;
  Code back;
  std::size_t tile_numbers = 0;  // of working memory
  std::vector<double> literals;
};

TileProgram place_in_tiles(const Kernel& kernel);

}  // namespace pathfold
