#include "cli/progress.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "io/text_format.hpp"

namespace pathfold {
namespace {

constexpr double kFirstBarSeconds = 0.2;
// Lines come at doubling times, and then at the longest interval.
constexpr double kFirstLineSeconds = 5;
constexpr double kLongestLineInterval = 600;
constexpr int kNarrowestBar = 8;
constexpr int kWidestBar = 40;
constexpr std::string_view kEraseToEndOfLine = "\x1b[K";

std::string rate_text(double rate) {
  for (const char* prefix : {"", "k", "M", "G"}) {
    if (rate < 999.5) return fmt::format("{:.3g}{} paths/s", rate, prefix);
    rate /= 1000;
  }
  return fmt::format("{:.3g}T paths/s", rate);
}

double share_done(const Progress& progress) {
  return static_cast<double>(progress.paths_done) / static_cast<double>(progress.paths);
}

std::string status_text(const Progress& progress, Precision precision) {
  const double rate = static_cast<double>(progress.paths_done - progress.first_path) / progress.seconds;
  const double left = static_cast<double>(progress.paths - progress.paths_done) / rate;
  const Estimate& total = progress.portfolio;
  const Rounding round(total.mean, total.std_error, precision);
  const std::string subject =
      progress.study != nullptr ? progress.study : round(total.mean) + " +- " + round(total.std_error);
  return fmt::format("{:3.0f}%  {}  {} left  {}", std::floor(100 * share_done(progress)), subject,
                     left < 60 ? fmt::format("{:.0f} s", std::ceil(left)) : duration_text(left), rate_text(rate));
}

// The bar's length depends only on the window, so it does not jitter. The last column stays free: a line that wraps
// cannot be redrawn.
std::string bar_line(double share, const std::string& status, int width) {
  constexpr int kStatusRoom = 62;
  const int cells = std::min(width - kStatusRoom, kWidestBar);
  std::string line = status;
  if (cells >= kNarrowestBar) {
    line = fmt::format("[{:.<{}}] {}", std::string(static_cast<int>(share * cells), '#'), cells, status);
  }
  return line.substr(0, width - 1);
}

}  // namespace

ProgressDisplay::ProgressDisplay(Precision precision, TerminalWidth terminal_width, Print print)
    : precision_(precision),
      terminal_width_(std::move(terminal_width)),
      print_(std::move(print)),
      next_line_seconds_(kFirstLineSeconds) {}

ProgressDisplay::~ProgressDisplay() {
  if (is_bar_drawn_) print_(fmt::format("\r{}", kEraseToEndOfLine));
}

void ProgressDisplay::update(const Progress& progress) {
  if (progress.seconds < kFirstBarSeconds || progress.paths_done == progress.first_path) return;
  if (const std::optional<int> width = terminal_width_()) {
    print_(fmt::format("\r{}{}", bar_line(share_done(progress), status_text(progress, precision_), *width),
                       kEraseToEndOfLine));
    is_bar_drawn_ = true;
  } else if (progress.seconds >= next_line_seconds_ && progress.paths_done < progress.paths) {
    print_(status_text(progress, precision_) + "\n");
    next_line_seconds_ = progress.seconds + std::min(progress.seconds, kLongestLineInterval);
  }
}

}  // namespace pathfold
