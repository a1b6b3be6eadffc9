#include "io/matrix_writer.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cmath>
#include <csignal>
#include <sstream>

#include "apps/io/file_fixture.hpp"

namespace orrery::io {
namespace {

namespace fs = std::filesystem;
using ::testing::StartsWith;

constexpr std::string_view seven = "%%MatrixMarket matrix array real general\n1 1\n7\n";

std::string content_of(const fs::path& path) {
  std::ostringstream content;
  content << std::ifstream{path, std::ios::binary}.rdbuf();
  return content.str();
}

void write_column(const fs::path& path, const std::vector<double>& values) {
  MatrixWriter writer{path, std::ssize(values), 1, false};
  writer.append(values);
  writer.commit();
}

class WrittenFile : public FileFixture {
 protected:
  std::ptrdiff_t files_in_folder() const { return std::distance(fs::directory_iterator{folder}, {}); }
};

TEST_F(WrittenFile, RoundTripsExactlyInEachFormatAndPrecision) {
  constexpr int rows = 301;
  constexpr int cols = 257;
  for (const char* name : {"a.mtx", "a.npy"}) {
    for (const bool single : {false, true}) {
      Rows expected(rows);
      MatrixWriter writer{folder / name, rows, cols, single};
      for (int j = 0; j < cols; ++j) {
        std::vector<double> column(rows);
        for (int i = 0; i < rows; ++i) {
          column[i] = std::ldexp(std::sin(i + rows * j), single ? -i / 2 : 7 * i - 1080);
          expected[i].push_back(single ? static_cast<float>(column[i]) : column[i]);
        }
        writer.append(column);
      }
      writer.commit();
      EXPECT_TRUE(load(folder / name) == expected) << name << " single: " << single;
    }
  }
  EXPECT_EQ(files_in_folder(), 2);
}

TEST_F(WrittenFile, TheNameChoosesTheFormat) {
  write_column(folder / "a.txt", {7});
  EXPECT_EQ(content_of(folder / "a.txt"), seven);
  write_column(folder / "a.NPY", {7});
  const std::string npy = content_of(folder / "a.NPY");
  EXPECT_THAT(npy, StartsWith("\x93NUMPY"));
  EXPECT_EQ(npy.size(), 128 + sizeof(double));
}

TEST_F(WrittenFile, WithoutCommitNothingChanges) {
  const fs::path path = file_with("old");
  {
    MatrixWriter writer{path, 1000, 1000, false};
    EXPECT_EQ(files_in_folder(), 1);
    writer.append(std::vector<double>(500000, 0.5));
    EXPECT_EQ(content_of(path), "old");
  }
  EXPECT_EQ(content_of(path), "old");
  EXPECT_EQ(files_in_folder(), 1);
}

TEST_F(WrittenFile, AWrongNumberOfValuesIsNeverCommitted) {
  MatrixWriter writer{folder / "m", 2, 1, false};
  EXPECT_THROW(writer.append(std::vector<double>(3)), std::logic_error);
  writer.append(std::vector<double>(1));
  EXPECT_THROW(writer.commit(), std::logic_error);
  EXPECT_EQ(files_in_folder(), 0);
}

TEST_F(WrittenFile, AnImpossiblePlaceIsRefusedAtOnce) {
  const auto refusal = [&](const char* name) {
    return error_of([&] { MatrixWriter{folder / name, 1, 1, false}; });
  };
  fs::create_directory(folder / "d");
  fs::create_symlink("loop", folder / "loop");
  file_with("old");
  EXPECT_EQ(refusal("none/m"), "none/m: cannot write: its folder does not exist");
  EXPECT_EQ(refusal("none/"), "none/: cannot write: there is no file name");
  EXPECT_EQ(refusal("d"), "d: cannot write: it is a directory");
  EXPECT_EQ(refusal("m/m"), "m/m: cannot write: Not a directory");
  EXPECT_THAT(refusal("loop"), StartsWith("loop: cannot write: "));
}

TEST_F(WrittenFile, RunningOutOfSpaceLeavesTheOldFile) {
  const fs::path path = file_with("old");
  rlimit usual{};
  ASSERT_EQ(::getrlimit(RLIMIT_FSIZE, &usual), 0);
  const rlimit small{.rlim_cur = 100, .rlim_max = usual.rlim_max};
  const auto usual_handler = std::signal(SIGXFSZ, SIG_IGN);
  ASSERT_EQ(::setrlimit(RLIMIT_FSIZE, &small), 0);
  const std::string message = error_of([&] { write_column(path, std::vector<double>(1000)); });
  ::setrlimit(RLIMIT_FSIZE, &usual);
  std::signal(SIGXFSZ, usual_handler);

  EXPECT_EQ(message, "m: cannot write: File too large");
  EXPECT_EQ(content_of(path), "old");
  EXPECT_EQ(files_in_folder(), 1);
}

TEST_F(WrittenFile, KeepsPermissions) {
  const fs::path path = file_with("old");
  const fs::perms unusual = fs::perms::owner_all | fs::perms::group_write;
  fs::permissions(path, unusual);
  write_column(path, {7});
  EXPECT_EQ(content_of(path), seven);
  EXPECT_EQ(fs::status(path).permissions(), unusual);
}

TEST_F(WrittenFile, WritesThroughLinksEvenToANewFile) {
  file_with("old", "existing");
  for (const char* target : {"existing", "new"}) {
    fs::create_symlink(target, folder / "link");
    write_column(folder / "link", {7});
    EXPECT_TRUE(fs::is_symlink(folder / "link"));
    EXPECT_EQ(content_of(folder / target), seven);
    fs::remove(folder / "link");
  }
}

TEST_F(WrittenFile, WritesIntoAPipeWithoutReplacingIt) {
  const fs::path path = folder / "pipe";
  ASSERT_EQ(::mkfifo(path.c_str(), 0600), 0);
  const int reading_end = ::open(path.c_str(), O_RDONLY | O_NONBLOCK);
  write_column(path, {7});
  std::string received(seven.size(), '\0');
  EXPECT_EQ(::read(reading_end, received.data(), received.size()), std::ssize(seven));
  ::close(reading_end);
  EXPECT_EQ(received, seven);
  EXPECT_TRUE(fs::is_fifo(path));
}

}  // namespace
}  // namespace orrery::io
