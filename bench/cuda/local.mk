# A benchmark links bench/cuda/libgpu.a and $(CUDA_LIBS). Without CUDA it holds presence.c alone.
noinst_LIBRARIES += bench/cuda/libgpu.a
bench_cuda_libgpu_a_SOURCES = bench/cuda/kernel.h bench/cuda/presence.c bench/cuda/presence.h
bench_cuda_libgpu_a_CPPFLAGS = $(AM_CPPFLAGS) $(CUDA_CFLAGS)
if HAVE_CUDA
bench_cuda_libgpu_a_SOURCES += bench/cuda/device.c bench/cuda/device.h
endif

# The C files that compile each .cu file for the host, in the tests' stand-in for libcudart.
STANDIN_KERNELS =

# List a .cu file among a target's sources, and name its headers in a rule of its own.
# Without exceptions and guarded statics the object needs no C++ library.
SUFFIXES = .cu
NVCC_COMMAND = $(NVCC) -O3 -lineinfo -I$(top_srcdir) \
	-Xcompiler -fPIC,-fno-exceptions,-fno-threadsafe-statics $(NVCCFLAGS)
.cu.o:
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(NVCC_COMMAND) $(NVCC_GENCODE) -c -o $@ $<
