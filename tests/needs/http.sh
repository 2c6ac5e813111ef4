# shellcheck shell=bash
# The official MCP clients, conformance suite and reference server, and Python for the documented agent loop.
need_npm tests/node
need_apt python3
