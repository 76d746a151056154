// A library that is opened at run time, so that the program also starts where it is missing.
#pragma once

#include <dlfcn.h>

#include <string>
#include <vector>

#include "core/errors.hpp"

namespace pathfold {

// It is never closed: CUDA's libraries keep threads and exit handlers.
class SharedLibrary {
 public:
  // Tries each name in turn.
  explicit SharedLibrary(const std::vector<std::string>& names) {
    for (auto name = names.begin(); name != names.end() && handle_ == nullptr; ++name) {
      handle_ = ::dlopen(name->c_str(), RTLD_NOW | RTLD_LOCAL);
    }
  }

  bool is_open() const { return handle_ != nullptr; }

  template <class Function>
  void find(Function*& function, const char* symbol) const {
    function = reinterpret_cast<Function*>(::dlsym(handle_, symbol));
    if (function == nullptr) throw RunError(std::string("a CUDA library is too old: it lacks ") + symbol);
  }

 private:
  void* handle_ = nullptr;
};

}  // namespace pathfold

// CUDA's headers rename some functions to a versioned symbol, so the name is expanded before it is quoted.
#define PATHFOLD_QUOTE(symbol) #symbol
#define PATHFOLD_DECLARE_FUNCTION(name) decltype(&::name) name = nullptr;
#define PATHFOLD_FIND_FUNCTION(name) library.find(api.name, PATHFOLD_QUOTE(name));
