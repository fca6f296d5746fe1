#!/usr/bin/env bash
# Runs a command on an X display of its own, and ends with the command's status.

# A server that resets as its last client leaves signals xvfb-run, whose clean-up then fails with status 5.
exec xvfb-run --auto-servernum --server-args='-screen 0 1366x768x24 -noreset' "$@"
