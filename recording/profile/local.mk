noinst_LIBRARIES += recording/profile/libprofile.a
TOOL_ARCHIVES += recording/profile/libprofile.a
recording_profile_libprofile_a_CPPFLAGS = $(TOOLS_CPPFLAGS) $(LIBDW_CFLAGS)
recording_profile_libprofile_a_SOURCES = \
	recording/profile/metrics.c recording/profile/metrics.h \
	recording/profile/names.c recording/profile/names.h \
	recording/profile/profile.c recording/profile/profile.h \
	recording/profile/reader.c \
	recording/profile/stacks.c recording/profile/stacks.h \
	recording/profile/store.c recording/profile/store.h \
	recording/profile/symbols.c recording/profile/symbols.h

if HAVE_LIBDW
TOOL_SYSTEM_LIBS += $(LIBDW_LIBS)
endif
if HAVE_LIBIBERTY
TOOL_SYSTEM_LIBS += $(LIBIBERTY_LIBS)
endif
