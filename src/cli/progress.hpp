// Shows how far a run is: a bar on a terminal, and sparse plain lines in a log.
#pragma once

#include <functional>
#include <optional>
#include <string_view>

#include "engine/simulate.hpp"

namespace pathfold {

class ProgressDisplay {
 public:
  // Asked at each update, as a window may be resized. Nothing means a log.
  using TerminalWidth = std::function<std::optional<int>()>;
  using Print = std::function<void(std::string_view)>;

  ProgressDisplay(Precision precision, TerminalWidth terminal_width, Print print);
  ProgressDisplay(const ProgressDisplay&) = delete;
  ProgressDisplay& operator=(const ProgressDisplay&) = delete;
  // Wipes the bar.
  ~ProgressDisplay();

  void update(const Progress& progress);

 private:
  Precision precision_;
  TerminalWidth terminal_width_;
  Print print_;
  bool is_bar_drawn_ = false;
  double next_line_seconds_;
};

}  // namespace pathfold
