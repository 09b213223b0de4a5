/* --with-gui: the page is opened as a file, and nothing is served. */
#pragma once
#include "report/output.h"

/* Opens `page`, to which the document was written; if that is NULL, writes it to a private
 * temporary file first. False, after a message, if it cannot. */
gboolean cp_cli_show_page(const CpDocument *document, const CpOutputOptions *options,
                          const char *page);
