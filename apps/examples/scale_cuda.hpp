#pragma once

#include <orrery/cuda_context.hpp>
#include <orrery/views.hpp>

void scale_cuda(orrery::CudaContext& context, float factor, orrery::VectorView<float> x);
