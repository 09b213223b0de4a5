UNIT_TESTS += tests/core/test_bytes
tests_core_test_bytes_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_core_test_bytes_LDADD = $(UNIT_LINK)
