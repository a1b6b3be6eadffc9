#pragma once

// The CUDA runtime's functions, which are loaded on first use. Include this before `cuda_runtime.h`, which
// overloads some of them.

#include <cuda_runtime_api.h>

#include <orrery/cuda_library.hpp>

namespace orrery::devices {

// NOLINTBEGIN(readability-identifier-naming): the names are CUDA's.
#define ORRERY_CUDART(function) ORRERY_CUDA_FUNCTION("cudart", CUDART_VERSION / 1000, function)
ORRERY_CUDART(cudaDeviceCanAccessPeer);
ORRERY_CUDART(cudaDeviceEnablePeerAccess);
ORRERY_CUDART(cudaDeviceGetP2PAttribute);
ORRERY_CUDART(cudaDeviceGetAttribute);
ORRERY_CUDART(cudaDeviceSynchronize);
ORRERY_CUDART(cudaDriverGetVersion);
ORRERY_CUDART(cudaEventCreateWithFlags);
ORRERY_CUDART(cudaEventDestroy);
ORRERY_CUDART(cudaEventQuery);
ORRERY_CUDART(cudaEventRecord);
ORRERY_CUDART(cudaFree);
ORRERY_CUDART(cudaFreeHost);
ORRERY_CUDART(cudaGetDevice);
ORRERY_CUDART(cudaGetDeviceCount);
ORRERY_CUDART(cudaGetDeviceProperties);
ORRERY_CUDART(cudaGetErrorString);
ORRERY_CUDART(cudaGetLastError);
ORRERY_CUDART(cudaGraphDestroy);
ORRERY_CUDART(cudaGraphExecDestroy);
ORRERY_CUDART(cudaGraphGetNodes);
ORRERY_CUDART(cudaGraphInstantiateWithFlags);
ORRERY_CUDART(cudaGraphLaunch);
ORRERY_CUDART(cudaGraphMemcpyNodeGetParams);
ORRERY_CUDART(cudaGraphNodeGetType);
ORRERY_CUDART(cudaHostAlloc);
ORRERY_CUDART(cudaHostRegister);
ORRERY_CUDART(cudaHostUnregister);
ORRERY_CUDART(cudaMalloc);
ORRERY_CUDART(cudaMemGetInfo);
ORRERY_CUDART(cudaMemcpy2DAsync);
ORRERY_CUDART(cudaMemcpy3DAsync);
ORRERY_CUDART(cudaMemcpyAsync);
ORRERY_CUDART(cudaMemsetAsync);
ORRERY_CUDART(cudaPointerGetAttributes);
ORRERY_CUDART(cudaSetDevice);
ORRERY_CUDART(cudaStreamBeginCapture);
ORRERY_CUDART(cudaStreamCreateWithFlags);
ORRERY_CUDART(cudaStreamDestroy);
ORRERY_CUDART(cudaStreamEndCapture);
ORRERY_CUDART(cudaStreamSynchronize);
ORRERY_CUDART(cudaStreamWaitEvent);
#undef ORRERY_CUDART
// NOLINTEND(readability-identifier-naming)

}  // namespace orrery::devices
