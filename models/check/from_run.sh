# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# from_run.sh RUN BUILD check|review ARGUMENTS...: a command of ./run, which writes under BUILD only.

printf -v CTLPOOL_CHECK_COMMAND '%q %s' "$1" "$3"
export CTLPOOL_CHECK_COMMAND CTLPOOL_CHECK_CACHE=$2/check CTLPOOL_CHECK_EVIDENCE=$2/$3
script=review.py
[[ $3 == review ]] || script=command.py
exec python3 "$(dirname "${BASH_SOURCE[0]}")/$script" "${@:4}"
