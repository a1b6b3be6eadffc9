#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

#include "io/input_error.hpp"
#include "io/matrix_reader.hpp"

namespace orrery::io {

inline const std::string general = "%%MatrixMarket matrix coordinate real general\n";
inline const std::string symmetric = "%%MatrixMarket matrix coordinate real symmetric\n";
inline const std::string array = "%%MatrixMarket matrix array real general\n";

using Rows = std::vector<std::vector<double>>;

/// The matrix in a file, with repeated entries added. A symmetric file fills only the lower triangle.
inline Rows load(const std::filesystem::path& path) {
  const auto reader = open_matrix(path);
  Rows rows(reader->header().rows, std::vector<double>(reader->header().cols));
  reader->read([&](std::span<const MatrixEntry> entries) {
    for (const MatrixEntry& entry : entries) rows.at(entry.row).at(entry.col) += entry.value;
  });
  return rows;
}

/// Gives each test an empty folder.
class FileFixture : public ::testing::Test {
 protected:
  void SetUp() override {
    std::string name = ::testing::TempDir() + "orrery-files-XXXXXX";
    ASSERT_NE(::mkdtemp(name.data()), nullptr);
    folder = name;
  }

  void TearDown() override { std::filesystem::remove_all(folder); }

  std::filesystem::path file_with(std::string_view content, std::string_view name = "m") const {
    std::ofstream{folder / name, std::ios::binary} << content;
    return folder / name;
  }

  Rows parse(std::string_view content) const { return load(file_with(content)); }

  /// The message of the InputError that `action` throws, without the folder's name.
  template <typename Action>
  std::string error_of(const Action& action) const {
    try {
      action();
    } catch (const InputError& error) {
      const std::string message = error.what();
      return message.starts_with(folder.native()) ? message.substr(folder.native().size() + 1) : message;
    }
    return "no error";
  }

  /// Expects a message that starts with `place` and names `cause`.
  void expect_refusal(std::string_view content, const std::string& place, const std::string& cause) const {
    const std::string message = error_of([&] { parse(content); });
    EXPECT_THAT(message, ::testing::StartsWith(place + ": ")) << cause;
    EXPECT_THAT(message, ::testing::HasSubstr(cause));
  }

  std::filesystem::path folder;
};

}  // namespace orrery::io
