noinst_LIBRARIES += gen/libgen.a
TOOL_ARCHIVES += gen/libgen.a
gen_libgen_a_CPPFLAGS = $(TOOLS_CPPFLAGS)
gen_libgen_a_SOURCES = \
	gen/directives.c gen/directives.h \
	gen/exceptions.c gen/exceptions.h \
	gen/job.c gen/job.h \
	gen/listing.c gen/listing.h \
	gen/plan.c gen/plan.h \
	gen/script.c gen/script.h \
	gen/secrets.c gen/secrets.h \
	gen/shell.c gen/shell.h \
	gen/test.c gen/test.h

# The runtime, as one C string. Each file's first line is for ShellCheck alone, and becomes blank.
JOB_RUNTIME = \
	scripts/job/text.bash \
	scripts/job/main.bash \
	scripts/job/journal.bash \
	scripts/job/environment.bash \
	scripts/job/plan.bash \
	scripts/job/launch.bash \
	scripts/job/checks.bash \
	scripts/job/trial.bash \
	scripts/job/runs.bash \
	scripts/job/judge.bash \
	scripts/job/finish.bash \
	scripts/job/rank.bash \
	scripts/job/node.bash
BUILT_SOURCES += gen/runtime.inc
CLEANFILES += gen/runtime.inc
gen/runtime.inc: $(JOB_RUNTIME)
	$(AM_V_GEN)$(MKDIR_P) $(@D) && sed 's/^# shellcheck shell=.*//; s/[\\"?]/\\&/g; s/.*/"&\\n"/' $^ >$@.tmp && mv $@.tmp $@

nobase_dist_shipped_DATA += \
	systems/generic.yaml \
	systems/presets.yaml \
	testsets/acceptance.yaml \
	testsets/algorithms.yaml \
	testsets/default.yaml \
	testsets/diagnose.yaml \
	testsets/memory.yaml \
	testsets/parity.yaml \
	testsets/quick.yaml \
	testsets/rails.yaml \
	testsets/scaling.yaml \
	testsets/soak.yaml \
	testsets/tune-mpi.yaml \
	testsets/tune-nccl-channels.yaml \
	testsets/tune-nccl.yaml
