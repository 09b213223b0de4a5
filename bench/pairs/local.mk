if HAVE_MPI
bin_PROGRAMS += bin/commsperf-pairs
bin_commsperf_pairs_CPPFLAGS = $(RANKS_CPPFLAGS)
bin_commsperf_pairs_LDADD = $(RANKS_LINK)
bin_commsperf_pairs_SOURCES = \
	bench/pairs/main.c \
	bench/pairs/meeting.c bench/pairs/meeting.h \
	bench/pairs/rails.c bench/pairs/rails.h \
	bench/pairs/rounds.c bench/pairs/rounds.h \
	bench/pairs/schedule.c bench/pairs/schedule.h \
	bench/pairs/tour.c bench/pairs/tour.h
endif
