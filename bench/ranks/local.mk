# A benchmark with ranks compiles with RANKS_CPPFLAGS and links RANKS_LINK.
RANKS_CPPFLAGS = $(AM_CPPFLAGS) $(MPI_CFLAGS) $(CUDA_CFLAGS) $(NCCL_CFLAGS)
RANKS_ARCHIVES = bench/ranks/libranks.a bench/libmeasure.a bench/cuda/libgpu.a core/libcore.a
RANKS_LINK = $(RANKS_ARCHIVES) $(NCCL_LIBS) $(CUDA_LIBS) $(MPI_LIBS) -ldl -lm

noinst_LIBRARIES += bench/ranks/libranks.a
bench_ranks_libranks_a_CPPFLAGS = $(RANKS_CPPFLAGS)
bench_ranks_libranks_a_SOURCES = \
	bench/ranks/absence.c bench/ranks/absence.h \
	bench/ranks/backend.c bench/ranks/backend.h \
	bench/ranks/comm.c bench/ranks/comm.h \
	bench/ranks/cores.c bench/ranks/cores.h \
	bench/ranks/device.h bench/ranks/device_host.c \
	bench/ranks/launch.c bench/ranks/launch.h \
	bench/ranks/over_mpi.c bench/ranks/over_mpi.h bench/ranks/over_nccl.h \
	bench/ranks/pattern.h bench/ranks/reduction.h \
	bench/ranks/rollcall.c bench/ranks/rollcall.h \
	bench/ranks/session.c bench/ranks/session.h \
	bench/ranks/watchdog.c bench/ranks/watchdog.h
if HAVE_CUDA
bench_ranks_libranks_a_SOURCES += bench/ranks/device_gpu.c bench/ranks/kernels.cu bench/ranks/kernels.h
bench/ranks/kernels.$(OBJEXT): bench/cuda/kernel.h bench/ranks/kernels.h bench/ranks/pattern.h \
	bench/ranks/reduction.h core/dtype.h
endif
if HAVE_NCCL
bench_ranks_libranks_a_SOURCES += bench/ranks/over_nccl.c
endif
