# Both kinds of test speak TAP, so the summary counts cases, and skipped ones with their reason.
TEST_EXTENSIONS = .bats
LOG_DRIVER = env AM_TAP_AWK='$(AWK)' $(SHELL) $(top_srcdir)/build-aux/tap-driver.sh
BATS_LOG_DRIVER = $(LOG_DRIVER)
BATS_LOG_COMPILER = bats --tap --print-output-on-failure
AM_TESTS_ENVIRONMENT = export COMMSPERF_BUILD='$(abs_top_builddir)' \
	LSAN_OPTIONS='suppressions=$(abs_top_srcdir)/tests/sanitizers/leaks.supp:print_suppressions=0';

# A unit test is one file that defines cp_test_suite(), linked with UNIT_LINK or TOOL_UNIT_LINK.
UNIT_CPPFLAGS = $(TOOLS_CPPFLAGS) $(CHECK_CFLAGS) -DCP_SOURCE_DIR='"$(abs_top_srcdir)"'
UNIT_LINK = tests/libunit.a core/libcore.a $(CHECK_LIBS) -lm
TOOL_UNIT_LINK = tests/libunit.a $(TOOL_LINK) $(CHECK_LIBS)

check_PROGRAMS += $(UNIT_TESTS) $(TEST_HELPERS)
check_LIBRARIES += tests/libunit.a
tests_libunit_a_SOURCES = tests/unit.c tests/unit.h
tests_libunit_a_CPPFLAGS = $(UNIT_CPPFLAGS)
EXTRA_DIST += $(COMMAND_TESTS) tests/common.bash tests/slurm.bash tests/sanitizers tests/services

include tests/core/local.mk
include tests/bench/local.mk
include tests/copy/local.mk
include tests/standins/local.mk
include tests/trace/local.mk
include tests/profile/local.mk
if BUILD_TOOLS
include tests/analysis/local.mk
include tests/cli/local.mk
include tests/diagnose/local.mk
include tests/fuzz/local.mk
include tests/gen/local.mk
include tests/parsers/local.mk
include tests/report/local.mk
include tests/store/local.mk
endif
