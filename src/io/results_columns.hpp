// Writes and reads records whose fields are listed as in results_layout.hpp.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "core/large_arrays.hpp"
#include "core/threads.hpp"
#include "io/hdf5_file.hpp"
#include "io/results_layout.hpp"

namespace pathfold {

inline void expect_stored(bool condition, const std::string& path) {
  if (!condition) throw Hdf5Error(path + " does not fit the rest of the file");
}

void write_attributes(Hdf5File& file, const std::string& group, const auto& record, auto fields) {
  const auto field = [&](const char* name, const auto& value) { file.set_attribute(group, name, value); };
  fields(record, field);
}

void read_attributes(const Hdf5File& file, const std::string& group, auto& record, auto fields) {
  const auto field = [&]<class T>(const char* name, T& value) { value = file.attribute<T>(group, name); };
  fields(record, field);
}

// These two have an array for each field, with `prefix` before its name.
template <class Row>
void write_columns(Hdf5File& file, const std::string& prefix, const std::vector<Row>& rows,
                   const std::vector<Axis>& axes, auto fields) {
  std::size_t index = 0;
  const auto write_column = [&]<class T>(const char* name, const T& /*value*/) {
    constexpr std::size_t kRunRows = 1 << 16;
    std::vector<T> values;
    resize_large(values, rows.size());
    for_each_run(rows.size(), kRunRows, [&](std::size_t row, std::size_t end) {
      for (; row < end; ++row) values[row] = layout::field_of<const T>(rows[row], index, fields);
    });
    file.write<T>(prefix + name, values, axes);
    ++index;
  };
  const Row blank;
  fields(blank, write_column);
}

template <class Row>
std::vector<Row> read_columns(const Hdf5File& file, const std::string& prefix, auto fields) {
  std::vector<Row> rows;
  std::size_t index = 0;
  const auto read_column = [&]<class T>(const char* name, T& /*value*/) {
    std::vector<T> values = file.read<T>(prefix + name);
    if (index == 0) rows.resize(values.size());
    expect_stored(values.size() == rows.size(), prefix + name);
    for (std::size_t i = 0; i < rows.size(); ++i) layout::field_of<T>(rows[i], index, fields) = std::move(values[i]);
    ++index;
  };
  Row blank;
  fields(blank, read_column);
  return rows;
}

}  // namespace pathfold
