#include <archive.h>
#include <archive_entry.h>
#include <zlib.h>

#include "apps/io/file_fixture.hpp"
#include "io/npy.hpp"

namespace orrery::io {
namespace {

class PackedFile : public FileFixture {
 protected:
  std::string packed_bytes() const {
    std::ifstream file{folder / "packed", std::ios::binary};
    return {std::istreambuf_iterator<char>{file}, {}};
  }

  std::string gzipped(std::string_view content) const {
    gzFile file = gzopen((folder / "packed").c_str(), "wb");
    gzfwrite(content.data(), 1, content.size(), file);
    gzclose(file);
    return packed_bytes();
  }

  std::string zipped(const std::vector<std::string>& names, std::string_view content) const {
    archive* file = archive_write_new();
    archive_write_set_format_zip(file);
    archive_write_set_bytes_in_last_block(file, 1);
    archive_write_open_filename(file, (folder / "packed").c_str());
    for (const std::string& name : names) {
      archive_entry* entry = archive_entry_new();
      archive_entry_set_pathname(entry, name.c_str());
      archive_entry_set_filetype(entry, name.ends_with('/') ? AE_IFDIR : AE_IFREG);
      archive_entry_set_size(entry, std::ssize(content));
      archive_write_header(file, entry);
      archive_write_data(file, content.data(), content.size());
      archive_entry_free(entry);
    }
    archive_write_free(file);
    return packed_bytes();
  }

  /// The archive's index says that its file has 2^50 bytes.
  std::string zip_bomb() const {
    using namespace std::string_literals;
    std::string bytes = zipped({"a"}, "1");
    const std::size_t index = bytes.find("PK\1\2");
    const std::string zip64_size = "\1\0\x08\0\0\0\0\0\0\0\4\0"s;
    bytes.replace(22, 4, 4, '\0');  // The file's own header then leaves its size to the index.
    bytes.replace(index + 24, 4, 4, '\xff');
    bytes.insert(index + 47, zip64_size);
    for (const std::size_t length : {index + 30, bytes.find("PK\5\6") + 12})
      bytes[length] = static_cast<char>(bytes[length] + zip64_size.size());
    return bytes;
  }

  const std::string npy_of_zeros = format_npy_header(2, 1, false) + std::string(16, '\0');
};

TEST_F(PackedFile, GivesWhatItHolds) {
  for (const std::string& content :
       {symmetric + "3 3 2\n2 1 5\n1 3 6\n", std::string{"1,2\n3,4\n"}, npy_of_zeros}) {
    EXPECT_EQ(parse(gzipped(content)), parse(content));
    EXPECT_EQ(parse(zipped({"folder/", "folder/a", "__MACOSX/._a"}, content)), parse(content));
  }
}

TEST_F(PackedFile, ThatIsDamagedAnywhereIsRefusedOrUnharmed) {
  const std::string gzip = gzipped("1\n");
  expect_refusal(gzip.substr(0, gzip.size() - 1), "m", "the gzip file is cut short");
  for (const std::string& content : {std::string{"17,23\n31,47\n"}, npy_of_zeros}) {
    const Rows right = parse(content);
    for (const std::string& whole : {gzipped(content), zipped({"a"}, content)}) {
      for (std::size_t place = 4; place < whole.size(); ++place) {
        std::string flipped = whole;
        flipped[place] ^= 4;
        error_of([&] { EXPECT_EQ(parse(flipped), right) << place; });
        error_of([&] { EXPECT_EQ(parse(whole.substr(0, place)), right) << place; });
      }
    }
  }
}

TEST_F(PackedFile, MustHoldOneMatrixOfAPossibleSize) {
  expect_refusal(zipped({"a.npy", "b.npy"}, npy_of_zeros), "m", "several files, such as 'a.npy' and 'b.npy'");
  expect_refusal(gzipped(npy_of_zeros + "more"), "m", "longer than its one array");
  expect_refusal(gzipped(npy_of_zeros.substr(0, npy_of_zeros.size() - 1)), "m", "cut short");
  expect_refusal(gzipped(std::string(257, '\0') + "ustar"), "m", "tar");
  EXPECT_THAT(error_of([&] { open_matrix(file_with(zip_bomb()), std::uint64_t{1} << 30); }),
              ::testing::HasSubstr("unpacks to more than the job's 1 GiB"));
}

}  // namespace
}  // namespace orrery::io
