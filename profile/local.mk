noinst_LIBRARIES += profile/librecorder.a
profile_librecorder_a_SOURCES = \
	core/profile_format.h \
	profile/counters.c profile/counters.h \
	profile/cupti.h \
	profile/kernel_symbols.c profile/kernel_symbols.h \
	profile/log.c profile/log.h \
	profile/machine.c profile/machine.h \
	profile/nvml.h \
	profile/options.c \
	profile/pace.h \
	profile/perf_records.c profile/perf_records.h \
	profile/processes.c profile/processes.h \
	profile/procfs.c profile/procfs.h \
	profile/recorder.c profile/recorder.h \
	profile/sampler.c profile/sampler.h \
	profile/source.h \
	profile/source_infiniband.c \
	profile/source_nvml.c \
	profile/source_proc.c \
	profile/source_tcp.c
TOOL_ARCHIVES += profile/librecorder.a
TOOL_SYSTEM_LIBS += -ldl

bin_PROGRAMS += bin/commsperf-record
bin_commsperf_record_SOURCES = profile/main.c
bin_commsperf_record_LDADD = profile/librecorder.a core/libcore.a -ldl -lm

if HAVE_CUPTI
preload_PROGRAMS += lib/commsperf/libcommsperf-cupti.so
lib_commsperf_libcommsperf_cupti_so_SOURCES = profile/cupti.c
lib_commsperf_libcommsperf_cupti_so_CPPFLAGS = $(AM_CPPFLAGS) $(CUPTI_CFLAGS)
# A RUNPATH, so that LD_LIBRARY_PATH can choose another CUPTI. Never unloaded, as it has a thread.
lib_commsperf_libcommsperf_cupti_so_LDFLAGS = -shared -Wl,--exclude-libs,ALL,-z,nodelete \
	-Wl,--enable-new-dtags,-rpath,$(CUDA_ROOT)/extras/CUPTI/lib64:$(CUDA_ROOT)/lib64:$(CUDA_ROOT)/lib
lib_commsperf_libcommsperf_cupti_so_LDADD = profile/librecorder.a core/libcore.a -ldl -lm
endif
