# It needs nothing else of Orrery's, so the ScaLAPACK library can ask it whether there is room to load the rest.
add_library(liborrery_limits STATIC address_space.cpp control_group.cpp)
orrery_warnings(liborrery_limits)
set_target_properties(liborrery_limits PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
target_include_directories(liborrery_limits PUBLIC .)
