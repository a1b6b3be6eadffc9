#include "opencl/drivers.hpp"

#include <filesystem>
#include <fstream>
#include <string>

namespace orrery::devices::opencl {

bool may_offer(std::string_view driver, OpenClSearch search) {
  if (driver.starts_with("libpocl.") || driver == "Portable Computing Language") return search.cpus;
  if (driver.starts_with("libnvidia-opencl.") || driver == "NVIDIA CUDA") return search.nvidia_gpus;
  return true;
}

bool is_worth_loading(OpenClSearch search, const core::Environment& environment) {
  namespace fs = std::filesystem;
  // Loaders differ in what these mean, so they are left to the loader.
  if (core::lookup(environment, "OCL_ICD_FILENAMES") || core::lookup(environment, "OPENCL_VENDOR_PATH"))
    return true;
  std::error_code error;
  fs::directory_iterator entry{core::lookup(environment, "OCL_ICD_VENDORS").value_or("/etc/OpenCL/vendors"),
                               error};
  bool lists_a_driver = false;
  for (; !error && entry != fs::directory_iterator{}; entry.increment(error)) {
    if (entry->path().extension() != ".icd") continue;
    std::string library;
    std::getline(std::ifstream{entry->path()}, library);
    if (may_offer(fs::path{library}.filename().native(), search)) return true;
    lists_a_driver = true;
  }
  // A loader may have been built to look elsewhere, and one that finds nothing costs nothing.
  return error || !lists_a_driver;
}

}  // namespace orrery::devices::opencl
