noinst_LIBRARIES += config/libconfig.a
TOOL_ARCHIVES += config/libconfig.a
config_libconfig_a_CPPFLAGS = $(TOOLS_CPPFLAGS)
config_libconfig_a_SOURCES = \
	config/places.c config/places.h \
	config/read.c \
	config/schema.c config/schema.h \
	config/system.c config/system.h \
	config/testset.c config/testset.h \
	config/user.c config/user.h \
	config/write.c \
	config/yaml.c config/yaml.h
