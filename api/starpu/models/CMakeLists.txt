target_sources(orrery_starpu PRIVATE
  bound.cpp bound_formats.cpp buses.cpp hooks.cpp model_state.cpp predictions.cpp
  profiling.cpp share_out.cpp stored_models.cpp summaries.cpp task_drawing.cpp task_model.cpp)
