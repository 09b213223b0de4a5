noinst_LIBRARIES += analysis/diagnose/libdiagnose.a
TOOL_ARCHIVES += analysis/diagnose/libdiagnose.a
analysis_diagnose_libdiagnose_a_CPPFLAGS = $(TOOLS_CPPFLAGS)
analysis_diagnose_libdiagnose_a_SOURCES = \
	analysis/diagnose/diagnose.c analysis/diagnose/diagnose.h \
	analysis/diagnose/evidence.c analysis/diagnose/evidence.h \
	analysis/diagnose/facts.c \
	analysis/diagnose/failures.c \
	analysis/diagnose/faults.c analysis/diagnose/faults.h \
	analysis/diagnose/islands.c analysis/diagnose/islands.h \
	analysis/diagnose/matrix.c analysis/diagnose/matrix.h \
	analysis/diagnose/pairs.c \
	analysis/diagnose/peers.c
