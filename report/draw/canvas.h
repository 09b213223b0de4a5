/* Text and plain shapes on a cairo surface. */
#pragma once
#include <cairo.h>
#include <glib.h>

typedef struct {
    double left, top, right, bottom;
} CpBox;

typedef struct {
    double size;
    guint32 rgb;
    gboolean bold;
} CpFont;

enum { CP_INK = 0x1c2430, CP_MUTED = 0x5b6675, CP_RULE = 0xdfe3e8, CP_WASH = 0xf5f6f8 };
enum { CP_EDGE = 0x9aa3af, CP_WHITE = 0xffffff };

#define CP_FONT_BODY ((CpFont){10, CP_INK, FALSE})
#define CP_FONT_SMALL ((CpFont){9, CP_INK, FALSE})
#define CP_FONT_ASIDE ((CpFont){9, CP_MUTED, FALSE})
#define CP_FONT_CAPTION ((CpFont){11.5, CP_INK, TRUE})

static inline double cp_font_leading(CpFont font)
{
    return font.size * 1.4;
}

typedef struct CpFace CpFace;

typedef struct {
    cairo_t *cr; /* NULL until a surface is attached; measuring needs none */
    CpFace *faces[2];
    GArray *glyphs;
} CpCanvas;

CpCanvas *cp_canvas_new(void);
void cp_canvas_free(CpCanvas *canvas);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CpCanvas, cp_canvas_free)

/* Takes the surface over. */
void cp_canvas_attach(CpCanvas *canvas, cairo_surface_t *surface, double scale);

/* Finishes the surface, and gives the first error that drawing met. */
gboolean cp_canvas_finish(CpCanvas *canvas, GError **error);

/* A cairo_write_func_t for a FILE, whose owner checks it for errors. */
cairo_status_t cp_canvas_write(void *file, const unsigned char *data, unsigned length);

void cp_canvas_colour(CpCanvas *canvas, guint32 rgb, double opacity);
void cp_canvas_fill(CpCanvas *canvas, CpBox box, guint32 rgb);
void cp_canvas_rule(CpCanvas *canvas, CpBox ends, guint32 rgb, double width);

#define CP_ALIGN_LEFT 0.0
#define CP_ALIGN_CENTRE 0.5
#define CP_ALIGN_RIGHT 1.0

/* Any bytes will do as text. `y` is the middle of the line. */
double cp_text_width(CpCanvas *canvas, CpFont font, const char *text);
void cp_text_draw(CpCanvas *canvas, CpFont font, double x, double y, double align,
                  const char *text);
void cp_text_draw_upright(CpCanvas *canvas, CpFont font, double x, double y, double align,
                          const char *text);
void cp_text_draw_slanted(CpCanvas *canvas, CpFont font, double x, double y, const char *text);

/* Many texts in one font are drawn faster together. */
void cp_text_queue(CpCanvas *canvas, CpFont font, double x, double y, double align,
                   const char *text);
void cp_text_flush(CpCanvas *canvas, CpFont font);

/* `text`, cut short with an ellipsis if it is wider. The caller frees it. */
char *cp_text_shorten(CpCanvas *canvas, CpFont font, const char *text, double width);

/* `text` in lines, of which the last may be cut short. The caller unrefs the array. */
GPtrArray *cp_text_wrap(CpCanvas *canvas, CpFont font, const char *text, double width,
                        guint max_lines);
double cp_text_height(CpCanvas *canvas, CpFont font, const char *text, double width,
                      guint max_lines);

/* Draws the wrapped text from the top of `box`, and returns its height. */
double cp_text_paragraph(CpCanvas *canvas, CpFont font, CpBox box, guint max_lines,
                         const char *text);
