#pragma once

/// @file
/// Includes the core C++ API: the runtime, data kinds, codelets, policies and performance models.

#include <orrery/cluster.hpp>
#include <orrery/codelet.hpp>
#include <orrery/cuda_context.hpp>
#include <orrery/dense.hpp>
#include <orrery/error.hpp>
#include <orrery/group.hpp>
#include <orrery/handle.hpp>
#include <orrery/model.hpp>
#include <orrery/model_store.hpp>
#include <orrery/modes.hpp>
#include <orrery/opencl_context.hpp>
#include <orrery/policy.hpp>
#include <orrery/runtime.hpp>
#include <orrery/settings.hpp>
#include <orrery/sparse.hpp>
#include <orrery/team.hpp>
#include <orrery/views.hpp>
