target_sources(orrery_starpu PRIVATE
  array.cpp array_list.cpp arrays_of.cpp cuts.cpp dense.cpp dense_filters.cpp
  multiformat.cpp operations.cpp sparse.cpp sparse_filters.cpp)
