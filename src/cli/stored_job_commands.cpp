// `pathfold show --job` and `--extract`: the input that made a results file.
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/new_files.hpp"
#include "cli/shell_word.hpp"
#include "core/errors.hpp"
#include "core/printable.hpp"

namespace pathfold {
namespace {

constexpr const char* kRepeatScript = "repeat.sh";
constexpr const char* kMovedFolder = "moved";

// The names come from a file that anyone may have written.
bool stays_in_folder(const std::filesystem::path& name) {
  return name.is_relative() && name.has_filename() && name.filename() != "." &&
         name.native().find('\0') == std::string::npos && std::ranges::count(name, "..") == 0;
}

// The same file, or one would be the other's folder.
bool paths_collide(const std::filesystem::path& first, const std::filesystem::path& second) {
  const auto [in_first, in_second] = std::mismatch(first.begin(), first.end(), second.begin(), second.end());
  return in_first == first.end() || in_second == second.end();
}

std::string setting_words(const JobInput& input) {
  std::string words;
  for (const std::string& setting : input.settings) words += " --set " + shell_word(setting);
  return words;
}

void expect_new_or_empty(const std::filesystem::path& folder) {
  std::error_code error;
  if (!std::filesystem::exists(folder, error)) return;
  if (!std::filesystem::is_directory(folder, error) || !std::filesystem::is_empty(folder, error))
    throw InputError({folder.string()}, "is in use; expected a new or empty folder");
}

}  // namespace

void show_job_command(const Options& options) {
  const JobInput input = read_results(options.input, ResultsPart::everything).input;
  print_result(::isatty(STDOUT_FILENO) != 0 ? printable_lines(input.text) : input.text);
  if (!input.settings.empty()) print_message("The run changed this job with" + setting_words(input));
  if (!input.files.empty()) print_message("The job names other files; --extract FOLDER gives them too.");
}

void extract_command(const Options& options) {
  const std::filesystem::path folder = options.folder.value();
  expect_new_or_empty(folder);
  const RunRecord record = read_results(options.input, ResultsPart::everything);
  const JobInput& input = record.input;

  std::filesystem::path job = std::filesystem::path(input.name).filename();
  if (!stays_in_folder(job) || job.extension() != ".toml") job = "job.toml";
  NewFiles files{{folder / job, input.text}};
  std::vector<std::filesystem::path> taken{job, kRepeatScript, kMovedFolder};
  std::string arguments = shell_word("./" + job.string()) + setting_words(input);
  for (const auto& [name, content] : input.files) {
    std::filesystem::path place = std::filesystem::path(name).lexically_normal();
    const auto collides = [&](const std::filesystem::path& other) { return paths_collide(place, other); };
    if (stays_in_folder(name) && std::ranges::none_of(taken, collides)) {
      taken.push_back(place);
    } else {
      // The job's text stays as it was, so the command says where the file has gone.
      const std::string leaf = stays_in_folder(place.filename()) ? place.filename().string() : "file";
      place = std::filesystem::path(kMovedFolder) / std::to_string(files.size()) / leaf;
      arguments += fmt::format(" --file {} {}", shell_word(name), shell_word(place.string()));
    }
    files.emplace(folder / place, content);
  }

  const std::string script = fmt::format(
      "#!/bin/sh\n# Repeats a run of {}.\n# Further arguments go to `pathfold run`. PATHFOLD names the "
      "program, if it is not on PATH.\ncd \"$(dirname \"$0\")\" || exit\n"
      "exec \"${{PATHFOLD:-pathfold}}\" run {} --backend {} \"$@\"\n",
      printable(fmt::format("pathfold {} (commit {}) on {}", record.version, record.commit,
                            record.results.ranks.front().device.name)),
      arguments, shell_word(record.backend()));
  files.emplace(folder / kRepeatScript, script);
  write_new_files(files);
  for (const auto& [path, content] : files) print_message("Wrote " + path.string());
  if (record.results.part)
    print_message("The file is one part of a run. The script repeats the whole, unless it is given --part.");
  print_message("To repeat the run: sh " + shell_word((folder / kRepeatScript).string()));
}

}  // namespace pathfold
