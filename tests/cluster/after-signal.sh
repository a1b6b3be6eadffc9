#!/usr/bin/env -S --block-signal=USR1 bash
# shellcheck shell=bash
# usage: after-signal.sh FOLDER COMMAND...
# Unless that checkpoint folder exists, holds the command back until SIGUSR1 is waiting for it. So a small job
# meets a scheduler's warning, however long that takes.
is_pending() { (((16#$(sed -n 's/^ShdPnd:\s*//p' "/proc/$$/status") >> ($(kill -l USR1) - 1)) & 1)); }

until [[ -d $1 ]] || is_pending; do sleep 0.1; done
exec "${@:2}"
