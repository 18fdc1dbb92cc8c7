#!/usr/bin/env bash
# SPDX-License-Identifier: MIT
# expect.sh STATUS PATTERN COMMAND...: the command must exit with that status and print that pattern.
output=$("${@:3}" 2>&1)
status=$?
echo "$output"
[[ $status == "$1" && $output =~ $2 ]]
