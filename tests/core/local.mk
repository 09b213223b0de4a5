UNIT_TESTS += tests/core/test_bytes
tests_core_test_bytes_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_core_test_bytes_LDADD = $(UNIT_LINK)

UNIT_TESTS += tests/core/test_flags
tests_core_test_flags_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_core_test_flags_LDADD = $(UNIT_LINK)

UNIT_TESTS += tests/core/test_hostlist
tests_core_test_hostlist_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_core_test_hostlist_LDADD = $(UNIT_LINK)

UNIT_TESTS += tests/core/test_names
tests_core_test_names_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_core_test_names_LDADD = $(UNIT_LINK)
