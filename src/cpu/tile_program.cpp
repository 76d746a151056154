#include "cpu/tile_program.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <utility>

#include "cpu/element_order.hpp"
#include "cpu/simd.hpp"

namespace pathfold {
namespace {

// Lets a draw take over the sum that follows it, an exponential the line and a product the total, which saves a pass
// over the tile.
bool absorb(TileInstruction& first, const TileInstruction& reader) {
  if (first.out.width != reader.out.width) return false;
  const Location& other = reader.in[reader.in[0] == first.out ? 1 : 0];
  if (first.op == Op::normal && !first.in[2].is_tile() && reader.op == Op::add && other.is_tile()) {
    first.in[2] = other;
  } else if (first.op == Op::exp && first.single_mask == 0 && reader.op == Op::multiply_add && !other.is_tile() &&
             reader.in[2] != first.out) {
    first.in = {first.in[0], other, reader.in[2]};
    first.single_mask = 0b010 | (reader.single_mask & 0b100);
  } else if (first.op == Op::multiply && first.single_mask == 0 && reader.op == Op::accumulate) {
    first.op = Op::accumulate;
    first.detail = 1;
    first.in[2] = reader.in[2];
  } else {
    return false;
  }
  first.out = reader.out;
  return true;
}

// Reuses a tile as soon as its value is dead, which keeps the working set in the first-level cache.
class TilePlacer {
 public:
  explicit TilePlacer(const Kernel& kernel) {
    for (const int width : kernel.state_widths) states_.push_back(take(width));
    program_.init = place(kernel.init);
    program_.step = place(kernel.step);
    program_.finish = place(kernel.finish);
    program_.back = place(kernel.back);
  }

  TileProgram result() && { return std::move(program_); }

 private:
  static bool works_in_place(Op op) { return is_elementwise(op) || op == Op::guard; }

  static Location at(Location::Space space, std::size_t offset, int width) {
    const std::size_t stride = space == Location::Space::tiles ? kTilePaths : 1;
    return {space, width, offset, width == 1 ? 0 : stride};
  }

  // The elements of a loop's local array share one tile. Each element uses it again, so no other value may.
  static int pool_of(const Location& location) {
    return location.width > 1 && location.stride == 0 ? 0 : location.width;
  }

  Location take(int width, bool is_local = false) {
    Location location = at(Location::Space::tiles, program_.tile_numbers, width);
    if (is_local) location.stride = 0;
    if (std::vector<std::size_t>& spare = spare_[pool_of(location)]; spare.empty()) {
      program_.tile_numbers += kTilePaths + (width - 1) * location.stride;
    } else {
      location.offset = spare.back();
      spare.pop_back();
    }
    return location;
  }

  Location literal(double value) {
    program_.literals.push_back(value);
    return at(Location::Space::literals, program_.literals.size() - 1, 1);
  }

  // Horner's rule with literal coefficients becomes one pass over the tile.
  bool extend_polynomial(TileInstruction& first, const TileInstruction& reader) {
    const auto is_literal = [](const Location& at) { return at.space == Location::Space::literals; };
    const auto is_term = [&](const TileInstruction& term) {
      return term.op == Op::multiply_add && is_literal(term.in[2]);
    };
    if (!is_term(first) || !is_term(reader) || first.out.width != reader.out.width) return false;
    const Location x = reader.in[reader.in[0] == first.out ? 1 : 0];
    const Location highest = first.in[first.in[0] == x ? 1 : 0];
    if (x == first.out || !x.is_tile() || (first.in[0] != x && first.in[1] != x) || !is_literal(highest)) return false;

    std::vector<double>& literals = program_.literals;
    constexpr int kHighestDegree = 32;  // each longer polynomial gets a copy of the coefficients
    if (first.detail == kHighestDegree) return false;
    std::vector<double> coefficients(&literals[highest.offset], &literals[highest.offset] + first.detail + 1);
    if (first.detail == 0) coefficients.push_back(literals[first.in[2].offset]);
    coefficients.push_back(literals[reader.in[2].offset]);
    first.in = {x, at(Location::Space::literals, literals.size(), 1), reader.in[2]};
    first.detail = static_cast<int>(coefficients.size()) - 1;
    first.out = reader.out;
    literals.insert(literals.end(), coefficients.begin(), coefficients.end());
    return true;
  }

  std::optional<Location> leaf(const Node& node) {
    switch (node.op) {
      case Op::literal: return literal(node.literal);
      case Op::parameter: return at(Location::Space::constants, node.detail, node.width);
      case Op::column: return at(Location::Space::row, node.detail, node.width);
      case Op::state: return states_[node.detail];
      default: return std::nullopt;
    }
  }

  // The instructions that can write straight into a state, since its old value is dead by then.
  static std::map<int, int> state_writers(const Kernel::Code& code, const std::vector<int>& last_use) {
    std::map<int, int> last_read;
    std::map<int, int> writers;
    for (int i = 0; i < std::ssize(code); ++i) {
      const Node& node = code[i];
      if (node.op == Op::state) last_read[node.detail] = last_use[i];
      if (node.op == Op::store && works_in_place(code[node.args[0]].op) && last_read[node.detail] <= node.args[0]) {
        writers.emplace(node.args[0], node.detail);
      }
    }
    return writers;
  }

  // Gives the memory of each instruction's result.
  std::vector<Location> locate(const ElementOrder& order, const std::vector<bool>& waits_for_line) {
    const Kernel::Code& code = order.code;
    const std::map<int, int> writers = state_writers(code, order.last_use);
    std::vector<Location> locations(code.size());
    std::multimap<int, Location> taken;  // by last use
    const auto release_up_to = [&](int position) {
      for (; !taken.empty() && taken.begin()->first <= position; taken.erase(taken.begin())) {
        spare_[pool_of(taken.begin()->second)].push_back(taken.begin()->second.offset);
      }
    };
    for (int i = 0; i < std::ssize(code); ++i) {
      const Node& node = code[i];
      release_up_to(works_in_place(node.op) ? i : i - 1);
      if (const std::optional<Location> location = leaf(node)) {
        locations[i] = *location;
      } else if (node.op == Op::store) {
        locations[i] = states_[node.detail];
      } else if (writers.contains(i)) {
        locations[i] = states_[writers.at(i)];
      } else if (is_effect(node.op)) {
        locations[i].width = node.width;
      } else if (node.op != Op::enter && node.op != Op::leave && !waits_for_line[i]) {
        locations[i] = take(node.width, order.is_local[i]);
        taken.emplace(order.last_use[i], locations[i]);
      }
    }
    release_up_to(static_cast<int>(code.size()));
    return locations;
  }

  TileInstruction instruction_at(const Kernel::Code& code, int position, const LineOfDraw& line,
                                 const std::vector<Location>& locations) {
    const Node& node = code[line.draw >= 0 ? line.draw : position];
    TileInstruction instruction{.op = node.op,
                                .detail = is_elementwise(node.op) ? 0 : node.detail,
                                .elements = node.op == Op::reduce ? code[node.args[0]].width : node.width,
                                .out = locations[position]};
    for (int k = 0; k < operand_count(node.op); ++k) {
      instruction.in[k] = locations[node.args[k]];
      instruction.single_mask |= instruction.in[k].is_tile() ? 0 : 1 << k;
    }
    if (node.op == Op::normal) {
      instruction.in = {line.slope < 0 ? literal(1) : locations[line.slope],
                        line.offset < 0 ? literal(0) : locations[line.offset]};
    }
    return instruction;
  }

  TileProgram::Code place(const Kernel::Code& section) {
    const ElementOrder order = in_element_order(section);
    const Kernel::Code& code = order.code;
    const std::vector<LineOfDraw> lines = lines_of_draws(code);
    const std::vector<int> readers = reader_counts(code);
    std::vector<bool> waits_for_line(code.size());
    for (const LineOfDraw& line : lines) {
      if (line.draw >= 0) waits_for_line[line.draw] = true;
    }
    const std::vector<Location> locations = locate(order, waits_for_line);

    TileProgram::Code placed;
    std::vector<std::size_t> open_regions;
    std::size_t loop_start = 0;
    int last_placed = -1;
    for (int i = 0; i < std::ssize(code); ++i) {
      const Node& node = code[i];
      if (waits_for_line[i] || is_read_in_place(node.op)) continue;
      if (node.op == Op::leave) {
        placed[open_regions.back()].detail = static_cast<int>(placed.size());
        open_regions.pop_back();
        continue;
      }
      if (node.op == Op::enter) open_regions.push_back(placed.size());

      const TileInstruction instruction = instruction_at(code, i, lines[i], locations);
      if (node.op == Op::store && instruction.in[0] == instruction.out) continue;
      const bool shares_loop = last_placed >= 0 && order.loop[last_placed] == order.loop[i];
      const bool is_sole_reader =
          shares_loop && std::ranges::count(node.operands(), last_placed) > 0 && readers[last_placed] == 1;
      last_placed = i;
      if (is_sole_reader && (absorb(placed.back(), instruction) || extend_polynomial(placed.back(), instruction)))
        continue;
      if (!shares_loop || order.loop[i] == kNoLoop) loop_start = placed.size();
      placed.push_back(instruction);
      placed[loop_start].loop_size = static_cast<int>(placed.size() - loop_start);
    }
    return placed;
  }

  TileProgram program_;
  std::vector<Location> states_;
  std::map<int, std::vector<std::size_t>> spare_;  // offsets, by pool
};

}  // namespace

TileProgram place_in_tiles(const Kernel& kernel) { return TilePlacer(kernel).result(); }

}  // namespace pathfold
