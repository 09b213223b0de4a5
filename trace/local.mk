# What a command needs in order to start a traced program.
noinst_LIBRARIES += trace/libsetup.a
trace_libsetup_a_SOURCES = \
	trace/launcher.c \
	trace/place.c trace/place.h \
	trace/setup.c trace/setup.h
