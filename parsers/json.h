/* What the JSON formats share. */
#pragma once
#include <jansson.h>

#include "parsers/reading.h"
#include "parsers/text.h"
#include "results/number.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

typedef struct {
    char text[CP_NUMBER_ROOM + 1];
} CpJsonDigits;

/* A string, or a number or boolean written in `digits`. NULL for anything else. */
const char *cp_json_text(const json_t *value, CpJsonDigits *digits);

/* The whole number under `key`, however it is written, or 0. */
gint64 cp_json_integer(const json_t *object, const char *key);

/* The string under `key`, or NULL. */
const char *cp_json_string(const json_t *object, const char *key);

/* Whether the file starts with an object whose first line has `key`. */
gboolean cp_json_first_line_has(const char *head, const char *key);

/* Why jansson gave up. */
const char *cp_json_cause(const json_error_t *error);

/* The object on the current line of `text`, or NULL. Unless it is blank, a line that holds none is
 * named, as a fault unless it is the last and was cut short, and marks `run`, which may be NULL. */
json_t *cp_json_decode_line(const char *line, const CpText *text, CpReading *reading, CpRun *run);

/* The same for the next line that holds an object. NULL at the end. */
json_t *cp_json_next_line(CpText *text, CpReading *reading, CpRun *run);

/* Visits each object that starts a line, passing over the text between them. One that breaks off
 * is closed after its last whole value that lies no deeper than `depth`, and is not `whole`. */
typedef void CpJsonVisitor(const json_t *document, gboolean whole, CpReading *reading);
void cp_json_each_document(CpText *text, CpReading *reading, int depth, CpJsonVisitor *visit);
