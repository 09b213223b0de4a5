# What every benchmark uses, with or without MPI.
noinst_LIBRARIES += bench/libmeasure.a
bench_libmeasure_a_SOURCES = \
	bench/hostmemory.c bench/hostmemory.h \
	bench/launcher.c bench/launcher.h \
	bench/output.c bench/output.h \
	bench/sampler.c bench/sampler.h \
	bench/words.c bench/words.h

# The collectives' readers of users' text, which need no MPI.
noinst_LIBRARIES += bench/libtraffic.a
FUZZ_ARCHIVES += bench/libtraffic.a
bench_libtraffic_a_SOURCES = \
	bench/collective/environment.c bench/collective/environment.h \
	bench/collective/traffic.c bench/collective/traffic.h

if HAVE_MPI
include bench/ranks/local.mk
include bench/collective/local.mk
endif
