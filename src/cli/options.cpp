#include "cli/options.hpp"

#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <charconv>
#include <filesystem>

#include "cli/examples.hpp"
#include "cli/version.hpp"

namespace pathfold {
namespace {

constexpr int kMostThreads = 4096;
constexpr int kMostParts = 1'000'000;

constexpr const char* kExamples = R"(Examples:
  pathfold init job                           write job.toml, a commented job to start from
  pathfold run job.toml                       price a job and write job.h5
  pathfold run job.toml --set simulation.paths=1e9 --json
  mpirun -n 4 --bind-to none pathfold run job.toml
  pathfold show job.h5 --csv

`pathfold COMMAND --help` lists a command's options.
The Python package adds the commands pathfold-report and pathfold-compare.
Exit status: 0 done, 1 failed while running, 2 bad input, 75 stopped with its work saved.)";

// Zero unless it is from 1 to `most`. CLI11's own conversion would read 010 as octal.
int count_up_to(int most, std::string_view text) {
  int count = 0;
  const char* const end = text.data() + text.size();
  return std::from_chars(text.data(), end, count).ptr == end && count >= 1 && count <= most ? count : 0;
}

int thread_count(const std::string& text) {
  if (const int count = count_up_to(kMostThreads, text)) return count;
  throw CLI::ValidationError("--threads",
                             fmt::format("expected a whole number from 1 to {}, found '{}'", kMostThreads, text));
}

void choose_part(Options& options, std::string_view text) {
  const std::size_t slash = text.find('/');
  options.parts = slash == std::string_view::npos ? 0 : count_up_to(kMostParts, text.substr(slash + 1));
  options.part = count_up_to(options.parts, text.substr(0, slash));
  if (options.part > 0 && options.parts > 1) return;
  throw CLI::ValidationError(
      "--part",
      fmt::format("expected I/N such as 3/8, with I from 1 to N and N from 2 to {}, found '{}'", kMostParts, text));
}

BackendRequest backend_named(const std::string& name) {
  if (name == "auto") return BackendRequest::automatic;
  if (name == "cuda") return BackendRequest::cuda;
  if (name == "cpu") return BackendRequest::cpu;
  throw CLI::ValidationError("--backend", fmt::format("expected auto, cuda or cpu, found '{}'", name));
}

std::string complain_if_empty(const std::string& name) { return name.empty() ? "expected a file name" : ""; }

CLI::App& add_command(CLI::App& app, Options& options, Command command, const char* name, const char* purpose) {
  CLI::App& parser = *app.add_subcommand(name, purpose);
  parser.footer("");
  parser.callback([&options, command] { options.command = command; });
  parser.add_flag("--alone", options.alone, "Ignore mpirun and srun: each process works on its own");
  return parser;
}

void add_job_options(CLI::App& parser, Options& options) {
  parser.add_option("JOB", options.input, "The job file (TOML)")->type_name("")->required()->check(complain_if_empty);
  parser.add_option("--set", options.settings, "Override a key of the job, such as simulation.paths=1e6")
      ->type_name("KEY=VALUE")
      ->allow_extra_args(false);
  parser
      .add_option_function<std::string>(
          "--folder", [&options](const std::string& folder) { options.folder = folder; },
          "Where to find the files that the job names (default: beside the job)")
      ->type_name("FOLDER");
  parser
      .add_option(
          "--file",
          [&options](const CLI::results_t& words) {
            for (std::size_t i = 0; i + 1 < words.size(); i += 2) options.files[words[i]] = words[i + 1];
            return words.size() % 2 == 0;
          },
          "Read PATH where the job names the file NAME")
      ->type_name("NAME PATH")
      ->type_size(2)
      ->allow_extra_args(false)
      ->take_all();
}

void add_format_options(CLI::App& parser, Options& options) {
  CLI::Option* json = parser.add_flag_callback(
      "--json", [&options] { options.format = ReportFormat::json; }, "Print JSON with all digits");
  CLI::Option* csv = parser.add_flag_callback(
      "--csv", [&options] { options.format = ReportFormat::csv; }, "Print CSV with a row for each trade");
  CLI::Option* greeks = parser.add_flag_callback(
      "--greeks-csv", [&options] { options.format = ReportFormat::greeks_csv; }, "Print CSV with a row for each Greek");
  csv->excludes(json);
  greeks->excludes(json)->excludes(csv);
}

void add_input_options(CLI::App& show, Options& options) {
  CLI::Option* job = show.add_flag("--job")->description("Print the job file that made the results");
  CLI::Option* extract = show.add_option_function<std::string>(
      "--extract", [&options](const std::string& folder) { options.folder = folder; },
      "Write the job, its files and a script that repeats the run into a new folder");
  extract->type_name("FOLDER")->check(complain_if_empty)->excludes(job);
  for (CLI::Option* option : {job, extract}) option->excludes("--json")->excludes("--csv")->excludes("--greeks-csv");
  show.callback([&options, job] {
    options.command = options.folder ? Command::extract : job->count() > 0 ? Command::show_job : Command::show;
  });
}

void add_init_options(CLI::App& init, Options& options) {
  init.add_option("NAME", options.input, "Writes NAME.toml. The name of an example, such as heston, gives that one")
      ->type_name("")
      ->required()
      ->check(complain_if_empty);
  init.add_option("--example", options.example, "The example to start from")->type_name("EXAMPLE");
  init.footer(fmt::format("Examples:\n{}", example_list()));
}

// Those of `run` and `merge`.
void add_output_options(CLI::App& parser, Options& options) {
  parser.add_option("-o,--output", options.output, "The results file (default: JOB.h5 in the current folder)")
      ->type_name("FILE.h5")
      ->check(complain_if_empty);
  add_format_options(parser, options);
  parser
      .add_option_function<std::string>(
          "--threads", [&options](const std::string& text) { options.threads = thread_count(text); },
          "Threads of each rank on the CPU (default: its share of the cores)")
      ->type_name("N");
  parser.add_flag("-q,--quiet", options.quiet, "Print no progress and no notes");
}

void add_run_options(CLI::App& parser, Options& options) {
  add_output_options(parser, options);
  parser
      .add_option_function<std::string>(
          "--backend", [&options](const std::string& name) { options.backend = backend_named(name); },
          "Where to simulate (default: auto, a GPU if there is one)")
      ->type_name("auto|cuda|cpu")
      ->take_last();  // so that a user can overrule a batch script
  parser.add_flag("--fresh", options.fresh, "Start from the first path; an earlier results file is kept as NAME.1.h5");
  parser
      .add_option_function<std::string>(
          "--part", [&options](const std::string& text) { choose_part(options, text); },
          "Run only the Ith of N ranges of the paths, for `pathfold merge` (default output: JOB.I-of-N.h5)")
      ->type_name("I/N");
}

std::string usage_problem(const CLI::App& app, const CLI::ParseError& error) {
  const std::vector<CLI::App*> commands = app.get_subcommands();
  if (!commands.empty()) {
    return fmt::format("{} (see `pathfold {} --help`)", error.what(), commands.front()->get_name());
  }
  const std::vector<std::string> words = app.remaining();
  return fmt::format("expected a command: run, merge, check, show, explain, devices or init{} (see `pathfold --help`)",
                     words.empty() ? "" : fmt::format("; found '{}'", words.front()));
}

}  // namespace

Options parse_options(int argc, const char* const* argv) {
  Options options;
  CLI::App app("Pathfold prices derivatives by Monte Carlo on GPUs and CPUs, alone or under mpirun or srun.",
               "pathfold");
  app.footer(kExamples);
  app.require_subcommand(1);
  app.get_formatter()->label("SUBCOMMAND", "COMMAND");
  app.set_version_flag("--version", fmt::format("pathfold {} (commit {})", build_version(), build_commit()),
                       "Print the version and exit");

  CLI::App& run = add_command(app, options, Command::run, "run", "Simulate a job, write HDF5 and print the results");
  add_job_options(run, options);
  add_run_options(run, options);
  CLI::App& merge = add_command(app, options, Command::merge, "merge", "Combine the parts of a run into its results");
  merge.add_option("PARTS", options.parts_to_merge, "The files of `pathfold run --part`, in any order")
      ->type_name("")
      ->required()
      ->check(complain_if_empty);
  add_output_options(merge, options);
  add_job_options(add_command(app, options, Command::check, "check", "Validate a job and print its plan; needs no GPU"),
                  options);
  CLI::App& show = add_command(app, options, Command::show, "show", "Print the results that a file holds");
  show.add_option("FILE", options.input, "A results file (HDF5)")->type_name("")->required()->check(complain_if_empty);
  add_format_options(show, options);
  add_input_options(show, options);
  CLI::App& explain =
      add_command(app, options, Command::explain, "explain", "Print a job's path program and CUDA source");
  add_job_options(explain, options);
  explain.add_flag("--cuda", options.cuda_only, "Print only the CUDA source");
  add_command(app, options, Command::devices, "devices", "List and test each rank's GPU");
  add_init_options(add_command(app, options, Command::init, "init", "Write a commented job to start from"), options);

  try {
    app.parse(argc, argv);
  } catch (const CLI::CallForVersion& version) {
    return {.command = Command::help, .text = std::string(version.what()) + "\n"};
  } catch (const CLI::Success&) {
    return {.command = Command::help, .text = app.help()};
  } catch (const CLI::ParseError& error) {
    return {.command = Command::bad_usage, .text = usage_problem(app, error), .alone = options.alone};
  }
  if (options.output.empty() && options.command != Command::merge) options.output = default_output(options);
  return options;
}

std::string default_output(const Options& options) {
  const std::string part = options.parts > 1 ? fmt::format(".{}-of-{}", options.part, options.parts) : "";
  return std::filesystem::path(options.input).stem().string() + part + ".h5";
}

}  // namespace pathfold
