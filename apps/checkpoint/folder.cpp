#include "folder.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <list>

#include "format.hpp"

namespace orrery::checkpoint {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view prefix = "checkpoint-";
constexpr std::string_view partial_suffix = ".partial";

std::string name_of(Number number, std::string_view suffix) {
  return fmt::format("{}{:06}{}", prefix, number, suffix);
}

void require(const std::error_code& error, const char* action, const Path& path) {
  if (error)
    throw std::runtime_error{fmt::format("cannot {} {}: {}", action, path.native(), error.message())};
}

void move(const Path& from, const Path& to) {
  std::error_code error;
  fs::rename(from, to, error);
  // NFS may report a failure after it has succeeded.
  if (std::error_code ignored; fs::exists(from, ignored) || !fs::exists(to, ignored))
    require(error, "rename", from);
}

}  // namespace

Folder::~Folder() {
  try {
    if (unfinished_) require_claim();
  } catch (const std::exception&) {
    if (unfinished_) unfinished_->keep();
  }
}

Path Folder::committed(Number number) const { return path_ / name_of(number, ""); }
Path Folder::partial(Number number) const { return path_ / name_of(number, partial_suffix); }

void Folder::claim(double patience) {
  std::error_code error;
  fs::create_directories(path_, error);
  require(error, "make the checkpoint folder", path_);
  require_writable();
  lease_.emplace(path_, patience);
}

void Folder::require_claim() {
  if (lease_->is_held()) return;
  // The other job may have a partial checkpoint of the same name.
  if (unfinished_) unfinished_->keep();
  throw std::runtime_error{fmt::format(
      "this job has lost its lock on the checkpoint folder {}, perhaps to another job", path_.native())};
}

void Folder::require_writable() const {
  if (::access(path_.c_str(), W_OK | X_OK) != 0)
    require({errno, std::generic_category()}, "write, on every rank, to the checkpoint folder", path_);
}

std::vector<Number> Folder::list(std::string_view suffix) const {
  std::vector<Number> numbers;
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator{path_, error}) {
    const std::string name = entry.path().filename();
    if (!name.starts_with(prefix) || !entry.is_directory()) continue;
    Number number = 0;
    std::from_chars(name.data() + prefix.size(), name.data() + name.size(), number);
    if (name == name_of(number, suffix)) numbers.push_back(number);
  }
  require(error, "read", path_);
  std::ranges::sort(numbers, std::greater{});
  return numbers;
}

std::string Folder::read_manifest(Number number) const {
  try {
    require_listed(committed(number) / manifest_name);
    const File file{committed(number) / manifest_name, File::For::reading};
    std::string manifest(file.size(), '\0');
    file.read(0, std::as_writable_bytes(std::span{manifest}));
    return manifest;
  } catch (const Damage&) {
    return {};
  }
}

Number Folder::begin() {
  remove_partials();
  const std::vector<Number> numbers = list();
  const Number next = numbers.empty() ? 1 : numbers.front() + 1;
  unfinished_.emplace(partial(next), [&] {
    std::error_code error;
    fs::create_directory(partial(next), error);
    require(error, "create", partial(next));
  });
  return next;
}

void Folder::commit(Number number, const std::string& manifest) {
  require_claim();
  File file{partial(number) / manifest_name, File::For::creating};
  file.append(std::as_bytes(std::span{manifest}));
  file.sync_and_close();
  File{partial(number), File::For::reading}.sync_and_close();
  require_claim();
  detail::TemporaryPath::without_interruption([&] { move(partial(number), committed(number)); });
  unfinished_.reset();
  File{path_, File::For::reading}.sync_and_close();
}

void Folder::remove_partials() {
  require_claim();
  for (const Number number : list(partial_suffix)) {
    std::error_code error;
    fs::remove_all(partial(number), error);
    require(error, "remove", partial(number));
  }
  unfinished_.reset();
}

void Folder::remove_all_but(Number newest, std::optional<Number> before) {
  require_claim();
  // Renamed first, so that one which is half removed is not taken for a damaged one.
  std::list<detail::TemporaryPath> renamed;
  for (const Number number : list()) {
    if (number < newest && number != before)
      renamed.emplace_back(partial(number), [&] { move(committed(number), partial(number)); });
  }
  remove_partials();
}

}  // namespace orrery::checkpoint
