EXTRA_DIST += tests/standins/README.md tests/standins/gpus.bash
if HAVE_CUDA
TEST_HELPERS += tests/standins/libcudart.so
tests_standins_libcudart_so_SOURCES = \
	tests/standins/cudart.h tests/standins/internal.h tests/standins/kernel.h \
	tests/standins/devices.c tests/standins/launches.c tests/standins/memory.c \
	tests/standins/streams.c $(STANDIN_KERNELS)
tests_standins_libcudart_so_CPPFLAGS = $(AM_CPPFLAGS) $(CUDA_CFLAGS)
# It takes the real library's name, which is also the version of each of its symbols.
tests_standins_libcudart_so_LDFLAGS = -shared -Wl,--default-symver,-soname,`cat tests/standins/soname`
tests_standins_libcudart_so_LDADD = -lm
EXTRA_tests_standins_libcudart_so_DEPENDENCIES = tests/standins/soname

CLEANFILES += tests/standins/soname tests/standins/libcudart.so.*
tests/standins/soname:
	$(AM_V_GEN)$(MKDIR_P) $(@D) && \
	major=$$(echo CUDART_VERSION | $(CC) -E -P $(CUDA_CFLAGS) -include cuda_runtime_api.h - | \
		sed -n '$$s/...$$//p' | sed 's/^11$$/11.0/') && \
	ln -sf libcudart.so $(@D)/libcudart.so.$$major && echo libcudart.so.$$major >$@
endif
