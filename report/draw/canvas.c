#include "config.h"
#include "report/draw/canvas.h"

#include <gio/gio.h>
#include <stdio.h>

typedef struct {
    unsigned long index;
    double advance; /* at a font size of 1 */
} Glyph;

/* Looking each character up once makes measuring a sum, which long tables depend on. */
struct CpFace {
    cairo_font_face_t *face;
    cairo_scaled_font_t *measurer;
    GHashTable *glyphs; /* character to Glyph */
};

enum { MEASURING_SIZE = 100 };

static cairo_font_options_t *unhinted_options(void)
{
    cairo_font_options_t *options = cairo_font_options_create();
    cairo_font_options_set_hint_metrics(options, CAIRO_HINT_METRICS_OFF);
    cairo_font_options_set_hint_style(options, CAIRO_HINT_STYLE_NONE);
    cairo_font_options_set_antialias(options, CAIRO_ANTIALIAS_GRAY);
    return options;
}

static CpFace *face_new(cairo_font_weight_t weight)
{
    CpFace *face = g_new(CpFace, 1);
    cairo_matrix_t size, identity;
    cairo_matrix_init_scale(&size, MEASURING_SIZE, MEASURING_SIZE);
    cairo_matrix_init_identity(&identity);
    cairo_font_options_t *options = unhinted_options();
    face->face = cairo_toy_font_face_create("sans-serif", CAIRO_FONT_SLANT_NORMAL, weight);
    face->measurer = cairo_scaled_font_create(face->face, &size, &identity, options);
    face->glyphs = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    cairo_font_options_destroy(options);
    return face;
}

CpCanvas *cp_canvas_new(void)
{
    CpCanvas *canvas = g_new0(CpCanvas, 1);
    canvas->faces[FALSE] = face_new(CAIRO_FONT_WEIGHT_NORMAL);
    canvas->faces[TRUE] = face_new(CAIRO_FONT_WEIGHT_BOLD);
    canvas->glyphs = g_array_new(FALSE, FALSE, sizeof(cairo_glyph_t));
    return canvas;
}

void cp_canvas_attach(CpCanvas *canvas, cairo_surface_t *surface, double scale)
{
    canvas->cr = cairo_create(surface);
    cairo_surface_destroy(surface);
    cairo_scale(canvas->cr, scale, scale);
    cairo_set_line_join(canvas->cr, CAIRO_LINE_JOIN_ROUND);
    cairo_font_options_t *options = unhinted_options();
    cairo_set_font_options(canvas->cr, options);
    cairo_font_options_destroy(options);
}

void cp_canvas_free(CpCanvas *canvas)
{
    g_clear_pointer(&canvas->cr, cairo_destroy);
    for (gsize i = 0; i < G_N_ELEMENTS(canvas->faces); i++) {
        cairo_scaled_font_destroy(canvas->faces[i]->measurer);
        cairo_font_face_destroy(canvas->faces[i]->face);
        g_hash_table_unref(canvas->faces[i]->glyphs);
        g_free(canvas->faces[i]);
    }
    g_array_unref(canvas->glyphs);
    g_free(canvas);
}

gboolean cp_canvas_finish(CpCanvas *canvas, GError **error)
{
    cairo_status_t status = cairo_status(canvas->cr);
    cairo_surface_finish(cairo_get_target(canvas->cr));
    if (status == CAIRO_STATUS_SUCCESS)
        status = cairo_surface_status(cairo_get_target(canvas->cr));
    if (status != CAIRO_STATUS_SUCCESS)
        g_set_error(error, G_IO_ERROR, G_IO_ERROR_FAILED, "cannot draw the report: %s",
                    cairo_status_to_string(status));
    return status == CAIRO_STATUS_SUCCESS;
}

cairo_status_t cp_canvas_write(void *file, const unsigned char *data, unsigned length)
{
    fwrite_unlocked(data, 1, length, file);
    return CAIRO_STATUS_SUCCESS;
}

void cp_canvas_colour(CpCanvas *canvas, guint32 rgb, double opacity)
{
    cairo_set_source_rgba(canvas->cr, (rgb >> 16 & 0xff) / 255.0, (rgb >> 8 & 0xff) / 255.0,
                          (rgb & 0xff) / 255.0, opacity);
}

void cp_canvas_fill(CpCanvas *canvas, CpBox box, guint32 rgb)
{
    cp_canvas_colour(canvas, rgb, 1);
    cairo_rectangle(canvas->cr, box.left, box.top, box.right - box.left, box.bottom - box.top);
    cairo_fill(canvas->cr);
}

void cp_canvas_rule(CpCanvas *canvas, CpBox ends, guint32 rgb, double width)
{
    cp_canvas_colour(canvas, rgb, 1);
    cairo_set_line_width(canvas->cr, width);
    cairo_move_to(canvas->cr, ends.left, ends.top);
    cairo_line_to(canvas->cr, ends.right, ends.bottom);
    cairo_stroke(canvas->cr);
}

static Glyph *look_up_glyph(const CpFace *face, gunichar character)
{
    Glyph *glyph = g_new0(Glyph, 1);
    char utf8[6];
    int length = g_unichar_to_utf8(g_unichar_isprint(character) ? character : ' ', utf8), count = 0;
    cairo_glyph_t *found = NULL;
    cairo_scaled_font_text_to_glyphs(face->measurer, 0, 0, utf8, length, &found, &count, NULL, NULL,
                                     NULL);
    if (count > 0) {
        cairo_text_extents_t extents;
        cairo_scaled_font_glyph_extents(face->measurer, found, 1, &extents);
        *glyph = (Glyph){found->index, extents.x_advance / MEASURING_SIZE};
    }
    cairo_glyph_free(found);
    return glyph;
}

/* The glyph at *text, which moves past it. */
static const Glyph *next_glyph(const CpFace *face, const char **text)
{
    gunichar character =
        (guchar) * *text < 0x80 ? (guchar) * *text : g_utf8_get_char_validated(*text, -1);
    gboolean is_valid = character <= 0x10ffff;
    *text = is_valid ? g_utf8_next_char(*text) : *text + 1;
    character = is_valid ? character : 0xfffd;
    Glyph *glyph = g_hash_table_lookup(face->glyphs, GUINT_TO_POINTER(character));
    if (!glyph) {
        glyph = look_up_glyph(face, character);
        g_hash_table_insert(face->glyphs, GUINT_TO_POINTER(character), glyph);
    }
    return glyph;
}

double cp_text_width(CpCanvas *canvas, CpFont font, const char *text)
{
    double width = 0;
    while (*text)
        width += next_glyph(canvas->faces[font.bold], &text)->advance;
    return width * font.size;
}

void cp_text_queue(CpCanvas *canvas, CpFont font, double x, double y, double align,
                   const char *text)
{
    if (align != CP_ALIGN_LEFT)
        x -= align * cp_text_width(canvas, font, text);
    while (*text) {
        const Glyph *glyph = next_glyph(canvas->faces[font.bold], &text);
        cairo_glyph_t placed = {glyph->index, x, y + font.size * 0.36};
        g_array_append_val(canvas->glyphs, placed);
        x += glyph->advance * font.size;
    }
}

void cp_text_flush(CpCanvas *canvas, CpFont font)
{
    cp_canvas_colour(canvas, font.rgb, 1);
    cairo_set_font_face(canvas->cr, canvas->faces[font.bold]->face);
    cairo_set_font_size(canvas->cr, font.size);
    cairo_show_glyphs(canvas->cr, (cairo_glyph_t *)canvas->glyphs->data, (int)canvas->glyphs->len);
    g_array_set_size(canvas->glyphs, 0);
}

void cp_text_draw(CpCanvas *canvas, CpFont font, double x, double y, double align, const char *text)
{
    cp_text_queue(canvas, font, x, y, align, text);
    cp_text_flush(canvas, font);
}

static void draw_turned(CpCanvas *canvas, CpFont font, double x, double y, double align,
                        double angle, const char *text)
{
    cairo_save(canvas->cr);
    cairo_translate(canvas->cr, x, y);
    cairo_rotate(canvas->cr, -angle);
    cp_text_draw(canvas, font, 0, 0, align, text);
    cairo_restore(canvas->cr);
}

void cp_text_draw_upright(CpCanvas *canvas, CpFont font, double x, double y, double align,
                          const char *text)
{
    draw_turned(canvas, font, x, y, align, G_PI / 2, text);
}

void cp_text_draw_slanted(CpCanvas *canvas, CpFont font, double x, double y, const char *text)
{
    draw_turned(canvas, font, x, y, CP_ALIGN_RIGHT, G_PI / 3, text);
}

/* Where `text` passes `width`; at least one character in. */
static const char *end_of_fit(CpCanvas *canvas, CpFont font, const char *text, double width)
{
    const char *end = text, *next = text;
    for (double used = 0; *next; end = next) {
        used += next_glyph(canvas->faces[font.bold], &next)->advance * font.size;
        if (used > width + 0.01 && end > text)
            break;
    }
    return end;
}

static const char *end_of_line(CpCanvas *canvas, CpFont font, const char *text, double width)
{
    const char *end = end_of_fit(canvas, font, text, width);
    for (const char *c = end; *end && c > text; c--)
        if (*c == ' ')
            return c;
    for (const char *c = end; *end && c > text; c--)
        if (strchr(",/=", c[-1]))
            return c;
    return end;
}

char *cp_text_shorten(CpCanvas *canvas, CpFont font, const char *text, double width)
{
    if (!*end_of_fit(canvas, font, text, width))
        return g_strdup(text);
    const char *end = end_of_fit(canvas, font, text, width - cp_text_width(canvas, font, "…"));
    return g_strdup_printf("%.*s…", (int)(end - text), text);
}

GPtrArray *cp_text_wrap(CpCanvas *canvas, CpFont font, const char *text, double width,
                        guint max_lines)
{
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
    while (*text && lines->len + 1 < max_lines) {
        const char *end = end_of_line(canvas, font, text, width);
        g_ptr_array_add(lines, g_strndup(text, (gsize)(end - text)));
        text = end + strspn(end, " ");
    }
    if (*text)
        g_ptr_array_add(lines, cp_text_shorten(canvas, font, text, width));
    return lines;
}

double cp_text_height(CpCanvas *canvas, CpFont font, const char *text, double width,
                      guint max_lines)
{
    guint lines = 0;
    for (; *text && lines < max_lines; lines++) {
        text = end_of_line(canvas, font, text, width);
        text += strspn(text, " ");
    }
    return lines * cp_font_leading(font);
}

double cp_text_paragraph(CpCanvas *canvas, CpFont font, CpBox box, guint max_lines,
                         const char *text)
{
    g_autoptr(GPtrArray) lines = cp_text_wrap(canvas, font, text, box.right - box.left, max_lines);
    for (guint i = 0; i < lines->len; i++)
        cp_text_queue(canvas, font, box.left, box.top + (i + 0.5) * cp_font_leading(font),
                      CP_ALIGN_LEFT, lines->pdata[i]);
    cp_text_flush(canvas, font);
    return lines->len * cp_font_leading(font);
}
