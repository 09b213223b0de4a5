noinst_LIBRARIES += parsers/libparsers.a
TOOL_ARCHIVES += parsers/libparsers.a
parsers_libparsers_a_CPPFLAGS = $(TOOLS_CPPFLAGS)
parsers_libparsers_a_SOURCES = \
	parsers/batch.c parsers/batch.h \
	parsers/csv.c parsers/csv.h \
	parsers/events.c parsers/events.h \
	parsers/flat.c parsers/flat.h \
	parsers/flat_csv.c \
	parsers/flat_json.c \
	parsers/formats.c parsers/formats.h \
	parsers/job.c \
	parsers/json.c parsers/json.h \
	parsers/members.c parsers/members.h \
	parsers/nccl.c parsers/nccl.h \
	parsers/nccl_json.c \
	parsers/nvbandwidth.c parsers/nvbandwidth.h \
	parsers/nvcomms.c parsers/nvcomms.h \
	parsers/nvcomms_csv.c \
	parsers/reading.c parsers/reading.h \
	parsers/record_file.c \
	parsers/recording.c \
	parsers/roster.c parsers/roster.h \
	parsers/text.c parsers/text.h \
	parsers/unpack.c parsers/unpack.h \
	parsers/walk.c parsers/walk.h \
	parsers/logs/bandwidthtest.c \
	parsers/logs/columns.c parsers/logs/columns.h \
	parsers/logs/commsperf.c \
	parsers/logs/imb.c \
	parsers/logs/log.c parsers/logs/log.h \
	parsers/logs/nccl_table.c parsers/logs/nccl_table.h \
	parsers/logs/nccl_tests.c parsers/logs/nccl_tests.h \
	parsers/logs/nvbandwidth_text.c \
	parsers/logs/osu.c \
	parsers/logs/prefix.c parsers/logs/prefix.h
