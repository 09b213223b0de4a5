# One non-recursive build: each folder's local.mk adds to the variables declared here.
#
# The build tree has the shape of an installation (bin/, lib/commsperf/, share/commsperf/), and the
# programs find the other two from bin/, so both kinds of tree work wherever they are moved.

AM_CPPFLAGS = -I$(top_srcdir)
# Position-independent, because core/ also goes into the libraries that load into users' programs.
PLAIN_CFLAGS = -std=gnu11 -pthread -fPIC -fno-semantic-interposition $(WARNING_CFLAGS)
AM_CFLAGS = $(PLAIN_CFLAGS) $(SANITIZER_CFLAGS)
ARFLAGS = cr
TOOLS_CPPFLAGS = $(AM_CPPFLAGS) $(TOOLS_CFLAGS)

preloaddir = $(bindir)/../lib/commsperf
shippeddir = $(bindir)/../share/commsperf

bin_PROGRAMS =
preload_PROGRAMS =
nobase_dist_shipped_DATA =
noinst_LIBRARIES =
check_LIBRARIES =
check_PROGRAMS =
BUILT_SOURCES =
CLEANFILES =
EXTRA_DIST = docs scripts
TESTS = $(UNIT_TESTS) $(COMMAND_TESTS)

# Check programs, Bats files, and the programs and libraries that those need.
UNIT_TESTS =
COMMAND_TESTS =
TEST_HELPERS =

# Archives that fuzz targets need beside the commsperf command's.
FUZZ_ARCHIVES =

# Targets to run with `all`, after `install` and with `uninstall`.
ALL_LOCAL =
INSTALL_HOOKS =
UNINSTALL_HOOKS =

# The commsperf command. Folders are included from the top layer down, which is the link order.
TOOL_ARCHIVES =
TOOL_SYSTEM_LIBS =
TOOL_LINK = $(TOOL_ARCHIVES) core/libcore.a $(TOOL_SYSTEM_LIBS) $(TOOLS_LIBS) -lm
TOOL_INPUTS = $(TOOL_ARCHIVES) core/libcore.a

include core/local.mk
include bench/local.mk
include bench/copy/local.mk
include bench/pairs/local.mk
include trace/local.mk
include profile/local.mk
if BUILD_TOOLS
include cli/local.mk
include report/trace/local.mk
include report/local.mk
include report/profile/local.mk
include analysis/diagnose/local.mk
include analysis/trace/local.mk
include analysis/profile/local.mk
include analysis/local.mk
include store/local.mk
include parsers/local.mk
include recording/profile/local.mk
include recording/local.mk
include results/local.mk
include gen/local.mk
include config/local.mk
endif
include tests/local.mk
include packaging/local.mk

built-sources: $(BUILT_SOURCES)
all-local: $(ALL_LOCAL)
	@$(MKDIR_P) share/commsperf
	@ln -sfn $(abs_top_srcdir)/systems $(abs_top_srcdir)/testsets share/commsperf/
clean-local:
	rm -rf share
install-exec-hook: $(INSTALL_HOOKS)
uninstall-hook: $(UNINSTALL_HOOKS)

# For clang-tidy and editors. One set of flags with every library's headers serves all files.
LINT_FLAGS = $(DEFS) -I. $(UNIT_CPPFLAGS) $(MPI_CFLAGS) $(CUPTI_CFLAGS) $(CUDA_CFLAGS) \
	$(NCCL_CFLAGS) $(HWLOC_CFLAGS) $(CAIRO_CFLAGS) $(SQLITE_CFLAGS) $(POSTGRESQL_CFLAGS) \
	$(MYSQL_CFLAGS) $(CURL_CFLAGS) $(LIBDW_CFLAGS) $(PLAIN_CFLAGS)
CLEANFILES += compile_flags.txt
compile_flags.txt: Makefile $(BUILT_SOURCES)
	$(AM_V_GEN)printf '%s\n' $(LINT_FLAGS) >$@
