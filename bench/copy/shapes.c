#include "config.h"
#include "bench/copy/shapes.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "core/suggest.h"

static const struct {
    const char *name, *shapes;
    int repeats;
} shipped[] = {
    /* One of the 80 layers, and what is left of the model: FSDP copies each group by itself. */
    {"llama2-70b",
     "[8192, 8192] [1024, 8192] [1024, 8192] [8192, 8192]"
     "[28672, 8192] [8192, 28672] [28672, 8192] [8192] [8192]",
     1},
    {"llama2-70b-root", "[32000, 8192] [8192] [32000, 8192]", 1},
    /* The last two need padding, and put all that follows them out of alignment. */
    {"small-150", "[256, 280] [256] [280, 256] [1001, 833] [67]", 30},
};

#define DIGITS "0123456789"
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"

enum { DEEPEST = 16 };

/* What lies directly in one pair of brackets, or on one line outside all brackets. */
typedef struct {
    char closer;
    int line, dimensions, separators;
    CpShape shape;
    bool has_words, has_brackets, has_commas, has_times;
} Group;

typedef struct {
    const char *next, *origin;
    int line, depth;
    Group groups[DEEPEST];
    int64_t elements;
    CpShapes *shapes;
    CpError *error;
} Parser;

static bool refuse(const Parser *parser, int line, const char *cause)
{
    return cp_error_set(parser->error, "%s:%d: %s", parser->origin, line, cause);
}

static bool refuse_size(const Parser *parser)
{
    return refuse(parser, parser->line, "the tensors have more than 2^40 elements");
}

static bool add_shape(Parser *parser, CpShape shape)
{
    CpShapes *shapes = parser->shapes;
    if (shapes->count == CP_SHAPES_MOST_TENSORS)
        return refuse(parser, parser->line, "there are more than 100,000 tensors");
    if ((parser->elements += shape.rows * shape.row_elements) > CP_SHAPES_MOST_ELEMENTS)
        return refuse_size(parser);
    if ((shapes->count & (shapes->count + 1)) == 0) {
        CpShape *items = reallocarray(shapes->items, 2 * shapes->count + 1, sizeof *items);
        if (!items)
            return refuse(parser, parser->line, "out of memory");
        shapes->items = items;
    }
    shapes->items[shapes->count++] = shape;
    return true;
}

/* Words beside brackets are labels, such as torch.Size or a parameter's name. */
static bool finish_group(Parser *parser, const Group *group)
{
    if (group->has_brackets)
        return group->dimensions == 0 ||
               refuse(parser, group->line, "a number stands beside a shape, outside its brackets");
    if (group->has_words)
        return refuse(parser, group->line,
                      "a shape is whole numbers, such as [8192, 1024]; start a comment or a "
                      "heading with #");
    if (group->has_commas && group->has_times)
        return refuse(parser, group->line, "write numbers without thousands separators");
    if (group->dimensions > 0)
        return add_shape(parser, group->shape);
    return parser->depth < 2 || add_shape(parser, (CpShape){1, 1}); /* torch.Size([]) */
}

static bool end_line(Parser *parser)
{
    bool ok = parser->depth > 0 || finish_group(parser, parser->groups);
    parser->line++;
    if (parser->depth == 0)
        parser->groups[0] = (Group){.line = parser->line};
    return ok;
}

static bool read_number(Parser *parser, Group *group)
{
    if (group->separators > group->dimensions && !group->has_brackets)
        return refuse(parser, parser->line, "a dimension is empty");
    char *end;
    int64_t number = strtoll(parser->next, &end, 10);
    if (*parser->next == '0' && end > parser->next + 1)
        return refuse(parser, parser->line,
                      "a number starts with 0; write numbers without thousands separators");
    parser->next = end;
    if (*end == '.' || (*end && strchr(LETTERS, *end) && *end != 'x' && *end != 'X'))
        return refuse(parser, parser->line, "a dimension must be a whole number");
    CpShape *shape = &group->shape;
    if (group->dimensions++ == 0)
        *shape = (CpShape){number, 1};
    else if (__builtin_mul_overflow(shape->row_elements, number, &shape->row_elements))
        return refuse_size(parser);
    return shape->row_elements <= CP_SHAPES_MOST_ELEMENTS / (shape->rows ? shape->rows : 1) &&
                   shape->rows <= CP_SHAPES_MOST_ELEMENTS
               ? true
               : refuse_size(parser);
}

static bool open_group(Parser *parser)
{
    if (parser->depth == DEEPEST - 1)
        return refuse(parser, parser->line, "the brackets are nested too deeply");
    parser->groups[parser->depth++].has_brackets = true;
    char opener = *parser->next++;
    parser->groups[parser->depth] =
        (Group){.closer = "])}"[(opener == '(') + 2 * (opener == '{')], .line = parser->line};
    return true;
}

static bool close_group(Parser *parser)
{
    const Group *group = &parser->groups[parser->depth];
    if (*parser->next++ != group->closer)
        return refuse(parser, parser->line, "a closing bracket matches no opening one");
    bool ok = finish_group(parser, group);
    parser->depth--;
    return ok;
}

static bool skip(Parser *parser, const char *text)
{
    bool there = strncmp(parser->next, text, strlen(text)) == 0;
    parser->next += there ? strlen(text) : 0;
    return there;
}

static bool read_token(Parser *parser)
{
    Group *group = &parser->groups[parser->depth];
    char c = *parser->next;
    if (skip(parser, "\r\n") || skip(parser, "\n") || skip(parser, "\r"))
        return end_line(parser);
    if (strchr(DIGITS, c))
        return read_number(parser, group);
    if (strchr("[({", c))
        return open_group(parser);
    if (strchr("])}", c))
        return close_group(parser);
    if (skip(parser, "...") || skip(parser, "…"))
        return refuse(parser, parser->line, "the list is cut short by '...'; paste all of it");

    /* A spreadsheet's #N/A must not pass for a comment. */
    if (c == '#' && parser->next[1] >= 'A' && parser->next[1] <= 'Z')
        return refuse(parser, parser->line, "this is no number; a comment starts with '# '");

    group->separators += c == ',' || c == ';';
    if (c == '#')
        parser->next += strcspn(parser->next, "\r\n");
    else if (skip(parser, ","))
        group->has_commas = true;
    else if (group->dimensions > 0 && (skip(parser, "x") || skip(parser, "X") || skip(parser, "×")))
        group->has_times = true;
    else if (strchr(LETTERS, c)) {
        parser->next += strspn(parser->next, LETTERS DIGITS ".");
        group->has_words = true;
    } else if (strchr(" \t;:='\"", c))
        parser->next++;
    else if (!skip(parser, "\u00a0") && !skip(parser, "\ufeff"))
        return cp_error_set(parser->error,
                            c > ' ' && c <= '~' ? "%s:%d: '%c' cannot be part of a shape"
                                                : "%s:%d: byte %#x cannot be part of a shape",
                            parser->origin, parser->line, (unsigned char)c);
    return true;
}

bool cp_shapes_parse(const char *text, size_t length, const char *origin, CpShapes *shapes,
                     CpError *error)
{
    if (strlen(text) < length)
        return cp_error_set(error, "%s: this is not UTF-8 text; if it is UTF-16, save it as UTF-8",
                            origin);
    Parser parser = {.next = text,
                     .origin = origin,
                     .line = 1,
                     .groups = {{.line = 1}},
                     .shapes = shapes,
                     .error = error};
    while (*parser.next)
        if (!read_token(&parser))
            return false;
    if (parser.depth > 0)
        return refuse(&parser, parser.groups[parser.depth].line,
                      "a bracket is never closed; is the list cut short?");
    return end_line(&parser) &&
           (parser.elements > 0 ||
            cp_error_set(error,
                         "%s: no shapes with any elements; expected some such as [8192, 1024]",
                         origin));
}

static bool read_file(FILE *file, const char *path, CpShapes *shapes, CpError *error)
{
    char *text = malloc(CP_SHAPES_MOST_FILE_BYTES + 2);
    size_t length = text ? fread(text, 1, CP_SHAPES_MOST_FILE_BYTES + 1, file) : 0;
    bool ok = false;
    if (!text || ferror(file)) {
        cp_error_set(error, "cannot read %s: %s", path, strerror(errno));
    } else if (length > CP_SHAPES_MOST_FILE_BYTES) {
        cp_error_set(error, "%s: a list of shapes may have 16 MiB at most", path);
    } else {
        text[length] = '\0';
        ok = cp_shapes_parse(text, length, path, shapes, error);
    }
    free(text);
    return ok;
}

bool cp_shapes_load(const char *source, CpShapes *shapes, CpError *error)
{
    CpSuggestion suggestion = {.typed = source};
    for (size_t i = 0; i < sizeof shipped / sizeof *shipped; i++) {
        cp_suggest_offer(&suggestion, shipped[i].name);
        if (strcasecmp(source, shipped[i].name) != 0)
            continue;
        bool ok = true;
        for (int repeat = 0; ok && repeat < shipped[i].repeats; repeat++)
            ok = cp_shapes_parse(shipped[i].shapes, strlen(shipped[i].shapes), source, shapes,
                                 error);
        return ok;
    }
    if (strcmp(source, "-") == 0)
        return read_file(stdin, "stdin", shapes, error);
    FILE *file = fopen(source, "re");
    if (!file)
        return cp_error_set(error, "cannot read %s: %s; the nearest shipped set is '%s'", source,
                            strerror(errno), suggestion.nearest);
    bool ok = read_file(file, source, shapes, error);
    fclose(file);
    return ok;
}
