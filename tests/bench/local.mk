UNIT_TESTS += tests/bench/test_sampler
tests_bench_test_sampler_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_bench_test_sampler_LDADD = bench/libmeasure.a $(UNIT_LINK)

COMMAND_TESTS += tests/bench/collectives.bats tests/bench/failures.bats tests/bench/nccl.bats
EXTRA_DIST += tests/bench/ranks.bash tests/standins/nccl/README.md
if HAVE_MPI
UNIT_TESTS += tests/bench/test_absence
tests_bench_test_absence_CPPFLAGS = $(UNIT_CPPFLAGS) $(MPI_CFLAGS)
tests_bench_test_absence_LDADD = bench/ranks/libranks.a $(UNIT_LINK)

TEST_HELPERS += tests/bench/meddler.so
tests_bench_meddler_so_SOURCES = tests/bench/meddler.c
tests_bench_meddler_so_CPPFLAGS = $(AM_CPPFLAGS) $(MPI_CFLAGS)
tests_bench_meddler_so_CFLAGS = $(PLAIN_CFLAGS)
tests_bench_meddler_so_LDFLAGS = -shared
tests_bench_meddler_so_LDADD = $(MPI_LIBS) -ldl
if HAVE_CUDA
STANDIN_KERNELS += tests/bench/standin_kernels.c
endif
endif

if HAVE_NCCL
UNIT_TESTS += tests/bench/test_pattern
tests_bench_test_pattern_SOURCES = tests/bench/test_pattern.c tests/standins/nccl/arithmetic.c
tests_bench_test_pattern_CPPFLAGS = $(UNIT_CPPFLAGS) $(CUDA_CFLAGS) $(NCCL_CFLAGS)
tests_bench_test_pattern_LDADD = $(UNIT_LINK)

# Its calls to CUDA find the stand-in that the program has loaded.
TEST_HELPERS += tests/standins/libnccl.so.2
tests_standins_libnccl_so_2_SOURCES = \
	tests/standins/nccl/arithmetic.c tests/standins/nccl/communicators.c \
	tests/standins/nccl/exchange.c tests/standins/nccl/internal.h tests/standins/nccl/operations.c
tests_standins_libnccl_so_2_CPPFLAGS = $(AM_CPPFLAGS) $(CUDA_CFLAGS) $(NCCL_CFLAGS)
tests_standins_libnccl_so_2_LDFLAGS = -shared -Wl,-soname,libnccl.so.2
tests_standins_libnccl_so_2_LDADD = -lm
endif
