#include "cuda/compiler.hpp"

#include <cuda.h>
#include <fmt/format.h>
#include <nvrtc.h>

#include <cstdlib>
#include <memory>

#include "cuda/embedded_headers.hpp"
#include "cuda/shared_library.hpp"

namespace pathfold {
namespace {

// clang-format off
#define PATHFOLD_NVRTC_FUNCTIONS(ROW)                                                                          \
  ROW(nvrtcVersion) ROW(nvrtcGetErrorString) ROW(nvrtcGetNumSupportedArchs) ROW(nvrtcGetSupportedArchs)        \
  ROW(nvrtcCreateProgram) ROW(nvrtcDestroyProgram) ROW(nvrtcCompileProgram) ROW(nvrtcGetProgramLogSize)        \
  ROW(nvrtcGetProgramLog) ROW(nvrtcGetCUBINSize) ROW(nvrtcGetCUBIN)
// clang-format on

struct Nvrtc {
  PATHFOLD_NVRTC_FUNCTIONS(PATHFOLD_DECLARE_FUNCTION)
};

// The loader's own search comes first, so that a site's CUDA module decides.
const SharedLibrary& nvrtc_library() {
  static const SharedLibrary library = [] {
    const std::string name = compiler_library_name();
    std::vector<std::string> places{name, PATHFOLD_CUDA_LIBRARY_DIR "/" + name, "/usr/local/cuda/lib64/" + name};
    if (const char* home = std::getenv("CUDA_HOME"))
      places.insert(places.begin() + 1, fmt::format("{}/lib64/{}", home, name));
    return SharedLibrary(places);
  }();
  return library;
}

const Nvrtc& nvrtc() {
  static const Nvrtc loaded = [] {
    const SharedLibrary& library = nvrtc_library();
    if (!library.is_open()) throw RunError("cannot find " + compiler_library_name());
    Nvrtc api;
    PATHFOLD_NVRTC_FUNCTIONS(PATHFOLD_FIND_FUNCTION)
    return api;
  }();
  return loaded;
}

void check_nvrtc(nvrtcResult status, const std::string& log = "") {
  if (status == NVRTC_SUCCESS) return;
  throw RunError(fmt::format("cannot compile a GPU kernel: {}\n{}", nvrtc().nvrtcGetErrorString(status), log));
}

CompiledKernel run_nvrtc(const std::string& source, const std::vector<const char*>& options) {
  std::vector<const char*> names;
  std::vector<const char*> texts;
  for (const EmbeddedHeader& header : embedded_headers()) {
    names.push_back(header.name);
    texts.push_back(header.text);
  }
  nvrtcProgram program = nullptr;
  check_nvrtc(nvrtc().nvrtcCreateProgram(&program, source.c_str(), "kernel.cu", static_cast<int>(names.size()),
                                         texts.data(), names.data()));
  // Destroying fails only for an invalid program, which the calls before it would have reported.
  const std::unique_ptr<nvrtcProgram, decltype(&::nvrtcDestroyProgram)> owner(&program, nvrtc().nvrtcDestroyProgram);
  const auto fetch = [&](auto get_size, auto get) {
    std::size_t size = 0;
    check_nvrtc(get_size(program, &size));
    std::string bytes(size, '\0');
    check_nvrtc(get(program, bytes.data()));
    return bytes;
  };
  const nvrtcResult status = nvrtc().nvrtcCompileProgram(program, static_cast<int>(options.size()), options.data());
  std::string log = fetch(nvrtc().nvrtcGetProgramLogSize, nvrtc().nvrtcGetProgramLog);
  if (!log.empty()) log.pop_back();  // its terminator
  check_nvrtc(status, log);
  return {fetch(nvrtc().nvrtcGetCUBINSize, nvrtc().nvrtcGetCUBIN), log};
}

}  // namespace

std::string compiler_library_name() { return fmt::format("libnvrtc.so.{}", CUDA_VERSION / 1000); }

CompilerFacts find_compiler() {
  if (!nvrtc_library().is_open()) return {};
  int major = 0;
  int minor = 0;
  int count = 0;
  check_nvrtc(nvrtc().nvrtcVersion(&major, &minor));
  check_nvrtc(nvrtc().nvrtcGetNumSupportedArchs(&count));
  CompilerFacts facts{1000 * major + 10 * minor, std::vector<int>(count)};
  check_nvrtc(nvrtc().nvrtcGetSupportedArchs(facts.architectures.data()));
  return facts;
}

CompiledKernel compile_cuda(const std::string& source, CompileTarget target, const KernelCache& cache) {
  const std::string architecture = fmt::format("--gpu-architecture=sm_{}", target.architecture);
  std::vector<const char*> options{architecture.c_str(), "--std=c++17", "--device-as-default-execution-space",
                                   "--ftz=true", "--ptxas-options=-v"};
  if (target.build == KernelBuild::debug) options.push_back("--device-debug");
  std::string key = fmt::format("{}\n{}\n{}", find_compiler().version, fmt::join(options, " "), source);
  for (const EmbeddedHeader& header : embedded_headers()) key += header.text;
  if (std::optional<std::string> cubin = cache.find(key)) return {*std::move(cubin)};
  CompiledKernel compiled = run_nvrtc(source, options);
  cache.keep(key, compiled.cubin);
  return compiled;
}

}  // namespace pathfold
