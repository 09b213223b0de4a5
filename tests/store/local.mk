UNIT_TESTS += tests/store/test_url
tests_store_test_url_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_store_test_url_LDADD = $(TOOL_UNIT_LINK)
tests_store_test_url_DEPENDENCIES = tests/libunit.a $(TOOL_INPUTS)

COMMAND_TESTS += tests/store/databases.bats tests/store/s3.bats
EXTRA_DIST += tests/store/flaky_s3.py tests/store/services.bash
