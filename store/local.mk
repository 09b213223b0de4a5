noinst_LIBRARIES += store/libstore.a
TOOL_ARCHIVES += store/libstore.a
TOOL_SYSTEM_LIBS += $(SQLITE_LIBS) $(POSTGRESQL_LIBS) $(MYSQL_LIBS) $(CURL_LIBS)
store_libstore_a_CPPFLAGS = $(TOOLS_CPPFLAGS) $(SQLITE_CFLAGS) $(POSTGRESQL_CFLAGS) \
	$(MYSQL_CFLAGS) $(CURL_CFLAGS)
store_libstore_a_SOURCES = \
	store/database.c store/database.h \
	store/driver.h \
	store/error.c store/error.h \
	store/history.c store/history.h \
	store/s3.c store/s3.h \
	store/s3_access.c store/s3_access.h \
	store/schema.c store/schema.h \
	store/upload.c store/upload.h \
	store/url.c store/url.h
if HAVE_SQLITE
store_libstore_a_SOURCES += store/sqlite.c
endif
if HAVE_POSTGRESQL
store_libstore_a_SOURCES += store/postgresql.c
endif
if HAVE_MYSQL
store_libstore_a_SOURCES += store/mysql.c
endif
