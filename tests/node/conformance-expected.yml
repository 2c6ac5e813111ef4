# Checks that need one of the suite's own fixtures. Any other failure fails the run, and so does one of these passing.
server:
  # The tool test_missing_capability, which demands that the client can sample.
  - server-stateless:sep-2575-server-rejects-undeclared-capability
  - server-stateless:sep-2575-missing-capability-http-400
  # The tool test_trigger_tool_change. http-clients.mjs checks that a new tool is announced.
  - server-stateless:sep-2575-server-sends-tools-list-changed-on-subscription
  # The tools test_streaming_elicitation and test_logging_tool.
  - server-stateless:sep-2575-http-server-no-independent-requests-on-stream
  - server-stateless:sep-2575-server-no-log-without-loglevel
  # A prompt, such as test_simple_prompt. Pillion declares no prompts.
  - caching:sep-2549-prompts-list-caching-hints
