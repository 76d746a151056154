// The command line.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace pathfold {

enum class Command { help, bad_usage, run, merge, check, show, show_job, extract, init, explain, devices };
enum class ReportFormat { table, json, csv, greeks_csv };
enum class BackendRequest { automatic, cuda, cpu };

struct Options {
  Command command = Command::help;
  std::string text;    // the help or version to print, or what is wrong with the command line
  std::string input;   // the job, the results file of `show`, or the name given to `init`
  std::string output;  // for `merge`, empty if it is to be named after the job
  std::vector<std::string> parts_to_merge;
  int part = 1;  // of `parts`
  int parts = 1;
  std::vector<std::string> settings;
  std::optional<std::string> folder;         // of the job's files, or to extract them into
  std::map<std::string, std::string> files;  // the path to read for a name in the job
  std::string example;
  ReportFormat format = ReportFormat::table;
  BackendRequest backend = BackendRequest::automatic;
  std::optional<int> threads;
  bool quiet = false;
  bool fresh = false;
  bool cuda_only = false;
  bool alone = false;
};

// Prints nothing, since it runs before it is known which rank may speak.
Options parse_options(int argc, const char* const* argv);
std::string default_output(const Options& options);

}  // namespace pathfold
