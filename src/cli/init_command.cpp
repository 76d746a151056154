// `pathfold init`
#include <fmt/core.h>

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/examples.hpp"
#include "cli/new_files.hpp"
#include "cli/shell_word.hpp"
#include "core/errors.hpp"

namespace pathfold {

std::string example_list() {
  constexpr std::size_t kWidth = 80;
  std::string lines;
  std::string line = " ";
  for (const auto& [file, text] : example_files()) {
    if (!file.ends_with(".toml")) continue;
    const std::string name = std::filesystem::path(file).stem();
    if (line.size() + name.size() >= kWidth) {
      lines += line + "\n";
      line = " ";
    }
    line += " " + name;
  }
  return lines + line;
}

void init_command(const Options& options) {
  const std::filesystem::path job = options.input.ends_with(".toml") ? options.input : options.input + ".toml";
  if (job.filename() == ".toml") throw InputError({options.input}, "names no file; expected a name such as my-job");
  const auto examples = example_files();
  std::string example = options.example + ".toml";
  if (options.example.empty()) example = examples.contains(job.filename()) ? job.filename() : "starter.toml";
  if (!examples.contains(example)) {
    throw InputError({"--example"},
                     fmt::format("unknown example '{}'; expected one of\n{}", options.example, example_list()));
  }

  const std::string_view text = examples.at(example);
  NewFiles files{{job, text}};
  for (const auto& [name, content] : examples) {
    if (text.find('"' + name + '"') != std::string_view::npos) files.emplace(job.parent_path() / name, content);
  }
  write_new_files(files);
  for (const auto& [path, content] : files) print_message("Wrote " + path.string());
  print_message("To price it: pathfold run " + shell_word(job.string()));
}

}  // namespace pathfold
