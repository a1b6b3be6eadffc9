#include <orrery/cluster.hpp>

#include "transport/transport.hpp"

namespace orrery {

Cluster::Cluster() = default;
Cluster::Cluster(std::unique_ptr<mpi::Transport> transport) : transport_{std::move(transport)} {}
Cluster::Cluster(Cluster&&) noexcept = default;
Cluster& Cluster::operator=(Cluster&&) noexcept = default;
Cluster::~Cluster() = default;

int Cluster::rank() const { return transport_ ? transport_->position().rank : 0; }

}  // namespace orrery
