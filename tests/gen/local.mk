UNIT_TESTS += tests/gen/test_sweeps
tests_gen_test_sweeps_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_gen_test_sweeps_LDADD = $(TOOL_UNIT_LINK)

UNIT_TESTS += tests/gen/test_texts
tests_gen_test_texts_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_gen_test_texts_LDADD = $(TOOL_UNIT_LINK)

COMMAND_TESTS += \
	tests/gen/gen.bats \
	tests/gen/gpus.bats \
	tests/gen/interrupted.bats \
	tests/gen/limits.bats \
	tests/gen/local.bats \
	tests/gen/slurm.bats
EXTRA_DIST += tests/gen/jobs.bash tests/gen/slurm.bash
