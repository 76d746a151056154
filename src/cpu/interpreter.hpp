// Runs a tile program on one tile of paths at a time. Each thread has its own.
#pragma once

#include <hwy/aligned_allocator.h>

#include <algorithm>
#include <functional>
#include <new>
#include <stdexcept>
#include <vector>

#include "cpu/adjoint_memory.hpp"
#include "cpu/simd.hpp"
#include "cpu/tile_program.hpp"

namespace pathfold {

// The data that a tile runs on: a kernel's own, or that of one row of a book.
template <class Real>
struct TileData {
  const Real* constants = nullptr;
  const Real* table = nullptr;
  int row_stride = 0;
  int steps = 0;
  int first_factor = 0;
  const Real* buffer = nullptr;  // [slot][lane]
  std::span<const int> draw_slots;
};

// What all threads share.
template <class Real>
struct LoadedKernel {
  LoadedKernel(const Kernel& source, const TileLoops<Real>& target)
      : LoadedKernel(source, target, place_in_tiles(source)) {}
  LoadedKernel(const Kernel& source, const TileLoops<Real>& target, TileProgram placed)
      : kernel(source),
        loops(target),
        program(std::move(placed)),
        literals(program.literals.begin(), program.literals.end()),
        constants(source.constants.begin(), source.constants.end()),
        table(source.table.begin(), source.table.end()) {}

  const Kernel& kernel;
  const TileLoops<Real>& loops;
  TileProgram program;
  std::vector<Real> literals;
  std::vector<Real> constants;
  std::vector<Real> table;
};

template <class Real>
class Interpreter {
 public:
  // Receives an output's values, in the order of `lane_of`, in a tile that it may overwrite.
  using Sink = std::function<void(int output, Real* values)>;

  // Without `adjoint`, a kernel's adjoint sweep is left out.
  Interpreter(const LoadedKernel<Real>& loaded, Stream stream, Sink sink, AdjointMemory<Real>* adjoint = nullptr)
      : loaded_(loaded),
        loops_(loaded.loops),
        stream_(stream),
        sink_(std::move(sink)),
        adjoint_(adjoint),
        tiles_(hwy::AllocateAligned<Real>(loaded.program.tile_numbers + 3 * kTilePaths)) {
    if (!tiles_) throw std::bad_alloc();
    for (int round = 0; round < kPhiloxRounds; ++round) keys_[round] = round_key(stream.seed, round);
    // A guard reads, and then drops, the values of a region that was skipped.
    std::fill_n(tiles_.get(), loaded.program.tile_numbers, Real{0});
  }

  void run_tile(u64 first_path) {
    run_tile(first_path,
             {loaded_.constants.data(), loaded_.table.data(), loaded_.kernel.row_size, loaded_.kernel.steps});
  }

  void run_tile(u64 first_path, const TileData<Real>& data) {
    first_path_ = first_path;
    data_ = data;
    spaces_ = {tiles_.get(), data.constants, nullptr, loaded_.literals.data()};
    run(loaded_.program.init);
    for (step_ = 0; step_ < data.steps; ++step_) run_step(loaded_.program.step);
    step_ = 0;  // a program of one step draws at its finish
    run(loaded_.program.finish);
    if (adjoint_ == nullptr) return;
    for (step_ = data.steps - 1; step_ >= 0; --step_) run_step(loaded_.program.back);
  }

 private:
  void run_step(const TileProgram::Code& code) {
    spaces_[static_cast<int>(Location::Space::row)] = data_.table + static_cast<std::size_t>(step_) * data_.row_stride;
    run(code);
  }

  const Real* read(const Location& at, int element = 0) const {
    return spaces_[static_cast<int>(at.space)] + at.offset + element * at.stride;
  }
  Real* write(const Location& at, int element = 0) { return tiles_.get() + at.offset + element * at.stride; }

  void copy(const Location& from, int element, Real* to) const {
    const Real* source = read(from, element);
    if (!from.is_tile()) {
      std::fill_n(to, kTilePaths, *source);
    } else if (source != to) {
      std::copy_n(source, kTilePaths, to);
    }
  }

  bool holds_anywhere(const Location& condition) const {
    for (int i = 0; i < condition.width; ++i) {
      if (condition.is_tile() ? loops_.any(read(condition, i)) : *read(condition, i) != 0) return true;
    }
    return false;
  }

  void run(const TileProgram::Code& code) {
    const TileInstruction* const end = code.data() + code.size();
    for (const TileInstruction* next = code.data(); next != end;) {
      const TileInstruction& first = *next;
      if (first.op == Op::enter) {
        next = holds_anywhere(first.in[0]) ? next + 1 : code.data() + first.detail;
      } else if (first.elements == 1) {
        run_element(*next++, 0);
      } else {
        next += first.loop_size;
        for (int i = 0; i < first.elements; ++i) {
          for (const TileInstruction* instruction = &first; instruction != next; ++instruction)
            run_element(*instruction, i);
        }
      }
    }
  }

  [[gnu::always_inline]] void run_element(const TileInstruction& instruction, int i) {
    if (is_elementwise(instruction.op) && instruction.detail == 0) return map(instruction.op, instruction, i);
    run_structural(instruction, i);
  }

  [[gnu::always_inline]] void map(Op op, const TileInstruction& instruction, int i) {
    const auto& [a, b, c] = instruction.in;
    loops_.map[static_cast<int>(op)][instruction.single_mask](write(instruction.out, i), read(a, i), read(b, i),
                                                              read(c, i));
  }

  void run_structural(const TileInstruction& instruction, int i) {
    const auto& [a, b, c] = instruction.in;
    Real* out = write(instruction.out, i);
    switch (instruction.op) {
      case Op::normal:
        return draw_normal(instruction.detail + i, {*read(a, i), *read(b, i), c.is_tile() ? read(c, i) : nullptr}, out);
      case Op::multiply_add: return loops_.polynomial(out, read(a, i), read(b), instruction.detail);
      case Op::uniform: return draw_uniform(instruction.detail + i, out);
      case Op::sobol:
        return loops_.sobol(out, counter(0), loaded_.kernel.sobol_table.data(), static_cast<int>(*read(a)) + i);
      case Op::read: return read_slot(static_cast<int>(*read(a, i)), out);
      case Op::store: return copy(a, i, out);
      case Op::guard: return a.is_tile() ? map(Op::select, instruction, i) : copy(*read(a, i) != 0 ? b : c, i, out);
      case Op::gather: return copy(a, loaded_.kernel.index_lists[instruction.detail][i], out);
      case Op::concat: return i < a.width ? copy(a, i, out) : copy(b, i - a.width, out);
      case Op::triangular: return loops_.combine(out, read(a, i * b.width), read(b), i + 1);
      case Op::lookup: return loops_.lookup(out, read(a), a.width, read(b, i));
      case Op::reduce:
        return i == 0 ? copy(a, 0, out) : loops_.map[instruction.detail][0](out, out, read(a, i), nullptr);
      case Op::tally:
        out = tiles_.get() + loaded_.program.tile_numbers;
        copy(b, 0, out);
        return sink_(static_cast<int>(*read(c)), out);
      default:
        if (adjoint_ != nullptr) run_for_adjoint(instruction, i);
    }
  }

  void run_for_adjoint(const TileInstruction& instruction, int i) {
    const auto tile_of = [&](int operand) {
      const Location& at = instruction.in[operand];
      if (at.is_tile()) return read(at, i);
      Real* spare = tiles_.get() + loaded_.program.tile_numbers + operand * kTilePaths;
      copy(at, i, spare);
      return static_cast<const Real*>(spare);
    };
    switch (instruction.op) {
      case Op::counts: return adjoint_->write_counts(write(instruction.out));
      case Op::record: return copy(instruction.in[0], i, adjoint_->tape(step_, instruction.detail + i));
      case Op::recall:
        std::copy_n(adjoint_->tape(step_, instruction.detail + i), kTilePaths, write(instruction.out, i));
        return;
      case Op::accumulate:
        return adjoint_->accumulate(
            static_cast<int>(*read(instruction.in[2])) + i,
            instruction.detail == 0 ? loops_.total(tile_of(1)) : loops_.total_of_products(tile_of(0), tile_of(1)));
      case Op::scatter: return adjoint_->scatter(tile_of(0), tile_of(1), tile_of(2));
      default: throw std::logic_error("internal error: the interpreter lacks an operation");
    }
  }

  void read_slot(std::size_t slot, Real* out) const { std::copy_n(data_.buffer + slot * kTilePaths, kTilePaths, out); }

  void draw_uniform(int factor, Real* out) const {
    if (data_.draw_slots.empty()) return loops_.uniform(out, counter(data_.first_factor + factor));
    read_slot(data_.draw_slots[factor] + step_, out);
  }

  void draw_normal(int factor, const DrawLine<Real>& line, Real* out) const {
    if (data_.draw_slots.empty()) return loops_.normal(out, counter(data_.first_factor + factor), line);
    const Real* drawn = data_.buffer + static_cast<std::size_t>(data_.draw_slots[factor] + step_) * kTilePaths;
    Real* spare = tiles_.get() + loaded_.program.tile_numbers;
    loops_.map[static_cast<int>(Op::multiply_add)][0b110](line.base ? spare : out, drawn, &line.slope, &line.offset);
    if (line.base) loops_.map[static_cast<int>(Op::add)][0](out, line.base, spare, nullptr);
  }

  TileCounter counter(int factor) const {
    return {stream_.seed, keys_.data(), first_path_, static_cast<u32>(step_), factor_word(stream_.purpose, factor)};
  }

  const LoadedKernel<Real>& loaded_;
  const TileLoops<Real>& loops_;
  Stream stream_;
  std::array<PhiloxKey, kPhiloxRounds> keys_{};
  Sink sink_;
  AdjointMemory<Real>* adjoint_;
  hwy::AlignedFreeUniquePtr<Real[]> tiles_;  // NOLINT(modernize-avoid-c-arrays)
  std::array<const Real*, 4> spaces_{};      // by Location::Space
  TileData<Real> data_;
  u64 first_path_ = 0;
  int step_ = 0;
};

}  // namespace pathfold
