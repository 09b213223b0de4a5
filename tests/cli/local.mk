COMMAND_TESTS += tests/cli/command.bats tests/cli/manual.bats
