include bench/cuda/local.mk

# What commsperf-memcpy and commsperf-multicopy share. They need neither MPI nor any library.
noinst_LIBRARIES += bench/copy/libcopy.a
bench_copy_libcopy_a_CPPFLAGS = $(AM_CPPFLAGS) $(CUDA_CFLAGS)
bench_copy_libcopy_a_SOURCES = \
	bench/copy/cast.h \
	bench/copy/chain.h \
	bench/copy/fsdp.c bench/copy/fsdp.h \
	bench/copy/kernels.h \
	bench/copy/latency.c \
	bench/copy/memcpy.h \
	bench/copy/mover.h \
	bench/copy/mover_host.c \
	bench/copy/numa.c bench/copy/numa.h \
	bench/copy/pattern.h \
	bench/copy/plan.c bench/copy/plan.h \
	bench/copy/region.c bench/copy/region.h \
	bench/copy/route.c bench/copy/route.h \
	bench/copy/route_host.c \
	bench/copy/run.c bench/copy/run.h \
	bench/copy/shapes.c bench/copy/shapes.h \
	bench/copy/sharded.h \
	bench/copy/streaming.c bench/copy/streaming.h \
	bench/copy/table.c bench/copy/table.h \
	bench/copy/team.c bench/copy/team.h \
	bench/copy/tile.h \
	bench/copy/vectorise.h
if HAVE_CUDA
bench_copy_libcopy_a_SOURCES += \
	bench/copy/gpu.c bench/copy/gpu.h \
	bench/copy/gpu_timer.c \
	bench/copy/kernels.cu \
	bench/copy/mover_gpu.c \
	bench/copy/route_gpu.c
STANDIN_KERNELS += tests/copy/kernels_on_host.c
endif
bench/copy/kernels.o: bench/copy/cast.h bench/copy/chain.h bench/copy/kernels.h \
	bench/copy/pattern.h bench/copy/sharded.h bench/copy/tile.h bench/cuda/kernel.h
FUZZ_ARCHIVES += bench/copy/libcopy.a
COPY_ARCHIVES = bench/copy/libcopy.a bench/cuda/libgpu.a bench/libmeasure.a core/libcore.a

bin_PROGRAMS += bin/commsperf-memcpy
bin_commsperf_memcpy_SOURCES = bench/copy/memcpy.c
bin_commsperf_memcpy_LDADD = $(COPY_ARCHIVES) $(CUDA_LIBS) -lm
bin_commsperf_memcpy_DEPENDENCIES = $(COPY_ARCHIVES)

bin_PROGRAMS += bin/commsperf-multicopy
bin_commsperf_multicopy_SOURCES = bench/copy/multicopy.c
bin_commsperf_multicopy_LDADD = $(COPY_ARCHIVES) $(CUDA_LIBS) -lm
bin_commsperf_multicopy_DEPENDENCIES = $(COPY_ARCHIVES)
