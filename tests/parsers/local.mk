check_LIBRARIES += tests/parsers/libread.a
tests_parsers_libread_a_SOURCES = tests/parsers/read.c tests/parsers/read.h
tests_parsers_libread_a_CPPFLAGS = $(UNIT_CPPFLAGS)

UNIT_TESTS += tests/parsers/test_logs
tests_parsers_test_logs_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_parsers_test_logs_LDADD = tests/parsers/libread.a $(TOOL_UNIT_LINK)
tests_parsers_test_logs_DEPENDENCIES = tests/parsers/libread.a tests/libunit.a $(TOOL_INPUTS)

UNIT_TESTS += tests/parsers/test_nccl_tests
tests_parsers_test_nccl_tests_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_parsers_test_nccl_tests_LDADD = tests/parsers/libread.a $(TOOL_UNIT_LINK)
tests_parsers_test_nccl_tests_DEPENDENCIES = tests/parsers/libread.a tests/libunit.a $(TOOL_INPUTS)

UNIT_TESTS += tests/parsers/test_records
tests_parsers_test_records_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_parsers_test_records_LDADD = tests/parsers/libread.a $(TOOL_UNIT_LINK)
tests_parsers_test_records_DEPENDENCIES = tests/parsers/libread.a tests/libunit.a $(TOOL_INPUTS)

COMMAND_TESTS += tests/parsers/convert.bats tests/parsers/format-1.bats
EXTRA_DIST += tests/fixtures tests/parsers/corpus.py tests/parsers/records.bash
