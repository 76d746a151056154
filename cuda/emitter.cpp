#include "cuda/emitter.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "cuda/adjoint_arguments.hpp"
#include "cuda/array_homes.hpp"
#include "cuda/cuda_backend.hpp"
#include "cuda/launch_setup.hpp"
#include "cuda/thread_shape.hpp"
#include "program/loop_fusion.hpp"

namespace pathfold {
namespace {

constexpr int kMostHeldOutputs = 4;
constexpr std::size_t kLongestBriefKernel = 32;

std::string literal_text(double value) {
  if (std::isnan(value)) return "Real(__int_as_float(0x7fc00000))";
  if (std::isinf(value)) return fmt::format("Real({}__int_as_float(0x7f800000))", value < 0 ? "-" : "");
  return fmt::format("Real({:#})", value);
}

class SectionWriter {
 public:
  SectionWriter(const Kernel& kernel, const Kernel::Code& code, std::string step, int longest_unrolled,
                std::span<const TablePlace> movable = {})
      : kernel_(kernel),
        code_(code),
        plan_(fuse_loops(code)),
        homes_(array_homes(code, plan_)),
        is_shared_(code.size()),
        lines_(lines_of_draws(code)),
        step_(std::move(step)),
        longest_unrolled_(longest_unrolled),
        movable_(movable) {}

  std::string write() && {
    declare_shared_arrays();
    for (int i = 0; i < std::ssize(code_); ++i) {
      if (plan_.ends_open_loop[i]) end_loop();
      if (plan_.ends_open_loop[i] || plan_.loop[i] == i || code_[i].op == Op::leave) sums_since_check_ = 0;
      write_instruction(i);
    }
    end_loop();
    return std::move(text_);
  }

 private:
  void line(const std::string& statement) { text_ += std::string(indent_, ' ') + statement + "\n"; }

  void loop(int length, const std::vector<std::string>& body) {
    text_ += length <= longest_unrolled_ ? "#pragma unroll\n" : "#pragma unroll 1\n";
    line(fmt::format("for (int i = 0; i < {}; ++i) {{", length));
    for (const std::string& statement : body) line("  " + statement);
    line("}");
  }

  void end_loop() {
    if (!loop_body_.empty()) loop(loop_length_, loop_body_);
    loop_body_.clear();
  }

  // A statement joins the open loop, or else goes before it.
  void add(int position, const std::string& statement) {
    if (plan_.loop[position] == kNoLoop) return line(statement);
    loop_length_ = loop_length(code_, position);
    loop_body_.push_back(statement);
  }

  void declare(int position) {
    if (is_shared_[homes_[position]]) return;
    const int width = code_[position].width;
    line(width == 1 ? fmt::format("Lanes v{};", position) : fmt::format("Lanes v{}[{}];", position, width));
  }

  // They come first, since their values may lie in several regions.
  void declare_shared_arrays() {
    for (int i = 0; i < std::ssize(code_); ++i) {
      if (homes_[i] == i) continue;
      if (code_[homes_[i]].op != Op::state) declare(homes_[i]);
      is_shared_[homes_[i]] = true;
    }
  }

  std::string name(int position) const {
    const Node& home = code_[homes_[position]];
    return home.op == Op::state ? fmt::format("state{}", home.detail) : fmt::format("v{}", homes_[position]);
  }

  std::string address(int position) const {
    const Node& node = code_[position];
    return fmt::format("{} + {}", node.op == Op::column ? "row" : "arguments.constants", node.detail);
  }

  std::string element(int position, const std::string& index = "i") const {
    const Node& node = code_[position];
    const std::string offset = node.width == 1 ? "" : " + " + index;
    if (node.op == Op::literal) return literal_text(node.literal);
    if (node.op == Op::parameter && node.detail + node.width <= kInlineConstants) {
      return fmt::format("arguments.inline_constants[{}{}]", node.detail, offset);
    }
    if (node.op == Op::column && node.width == 1)
      return fmt::format("hardware::invariant_of_row<{}>(row)", node.detail);
    if (node.op == Op::parameter || node.op == Op::column) return fmt::format("load({}{})", address(position), offset);
    const bool is_array = node.width > 1 && (node.op == Op::state || plan_.is_stored[position]);
    return is_array ? fmt::format("{}[{}]", name(position), index) : name(position);
  }

  std::string elementwise(Op op, const Node& node) const {
    std::vector<std::string> operands;
    for (const int operand : node.operands()) operands.push_back(element(operand));
    return fmt::format("each<op::{}>({})", name_of(op), fmt::join(operands, ", "));
  }

  bool is_same_on_all_paths(int position) const { return code_[position].varies != Varies::by_path; }

  // A value and a factor. A sink scales what it gets anyway, so it takes over a last factor, such as a discount.
  std::string tallied(int position) const {
    const Node& node = code_[position];
    for (int side = 0; side < 2 && node.op == Op::multiply; ++side) {
      if (is_same_on_all_paths(node.args[side])) return element(node.args[1 - side]) + ", " + element(node.args[side]);
    }
    return element(position) + ", 1";
  }

  // The exponential's own first factor can join those of a line a x + b that it is taken of.
  std::string exponential(const Node& node) const {
    const Node& inner = code_[node.args[0]];
    if (inner.op == Op::multiply_add && node.width == 1 && is_same_on_all_paths(inner.args[2])) {
      for (int side = 0; side < 2; ++side) {
        if (!is_same_on_all_paths(inner.args[side])) continue;
        return fmt::format("exp_of_line({}, {}, {})", element(inner.args[side]), element(inner.args[1 - side]),
                           element(inner.args[2]));
      }
    }
    return elementwise(Op::exp, node);
  }

  // The compiler drops the draw itself, which then has no reader.
  std::string line_of_draw(const LineOfDraw& line) const {
    const Node& drawn = code_[line.draw];
    return fmt::format("draws.normal({}, {}{}, {}, {})", step_, drawn.detail, drawn.width == 1 ? "" : " + i",
                       element(line.slope), line.offset < 0 ? "0" : element(line.offset));
  }

  std::string table_and_size(int position) const {
    const Node& node = code_[position];
    const auto place = std::ranges::find(movable_, node.detail, &TablePlace::offset);
    if (node.op != Op::parameter || place == movable_.end())
      return fmt::format("{}, {}", address(position), node.width);
    return fmt::format("arguments.constants + arguments.tables[{0}].offset, arguments.tables[{0}].size",
                       place - movable_.begin());
  }

  std::string expression(const Node& node) const {
    const int first = node.args[0];
    switch (node.op) {
      case Op::normal:
      case Op::uniform:
        return fmt::format("draws.{}({}, {}{})", name_of(node.op), step_, node.detail, node.width == 1 ? "" : " + i");
      case Op::sobol: return fmt::format("draws.sobol(int({}){})", element(first), node.width == 1 ? "" : " + i");
      case Op::counts: return "sink.counts()";
      case Op::recall: return fmt::format("sink.recall(step, {}{})", node.detail, node.width == 1 ? "" : " + i");
      case Op::exp: return exponential(node);
      case Op::read: return fmt::format("arguments.read(int({}))", element(first));
      case Op::gather:
        return element(first, node.width == 1 ? std::to_string(kernel_.index_lists[node.detail][0])
                                              : fmt::format("kIndices{}[i]", node.detail));
      case Op::concat:
        return fmt::format("i < {} ? Lanes({}) : Lanes({})", code_[first].width, element(first),
                           element(node.args[1], fmt::format("i - {}", code_[first].width)));
      case Op::lookup:
        if (code_[first].width == 1) return element(first);
        return fmt::format("lookup({}, {})", table_and_size(first), element(node.args[1]));
      default: return elementwise(node.op, node);
    }
  }

  void write_instruction(int position) {
    const Node& node = code_[position];
    if (is_read_in_place(node.op) || node.op == Op::guard) return;
    switch (node.op) {
      case Op::enter: return enter_region(position);
      case Op::leave: return leave_region(position);
      case Op::tally:
        return line(fmt::format("sink.tally(int({}), {});", element(node.args[2]), tallied(node.args[1])));
      case Op::record:
        return add(position, fmt::format("sink.record(step, {}{}, {});", node.detail, node.width == 1 ? "" : " + i",
                                         element(node.args[0])));
      case Op::accumulate: return write_accumulate(position);
      case Op::scatter:
        return add(position, fmt::format("sink.scatter({}, {}, {});", element(node.args[0]), element(node.args[1]),
                                         element(node.args[2])));
      case Op::store:
        if (name(node.args[0]) == fmt::format("state{}", node.detail)) return;
        return add(position,
                   fmt::format("state{}{} = {};", node.detail, node.width == 1 ? "" : "[i]", element(node.args[0])));
      case Op::triangular:
        declare(position);
        return line(fmt::format("triangular({}, {}, {});", name(position), address(node.args[0]), name(node.args[1])));
      case Op::reduce:
        line(fmt::format("Lanes v{} = Real(0);", position));
        return add(position, fmt::format("v{0} = i == 0 ? {1} : each<op::{2}>(v{0}, {1});", position,
                                         element(node.args[0]), name_of(static_cast<Op>(node.detail))));
      default:
        if (plan_.is_stored[position]) declare(position);
        add(position, fmt::format("{}{} = {};", plan_.is_stored[position] ? "" : "const Lanes ", element(position),
                                  lines_[position].draw < 0 ? expression(node) : line_of_draw(lines_[position])));
    }
  }

  // Sums in one loop body, or in straight code between loops and regions, share a check for room.
  void write_accumulate(int position) {
    const Node& node = code_[position];
    if (sums_since_check_++ % kSumsBetweenChecks == 0) add(position, "sink.make_room();");
    add(position, fmt::format("sink.accumulate({}{}, {});", element(node.args[2]), node.width == 1 ? "" : " + i",
                              element(node.args[1])));
  }

  void enter_region(int position) {
    int leave = position;
    for (int depth = 1; depth > 0;) {
      ++leave;
      depth += static_cast<int>(code_[leave].op == Op::enter) - static_cast<int>(code_[leave].op == Op::leave);
    }
    for (int i = 1; i <= code_[leave].detail; ++i) declare(leave + i);
    const int condition = code_[position].args[0];
    const int width = code_[condition].width;
    line(width == 1 ? fmt::format("if (any({})) {{", element(condition))
                    : fmt::format("if (any_element<{}>([&](int i) {{ return {}; }})) {{", width, element(condition)));
    indent_ += 2;
  }

  void leave_region(int position) {
    const auto set_guards = [&](bool was_entered) {
      for (int guard = position + 1; guard <= position + code_[position].detail; ++guard) {
        const Node& node = code_[guard];
        const bool holds_for_all = decides_for_all(code_[node.args[0]]);
        const std::string value = !was_entered    ? element(node.args[2])
                                  : holds_for_all ? element(node.args[1])
                                                  : elementwise(Op::select, node);
        if (value == element(guard)) continue;
        const std::string statement = fmt::format("{} = {};", element(guard), value);
        node.width == 1 ? line(statement) : loop(node.width, {statement});
      }
    };
    set_guards(true);
    const std::size_t without_else = text_.size();
    text_ += std::string(indent_ - 2, ' ') + "} else {\n";
    const std::size_t with_else = text_.size();
    set_guards(false);
    if (text_.size() == with_else) text_.resize(without_else);
    indent_ -= 2;
    line("}");
  }

  const Kernel& kernel_;
  const Kernel::Code& code_;
  LoopPlan plan_;
  std::vector<int> homes_;
  std::vector<bool> is_shared_;  // by home
  std::vector<LineOfDraw> lines_;
  std::string step_;
  int longest_unrolled_;
  std::span<const TablePlace> movable_;
  std::string text_;
  std::size_t indent_ = 4;
  std::vector<std::string> loop_body_;
  int loop_length_ = 0;
  int sums_since_check_ = 0;
};

std::string simulate_function(const Kernel& kernel, int unrolled, std::span<const TablePlace> movable) {
  std::string text =
      "template <class Data, class Source, class Sink>\n"
      "PATHFOLD_INLINE void simulate(const Data& arguments, const Source& draws, Sink& sink) {\n";
  for (std::size_t i = 0; i < kernel.state_widths.size(); ++i) {
    const int width = kernel.state_widths[i];
    text += fmt::format("  Lanes state{}{};\n", i, width == 1 ? "" : fmt::format("[{}]", width));
  }
  if (!kernel.init.empty())
    text += "  {  // init\n" + SectionWriter(kernel, kernel.init, "0", unrolled).write() + "  }\n";
  const std::string end_of_sums = kernel.projection ? "    sink.end_step();\n" : "";
  const auto add_loop = [&](const Kernel::Code& code, std::string_view steps, const std::string& ending) {
    if (code.empty()) return;
    text += fmt::format("#pragma unroll 1\n  for ({}) {{\n    const Real* row = row_of(arguments, step, {});\n", steps,
                        kernel.row_size);
    text += SectionWriter(kernel, code, "step", unrolled, movable).write() + ending + "  }\n";
  };
  add_loop(kernel.step, "int step = 0; step < arguments.steps; ++step", "");
  text += "  {  // finish\n" + SectionWriter(kernel, kernel.finish, "0", unrolled).write() + end_of_sums + "  }\n";
  add_loop(kernel.back, "int step = arguments.steps - 1; step >= 0; --step", end_of_sums);
  return text + "}\n";
}

std::string precision_line(Precision precision) {
  return fmt::format("#define PATHFOLD_SINGLE {:d}\n", precision == Precision::single);
}

std::string shape_lines(ThreadShape shape) {
  return fmt::format("#define PATHFOLD_LANES {}\n#define PATHFOLD_REGISTERS {}\n#define PATHFOLD_ROUND {}\n",
                     shape.lanes, shape.registers, shape.round_paths);
}

std::string held_outputs_line(const Kernel& kernel) {
  const bool can_hold =
      kernel.outputs <= kMostHeldOutputs && std::ranges::count(kernel.step, Op::tally, &Node::op) == 0;
  return fmt::format("constexpr int kHeldOutputs = {};\n", can_hold ? kernel.outputs : 0);
}

// `entry` names the header of the kernel that calls `simulate`, and `settings` are the constants that it asks for.
std::string whole_source(const Kernel& kernel, Precision precision, std::string_view entry, std::string settings,
                         std::span<const TablePlace> movable = {}, int unrolled = ThreadShape().longest_unrolled) {
  for (std::size_t i = 0; i < kernel.index_lists.size(); ++i) {
    if (kernel.index_lists[i].size() == 1) continue;
    settings += fmt::format("constexpr int kIndices{}[] = {{{}}};\n", i, fmt::join(kernel.index_lists[i], ", "));
  }
  return fmt::format(
      "{}#include \"cuda/device/draws.cuh\"\n\nnamespace pathfold {{\n\n{}\n{}\n}}  // namespace pathfold\n\n"
      "#include \"cuda/device/{}.cuh\"\n",
      precision_line(precision), settings, simulate_function(kernel, unrolled, movable), entry);
}

}  // namespace

std::string emit_cuda(const Kernel& kernel, Precision precision, KernelUse use) {
  if (use == KernelUse::sample) {
    require(!kernel.projection, "a GPU does not sample the paths of an adjoint sweep");
    return whole_source(kernel, precision, "sample_paths", "", movable_tables(kernel));
  }
  const std::string settings = kernel.projection ? fmt::format("constexpr int kTapeWidth = {};\n", kernel.tape_width)
                                                 : held_outputs_line(kernel);
  const ThreadShape shape = shape_for_sums(kernel, precision);
  return shape_lines(shape) + whole_source(with_settled_regions(kernel), precision,
                                           kernel.projection ? "adjoint_paths" : "sum_paths", settings,
                                           kernel.projection ? std::vector<TablePlace>() : movable_tables(kernel),
                                           shape.longest_unrolled);
}

std::string emit_recording_kernel(const Kernel& kernel, Precision precision, u64 paths) {
  const ThreadShape shape = shape_for_recording(kernel, paths);
  return shape_lines(shape) +
         whole_source(kernel, precision, "record_paths", "", movable_tables(kernel), shape.longest_unrolled);
}

std::string emit_row_kernel(const RowSet& set, Precision precision) {
  const bool is_brief = set.kernel.step.empty() && set.kernel.finish.size() <= kLongestBriefKernel;
  const std::string settings = fmt::format("constexpr bool kReadsDraws = {};\nconstexpr bool kIsBrief = {};\n",
                                           !set.draw_slots.empty(), is_brief);
  if (set.stores) return whole_source(set.kernel, precision, "store_rows", settings);
  return whole_source(set.kernel, precision, "sum_rows", settings + held_outputs_line(set.kernel));
}

std::string emit_totals_kernel(Precision precision) {
  return precision_line(precision) + "#include \"cuda/device/sum_totals.cuh\"\n";
}

std::string emit_counting_kernel(Precision precision) {
  return precision_line(precision) + "#include \"cuda/device/count_paths.cuh\"\n";
}

std::string emit_projection_kernel(Precision precision) {
  return precision_line(precision) + "#include \"cuda/device/project_slots.cuh\"\n";
}

std::string cuda_source(const Kernel& kernel, Precision precision) {
  return emit_cuda(kernel, precision, KernelUse::sum);
}

}  // namespace pathfold
