orrery_layer(checkpoint
  agreement.cpp
  checkpoint.cpp
  data_set.cpp
  field.cpp file.cpp
  folder.cpp
  format.cpp
  lease.cpp
  reader.cpp
  resumable.cpp
  save.cpp
  writer.cpp)
target_link_libraries(orrery_checkpoint
  PUBLIC Orrery::orrery
  PRIVATE PkgConfig::libxxhash fmt::fmt nlohmann_json::nlohmann_json)

orrery_library(checkpoint DESCRIPTION "Checkpoint and restart for Orrery" LAYERS checkpoint)
