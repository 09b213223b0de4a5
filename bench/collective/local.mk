bin_PROGRAMS += bin/commsperf-collectives
bin_commsperf_collectives_CPPFLAGS = $(RANKS_CPPFLAGS)
bin_commsperf_collectives_LDADD = bench/libtraffic.a $(RANKS_LINK)
bin_commsperf_collectives_DEPENDENCIES = bench/libtraffic.a $(RANKS_ARCHIVES)
bin_commsperf_collectives_SOURCES = \
	bench/collective/batch.c bench/collective/batch.h \
	bench/collective/bench.h \
	bench/collective/buffers.c bench/collective/buffers.h \
	bench/collective/call.c bench/collective/call.h \
	bench/collective/check.c bench/collective/check.h \
	bench/collective/crew.c bench/collective/crew.h \
	bench/collective/figures.c bench/collective/figures.h \
	bench/collective/groups.c bench/collective/groups.h \
	bench/collective/json.c bench/collective/json.h \
	bench/collective/main.c \
	bench/collective/measure.c bench/collective/measure.h \
	bench/collective/operation.c bench/collective/operation.h \
	bench/collective/options.c bench/collective/options.h \
	bench/collective/paging.c bench/collective/paging.h \
	bench/collective/roster.c bench/collective/roster.h \
	bench/collective/run.c bench/collective/run.h \
	bench/collective/stream.c bench/collective/stream.h \
	bench/collective/support.c bench/collective/support.h \
	bench/collective/sweep.c bench/collective/sweep.h \
	bench/collective/table.c bench/collective/table.h \
	bench/collective/operations/allgather.c \
	bench/collective/operations/allreduce.c \
	bench/collective/operations/alltoall.c \
	bench/collective/operations/alltoallv.c \
	bench/collective/operations/bandwidth.c \
	bench/collective/operations/barrier.c \
	bench/collective/operations/bibandwidth.c \
	bench/collective/operations/broadcast.c \
	bench/collective/operations/gather.c \
	bench/collective/operations/hypercube.c \
	bench/collective/operations/latency.c \
	bench/collective/operations/reduce.c \
	bench/collective/operations/reduce_scatter.c \
	bench/collective/operations/scatter.c \
	bench/collective/operations/sendrecv.c

# Links to that program. Those with nccl-tests' names stay out of bin/, where they would hide it.
COLLECTIVE_NAMES = allreduce allgather alltoall alltoallv reduce_scatter broadcast reduce gather \
	scatter sendrecv hypercube barrier latency bandwidth bibandwidth
NCCL_TESTS_NAMES = all_reduce all_gather alltoall alltoallv reduce_scatter broadcast reduce gather \
	scatter sendrecv hypercube
LINK_COLLECTIVES = links=$$bin/../lib/commsperf/nccl-tests && $(MKDIR_P) "$$bin" "$$links" && \
	for name in $(COLLECTIVE_NAMES); do \
		ln -sf commsperf-collectives "$$bin/commsperf-$$name" || exit; done && \
	for name in $(NCCL_TESTS_NAMES); do \
		ln -sf "../../../$$(basename "$$bin")/commsperf-collectives" "$$links/$${name}_perf" || exit; done

ALL_LOCAL += bin/commsperf-allreduce
CLEANFILES += $(COLLECTIVE_NAMES:%=bin/commsperf-%) lib/commsperf/nccl-tests/*_perf
bin/commsperf-allreduce: bin/commsperf-collectives
	$(AM_V_GEN)bin=bin && $(LINK_COLLECTIVES)

INSTALL_HOOKS += install-collective-links
UNINSTALL_HOOKS += uninstall-collective-links
install-collective-links: install-binPROGRAMS
	bin="$(DESTDIR)$(bindir)" && $(LINK_COLLECTIVES)
uninstall-collective-links:
	for name in $(COLLECTIVE_NAMES); do rm -f "$(DESTDIR)$(bindir)/commsperf-$$name"; done
	rm -rf "$(DESTDIR)$(preloaddir)/nccl-tests"
