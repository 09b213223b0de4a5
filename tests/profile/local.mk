EXTRA_DIST += tests/profile/page_probe.js tests/profile/profile.bash

# The workload's known answers must not include the sanitizers' own time.
TEST_HELPERS += tests/profile/workload tests/profile/gpu_records tests/profile/libnvidia-ml.so.1
tests_profile_workload_CFLAGS = $(PLAIN_CFLAGS) -pthread \
	-fno-omit-frame-pointer -fno-optimize-sibling-calls
tests_profile_libnvidia_ml_so_1_SOURCES = tests/profile/standin_nvml.c
tests_profile_libnvidia_ml_so_1_CFLAGS = $(PLAIN_CFLAGS)
tests_profile_libnvidia_ml_so_1_LDFLAGS = -shared

if HAVE_CUPTI
TEST_HELPERS += tests/profile/libcupti.so.13 tests/profile/gpu_loop
tests_profile_libcupti_so_13_SOURCES = tests/profile/standin_cupti.c tests/profile/standin_cupti.h
tests_profile_libcupti_so_13_CPPFLAGS = $(AM_CPPFLAGS) $(CUPTI_CFLAGS)
tests_profile_libcupti_so_13_LDFLAGS = -shared -Wl,-soname,libcupti.so.13
tests_profile_gpu_loop_LDADD = tests/profile/libcupti.so.13 -ldl
endif

if HAVE_MPI
TEST_HELPERS += tests/profile/mpi_loop
tests_profile_mpi_loop_CPPFLAGS = $(AM_CPPFLAGS) $(MPI_CFLAGS)
tests_profile_mpi_loop_LDADD = $(MPI_LIBS)
endif

if BUILD_TOOLS
UNIT_TESTS += tests/profile/test_iteration
tests_profile_test_iteration_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_profile_test_iteration_LDADD = $(TOOL_UNIT_LINK)

COMMAND_TESTS += \
	tests/profile/gpu.bats \
	tests/profile/nodes.bats \
	tests/profile/page.bats \
	tests/profile/record.bats \
	tests/profile/stat.bats
endif
