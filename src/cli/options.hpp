// The command line.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace pathfold {

enum class Command { help, bad_usage, run, check, show, explain, devices };
enum class ReportFormat { table, json, csv };
enum class BackendRequest { automatic, cuda, cpu };

struct Options {
  Command command = Command::help;
  std::string text;   // the help or version to print, or what is wrong with the command line
  std::string input;  // the job, or the results file of `show`
  std::string output;
  std::vector<std::string> settings;
  ReportFormat format = ReportFormat::table;
  BackendRequest backend = BackendRequest::automatic;
  std::optional<int> threads;
  bool quiet = false;
  bool cuda_only = false;
  bool alone = false;
};

// Prints nothing, since it runs before it is known which rank may speak.
Options parse_options(int argc, const char* const* argv);

}  // namespace pathfold
