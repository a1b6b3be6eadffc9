#!/usr/bin/env bash
# Cholesky over TCP between three hosts, each a network namespace, at full speed and at 100 Mbit/s.
# shellcheck source=tests/cluster/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
require mpirun ip tc jq unshare
isolate
enter_scratch

mount -t tmpfs tmpfs /run # For the names of the namespaces.
ip link set lo up
ip link add switch type bridge || skip "it needs a bridge device"
ip link set switch up
for host in 1 2 3; do
  ip netns add "host$host"
  ip link add "port$host" type veth peer name eth0 netns "host$host"
  ip link set "port$host" master switch up
  ip -n "host$host" address add "10.77.0.$host/24" dev eth0
  ip -n "host$host" link set eth0 up
  ip -n "host$host" link set lo up
done

# Stands in for ssh, which also joins its arguments into a command line.
cat >remote-shell <<'END'
#!/bin/sh
host=host${1##*.}
shift
exec ip netns exec "$host" unshare --uts sh -c "hostname $host; $*"
END
chmod +x remote-shell

bytes_sent() { ip -n "$1" -json -statistics link show eth0 | jq '.[0].stats64.tx.bytes'; }

problem=(--n 3000 --tile 200)
is_right="$(same_logdet "${problem[@]}") and .ranks == 3"

factor() {
  local before
  before=$(bytes_sent host3)
  ip netns exec host1 unshare --uts sh -c 'hostname host1; exec "$@"' sh \
    mpirun --mca plm_rsh_agent "$scratch/remote-shell" --mca btl tcp,self --mca mpi_yield_when_idle 1 \
    --bind-to none -H 10.77.0.1,10.77.0.2,10.77.0.3 "$orrery" cholesky "${problem[@]}" "$@" --json 2>&1 | tee out
  expect_report out "$is_right"
  ! grep -q '^orrery:' out || fail "the run gave a message"
  (($(bytes_sent host3) - before > 10 * 200 * 200 * 8)) || fail "the tiles did not cross the network"
}

factor
for host in 1 2 3; do
  tc -n "host$host" qdisc replace dev eth0 root tbf rate 100mbit burst 128kb latency 50ms ||
    skip "it needs the tbf queueing discipline"
done
factor
factor --distribution cyclic --checkpoint saved --checkpoint-every 0.2
