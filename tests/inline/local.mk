SHELL_TESTS += tests/inline/models.sh tests/inline/bridge.sh tests/inline/relay.sh
