check_LIBRARIES += tests/analysis/libinvent.a
tests_analysis_libinvent_a_CPPFLAGS = $(TOOLS_CPPFLAGS)
tests_analysis_libinvent_a_SOURCES = tests/analysis/invent.c tests/analysis/invent.h
ANALYSIS_TEST_LINK = tests/analysis/libinvent.a $(TOOL_UNIT_LINK)
EXTRA_DIST += tests/analysis/invent-sweep tests/analysis/logs.bash tests/analysis/systems.yaml
COMMAND_TESTS += tests/analysis/check.bats tests/analysis/compare.bats tests/analysis/tune.bats

UNIT_TESTS += tests/analysis/test_check
tests_analysis_test_check_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_analysis_test_check_LDADD = $(ANALYSIS_TEST_LINK)

UNIT_TESTS += tests/analysis/test_compare
tests_analysis_test_compare_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_analysis_test_compare_LDADD = $(ANALYSIS_TEST_LINK)

UNIT_TESTS += tests/analysis/test_shift
tests_analysis_test_shift_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_analysis_test_shift_LDADD = $(ANALYSIS_TEST_LINK)

UNIT_TESTS += tests/analysis/test_tune
tests_analysis_test_tune_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_analysis_test_tune_LDADD = $(ANALYSIS_TEST_LINK)

if HAVE_MPI
TEST_HELPERS += tests/analysis/slow_mpi.so
tests_analysis_slow_mpi_so_SOURCES = tests/analysis/slow_mpi.c
tests_analysis_slow_mpi_so_CFLAGS = $(PLAIN_CFLAGS) $(MPI_CFLAGS)
tests_analysis_slow_mpi_so_LDFLAGS = -shared
tests_analysis_slow_mpi_so_LDADD = $(MPI_LIBS)
endif
