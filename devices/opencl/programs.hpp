#pragma once

#include <map>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "opencl/calls.hpp"

namespace orrery::detail {

struct BuiltKernel {
  std::string name;
  devices::opencl::Owned<cl_kernel> handle;
  /// The address space of each parameter; 0 where the implementation will not tell.
  std::vector<cl_kernel_arg_address_qualifier> parameters;
};

}  // namespace orrery::detail

namespace orrery::devices::opencl {

/// The programs that have been built for one device, and their kernels.
class Programs {
 public:
  Programs(cl_context context, cl_device_id device) : context_{context}, device_{device} {}

  /// Throws Error. A build that has failed is not tried again.
  const detail::BuiltKernel& kernel(std::string_view source, std::string_view name, std::string_view options);

 private:
  struct Program {
    Owned<cl_program> handle;
    /// With the build log; empty after a success.
    std::string failure;
    std::map<std::string, detail::BuiltKernel, std::less<>> kernels;
  };

  Program build(std::string_view source, std::string_view options) const;

  cl_context context_;
  cl_device_id device_;
  /// By options and source text, since a source's address may be reused for another.
  std::map<std::tuple<std::string, std::string>, Program, std::less<>> programs_;
};

}  // namespace orrery::devices::opencl
