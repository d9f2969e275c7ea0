# The hub serves tools alone, and declares no other capability. The run fails if any other scenario
# fails, or if one of these passes.
server:
  - logging-set-level
  - tools-call-with-logging
  - tools-call-sampling
  - completion-complete
  - resources-list
  - resources-read-text
  - resources-read-binary
  - resources-templates-read
  - resources-subscribe
  - resources-unsubscribe
  - prompts-list
  - prompts-get-simple
  - prompts-get-with-args
  - prompts-get-embedded-resource
  - prompts-get-with-image
