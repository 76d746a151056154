// A thin layer over HDF5: typed arrays and attributes by path, with every status and every close checked.
#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "core/portable.hpp"

namespace pathfold {

// The reason alone. The caller knows which file to name.
class Hdf5Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// One dimension of an array. `scale` is the path of the dataset that labels it; it may be empty.
struct Axis {
  std::string scale;
  u64 size = 0;
};

// T is one of double, int, i64, u64, unsigned char and std::string. Text is UTF-8, as a rule of fixed width: unlike
// text of variable length, that is covered by the checksums and is quick in bulk.
class Hdf5File {
 public:
  enum class Mode { create, read };

  Hdf5File(const std::filesystem::path& path, Mode mode);
  Hdf5File(const Hdf5File&) = delete;
  Hdf5File& operator=(const Hdf5File&) = delete;
  ~Hdf5File();

  // A new file is complete only once this has returned.
  void close();

  void add_group(const std::string& path);
  template <class T>
  void set_attribute(const std::string& object, const std::string& name, const T& value);
  template <class T>
  void write(const std::string& path, std::span<const T> values, const std::vector<Axis>& axes);
  // Writes a dimension scale, which gives its name to the axes that use it.
  template <class T>
  Axis write_axis(const std::string& path, std::span<const T> labels);
  // The same with the labels 0, 1, 2...
  Axis write_index(const std::string& path, u64 size);

  bool has(const std::string& path) const;
  bool has_attribute(const std::string& object, const std::string& name) const;
  template <class T>
  T attribute(const std::string& object, const std::string& name) const;
  // All elements, last axis fastest. Throws unless they are the ones that were written.
  template <class T>
  std::vector<T> read(const std::string& path) const;
  // The same in place, for an array of this very size.
  void read_into(const std::string& path, std::span<i64> values) const;

 private:
  std::int64_t id_;
};

}  // namespace pathfold
