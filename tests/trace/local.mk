NCCL_HOST_FILES = tests/trace/nccl_calls.c tests/trace/nccl_calls.h tests/trace/nccl_host.c

TEST_HELPERS += tests/trace/nccl_host
tests_trace_nccl_host_SOURCES = $(NCCL_HOST_FILES)
tests_trace_nccl_host_LDADD = core/libcore.a -ldl -lm

TEST_HELPERS += tests/trace/empty_plugin.so
tests_trace_empty_plugin_so_SOURCES = tests/trace/empty_plugin.c
tests_trace_empty_plugin_so_LDFLAGS = -shared

# The host and the plugin again, under ThreadSanitizer, which cannot be mixed with the others.
WITH_THREAD_SANITIZER = $(PLAIN_CFLAGS) -fsanitize=thread
TEST_HELPERS += tests/trace/tsan_host
tests_trace_tsan_host_SOURCES = $(NCCL_HOST_FILES) core/bytes.c core/error.c core/flags.c core/seconds.c core/suggest.c
tests_trace_tsan_host_CFLAGS = $(WITH_THREAD_SANITIZER)
tests_trace_tsan_host_LDADD = -ldl -lm

TEST_HELPERS += tests/trace/tsan_plugin.so
tests_trace_tsan_plugin_so_SOURCES = $(NCCL_PLUGIN_FILES) $(TRACER_FILES) \
	core/bytes.c core/collective.c core/dtype.c core/jsonl.c \
	core/launch/background.c core/launch/describe.c core/launch/place.c
tests_trace_tsan_plugin_so_CFLAGS = $(WITH_THREAD_SANITIZER) -fvisibility=hidden
tests_trace_tsan_plugin_so_LDFLAGS = $(TRACER_LINK)

if HAVE_MPI
TEST_HELPERS += tests/trace/mpi_program
tests_trace_mpi_program_CPPFLAGS = $(AM_CPPFLAGS) $(MPI_CFLAGS)
tests_trace_mpi_program_LDADD = $(MPI_LIBS)
endif

if HAVE_NCCL
TEST_HELPERS += tests/trace/nccl_pair
tests_trace_nccl_pair_CPPFLAGS = $(AM_CPPFLAGS) $(NCCL_CFLAGS) $(CUDA_CFLAGS)
tests_trace_nccl_pair_LDADD = $(NCCL_LIBS) $(CUDA_LIBS)
endif

EXTRA_DIST += tests/fixtures/format-1/recording
EXTRA_DIST += tests/trace/layouts.c tests/trace/samples tests/trace/trace.bash
COMMAND_TESTS += tests/trace/mpi.bats tests/trace/nccl.bats

if BUILD_TOOLS
COMMAND_TESTS += tests/trace/commands.bats tests/trace/format-1.bats
UNIT_TESTS += tests/trace/test_analysis
tests_trace_test_analysis_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_trace_test_analysis_LDADD = $(TOOL_UNIT_LINK)
endif
