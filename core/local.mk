noinst_LIBRARIES += core/libcore.a
core_libcore_a_SOURCES = \
	core/bytes.c core/bytes.h \
	core/clock.h \
	core/collective.c core/collective.h \
	core/dtype.c core/dtype.h \
	core/error.c core/error.h \
	core/flags.c core/flags.h \
	core/hostlist.c core/hostlist.h \
	core/install.c core/install.h \
	core/jsonl.c core/jsonl.h \
	core/measurement.c core/measurement.h \
	core/random.h \
	core/seconds.c core/seconds.h \
	core/secrets.h \
	core/stats.c core/stats.h \
	core/status.c core/status.h \
	core/suggest.c core/suggest.h

# What starting a traced or profiled program takes, on both sides of the exec.
core_libcore_a_SOURCES += \
	core/launch/background.c core/launch/background.h \
	core/launch/child.c core/launch/child.h \
	core/launch/describe.c core/launch/describe.h \
	core/launch/folder.c core/launch/folder.h \
	core/launch/launcher.c \
	core/launch/place.c core/launch/place.h \
	core/launch/tracing.c core/launch/tracing.h
