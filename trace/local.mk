# The libraries that load into users' programs. Each has its own copy of the writer, exports only
# its interface, and is never unloaded, as it has a thread.
TRACER_FILES = \
	trace/event.h \
	trace/lines.c trace/lines.h \
	trace/output.c trace/output.h \
	trace/pool.c trace/pool.h \
	trace/settings.c trace/settings.h \
	trace/totals.c trace/totals.h \
	trace/tracer.c trace/tracer.h
NCCL_PLUGIN_FILES = \
	trace/nccl/events.c trace/nccl/events.h \
	trace/nccl/interface.h \
	trace/nccl/judge.c \
	trace/nccl/versions.c
TRACER_CFLAGS = $(AM_CFLAGS) -fvisibility=hidden
TRACER_LINK = -shared -Wl,--exclude-libs,ALL,-z,nodelete

noinst_LIBRARIES += trace/libtracer.a
trace_libtracer_a_SOURCES = $(TRACER_FILES)
trace_libtracer_a_CFLAGS = $(TRACER_CFLAGS)

preload_PROGRAMS += lib/commsperf/libnccl-profiler-commsperf.so
lib_commsperf_libnccl_profiler_commsperf_so_SOURCES = $(NCCL_PLUGIN_FILES)
lib_commsperf_libnccl_profiler_commsperf_so_CFLAGS = $(TRACER_CFLAGS)
lib_commsperf_libnccl_profiler_commsperf_so_LDFLAGS = $(TRACER_LINK)
lib_commsperf_libnccl_profiler_commsperf_so_LDADD = trace/libtracer.a core/libcore.a

preload_PROGRAMS += lib/commsperf/libcommsperf-mpi.so
lib_commsperf_libcommsperf_mpi_so_SOURCES = \
	trace/mpi/collectives.c \
	trace/mpi/comms.c trace/mpi/comms.h \
	trace/mpi/events.h \
	trace/mpi/library.c trace/mpi/library.h \
	trace/mpi/messages.c \
	trace/mpi/requests.c \
	trace/mpi/session.c \
	trace/mpi/wrap.h
lib_commsperf_libcommsperf_mpi_so_CFLAGS = $(TRACER_CFLAGS)
lib_commsperf_libcommsperf_mpi_so_LDFLAGS = $(TRACER_LINK)
lib_commsperf_libcommsperf_mpi_so_LDADD = trace/libtracer.a core/libcore.a -ldl
