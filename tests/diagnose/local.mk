check_LIBRARIES += tests/diagnose/libsimulate.a
tests_diagnose_libsimulate_a_CPPFLAGS = $(TOOLS_CPPFLAGS)
tests_diagnose_libsimulate_a_SOURCES = \
	tests/diagnose/simulate.c tests/diagnose/simulate.h bench/pairs/schedule.c bench/pairs/tour.c

UNIT_TESTS += tests/diagnose/test_schedule
tests_diagnose_test_schedule_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_diagnose_test_schedule_LDADD = tests/diagnose/libsimulate.a $(UNIT_LINK)

UNIT_TESTS += tests/diagnose/test_pairs
tests_diagnose_test_pairs_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_diagnose_test_pairs_LDADD = tests/diagnose/libsimulate.a $(TOOL_UNIT_LINK)

UNIT_TESTS += tests/diagnose/test_nodes
tests_diagnose_test_nodes_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_diagnose_test_nodes_LDADD = tests/diagnose/libsimulate.a $(TOOL_UNIT_LINK)

TEST_HELPERS += tests/diagnose/rates
tests_diagnose_rates_CPPFLAGS = $(TOOLS_CPPFLAGS)
tests_diagnose_rates_LDADD = tests/diagnose/libsimulate.a $(TOOL_LINK)

UNIT_TESTS += tests/diagnose/test_rails
tests_diagnose_test_rails_SOURCES = tests/diagnose/test_rails.c bench/pairs/rails.c
tests_diagnose_test_rails_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_diagnose_test_rails_LDADD = bench/libmeasure.a bench/cuda/libgpu.a $(CUDA_LIBS) $(TOOL_UNIT_LINK)
EXTRA_DIST += tests/diagnose/sysfs

COMMAND_TESTS += tests/diagnose/pairs.bats
# Last and alone: beside other tests' ranks, a healthy link is as slow as a throttled one.
tests/diagnose/pairs.log: $(filter-out tests/diagnose/pairs.log,$(TEST_LOGS))
