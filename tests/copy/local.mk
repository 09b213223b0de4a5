COMMAND_TESTS += tests/copy/gpu-check.bats tests/copy/kernels.bats tests/copy/memcpy.bats \
	tests/copy/multicopy.bats
EXTRA_DIST += tests/copy/copy.bash

UNIT_TESTS += tests/copy/test_memory tests/copy/test_plan tests/copy/test_shapes
tests_copy_test_memory_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_copy_test_memory_LDADD = bench/copy/libcopy.a $(UNIT_LINK)
tests_copy_test_plan_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_copy_test_plan_LDADD = bench/copy/libcopy.a $(UNIT_LINK)
tests_copy_test_shapes_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_copy_test_shapes_LDADD = bench/copy/libcopy.a $(UNIT_LINK)
