#include "config.h"
#include "report/profile/filters.h"

enum { MAX_FILTERS = 32 };

static const char css_colours[] =
    " aliceblue antiquewhite aqua aquamarine azure beige bisque black blanchedalmond blue"
    " blueviolet brown burlywood cadetblue chartreuse chocolate coral cornflowerblue cornsilk"
    " crimson cyan darkblue darkcyan darkgoldenrod darkgray darkgreen darkgrey darkkhaki"
    " darkmagenta darkolivegreen darkorange darkorchid darkred darksalmon darkseagreen"
    " darkslateblue darkslategray darkslategrey darkturquoise darkviolet deeppink deepskyblue"
    " dimgray dimgrey dodgerblue firebrick floralwhite forestgreen fuchsia gainsboro ghostwhite"
    " gold goldenrod gray green greenyellow grey honeydew hotpink indianred indigo ivory khaki"
    " lavender lavenderblush lawngreen lemonchiffon lightblue lightcoral lightcyan"
    " lightgoldenrodyellow lightgray lightgreen lightgrey lightpink lightsalmon lightseagreen"
    " lightskyblue lightslategray lightslategrey lightsteelblue lightyellow lime limegreen linen"
    " magenta maroon mediumaquamarine mediumblue mediumorchid mediumpurple mediumseagreen"
    " mediumslateblue mediumspringgreen mediumturquoise mediumvioletred midnightblue mintcream"
    " mistyrose moccasin navajowhite navy oldlace olive olivedrab orange orangered orchid"
    " palegoldenrod palegreen paleturquoise palevioletred papayawhip peachpuff peru pink plum"
    " powderblue purple rebeccapurple red rosybrown royalblue saddlebrown salmon sandybrown"
    " seagreen seashell sienna silver skyblue slateblue slategray slategrey snow springgreen"
    " steelblue tan teal thistle tomato turquoise violet wheat white whitesmoke yellow"
    " yellowgreen ";

static gboolean is_colour(const char *colour)
{
    if (colour[0] == '#') {
        gsize digits = strspn(colour + 1, "0123456789abcdef");
        return colour[1 + digits] == '\0' && (digits == 3 || digits == 6);
    }
    g_autofree char *word = g_strconcat(" ", colour, " ", NULL);
    return !strchr(colour, ' ') && strstr(css_colours, word);
}

/* The last colon ends the keyword, which may be a C++ name. */
static gboolean add_filter(json_t *filters, const char *text)
{
    const char *colon = strrchr(text, ':');
    if (!colon)
        return FALSE;
    g_autofree char *keyword = g_strstrip(g_utf8_make_valid(text, colon - text));
    g_autofree char *colour = g_strstrip(g_ascii_strdown(colon + 1, -1));
    return *keyword && is_colour(colour) &&
           json_array_append_new(filters, json_pack("[ss]", keyword, colour)) == 0;
}

json_t *cp_filters_parse(const CpWords *typed, const char *flag, GError **error)
{
    json_auto_t *filters = json_array();
    for (int i = 0; i < typed->count; i++) {
        g_auto(GStrv) items = g_strsplit(typed->items[i], ",", -1);
        for (char **item = items; *item; item++) {
            if (*g_strstrip(*item) && !add_filter(filters, *item)) {
                g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                            "%s: bad filter '%s'; expected KEYWORD:COLOUR, with a colour such as "
                            "orange or #ff8800",
                            flag, *item);
                return NULL;
            }
        }
    }
    if (json_array_size(filters) <= MAX_FILTERS)
        return json_incref(filters);
    g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE, "%s: more than %d filters", flag,
                MAX_FILTERS);
    return NULL;
}
