#pragma once

#include <complex>

/// Expands `instances(T)` for each of the four types.
#define ORRERY_FOR_EACH_NUMBER(instances) \
  instances(float) instances(double) instances(std::complex<float>) instances(std::complex<double>)

/// Expands `instances(From, To)` for each pair of types that `convert` takes.
#define ORRERY_FOR_EACH_CONVERSION(instances)                                                      \
  instances(float, double) instances(double, float) instances(float, std::complex<float>)          \
      instances(double, std::complex<double>) instances(std::complex<float>, std::complex<double>) \
          instances(std::complex<double>, std::complex<float>)
