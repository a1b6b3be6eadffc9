# The rules of distribution, over any transport. It needs no MPI library.
orrery_layer(cluster
  diagnosis/deadlock_detector.cpp
  diagnosis/diagnosis.cpp
  ownership/call_log.cpp
  ownership/directory_entry.cpp
  ownership/distributor.cpp
  ownership/lone_writes.cpp
  ownership/remote_cache.cpp
  placement/curves.cpp
  placement/partitioner.cpp
  placement/placer.cpp
  placement/snapshot.cpp
  placement/verdict.cpp
  progress/collectives.cpp
  progress/device_buffers.cpp
  progress/point_to_point.cpp
  progress/progress_engine.cpp
  progress/progress_engine_status.cpp
  stealing/protocol.cpp
  stealing/shadows.cpp
  stealing/thief.cpp
  stealing/victim.cpp
  transfer/broadcast_tree.cpp
  transfer/inbox.cpp
  transfer/matcher.cpp
  transfer/origins.cpp
  transfer/outbox.cpp
  transfer/rts.cpp
  transfer/transfer.cpp
  transfer/transfer_state.cpp
  transport/cluster.cpp
  transport/host_rings.cpp
  transport/simulated_network.cpp)
orrery_builds_on(orrery_cluster core)
target_link_libraries(orrery_cluster PRIVATE fmt::fmt)

# orrery::mpi::world(), and the transport behind it.
if(MPI_FOUND)
  orrery_layer(mpi transport/mpi_lifetime.cpp transport/mpi_transport.cpp transport/mpi_world.cpp)
  target_link_libraries(orrery_mpi PUBLIC MPI::MPI_CXX PRIVATE liborrery_limits)
else()
  orrery_layer(mpi transport/no_mpi.cpp)
endif()
orrery_builds_on(orrery_mpi core)
target_link_libraries(orrery_mpi PRIVATE fmt::fmt)

orrery_library(mpi DESCRIPTION "Orrery on the ranks of an MPI job" LAYERS mpi)
if(MPI_FOUND)
  target_link_libraries(liborrery_mpi
    INTERFACE $<BUILD_INTERFACE:MPI::MPI_CXX> $<INSTALL_INTERFACE:$<TARGET_NAME_IF_EXISTS:MPI::MPI_CXX>>)
endif()
