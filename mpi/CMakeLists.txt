# The rules of distribution, over any transport. It needs no MPI library.
orrery_layer(cluster
  call_log.cpp
  collectives.cpp
  copy_budget.cpp
  curves.cpp
  device_buffers.cpp
  diagnosis.cpp
  distributor.cpp
  distributor_exchange.cpp
  fanout.cpp
  inbox.cpp
  inquiry.cpp
  ledger.cpp
  line.cpp
  lone_writes.cpp
  matcher.cpp
  messenger.cpp
  messenger_status.cpp
  offer.cpp
  outbox.cpp
  placer.cpp
  post.cpp
  remote_cache.cpp
  snapshot.cpp
  transfer.cpp
  transport/cluster.cpp
  transport/simulated_network.cpp
  verdict.cpp)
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
target_link_libraries(orrery_mpi PUBLIC orrery_cluster PRIVATE fmt::fmt)

orrery_library(mpi DESCRIPTION "Orrery on the ranks of an MPI job" LAYERS mpi)
# For the form of messages, which is not exported.
target_link_libraries(liborrery_mpi PRIVATE orrery_core)
target_link_options(liborrery_mpi PRIVATE LINKER:--exclude-libs,ALL)
if(MPI_FOUND)
  target_link_libraries(liborrery_mpi
    INTERFACE $<BUILD_INTERFACE:MPI::MPI_CXX> $<INSTALL_INTERFACE:$<TARGET_NAME_IF_EXISTS:MPI::MPI_CXX>>)
endif()
