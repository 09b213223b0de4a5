/* Writes the tree of config/yaml.h through libyaml's emitter. */
#include "config.h"

#include <yaml.h>

#include "config/yaml.h"

static int append_output(void *text, unsigned char *bytes, size_t length)
{
    g_string_append_len(text, (const char *)bytes, (gssize)length);
    return 1;
}

static int add_node(yaml_document_t *document, const CpYaml *node)
{
    if (node->kind == CP_YAML_NULL)
        return yaml_document_add_scalar(document, NULL, (yaml_char_t *)"null", -1,
                                        YAML_PLAIN_SCALAR_STYLE);
    if (node->kind == CP_YAML_TEXT) {
        /* A file's name, unlike its content, need not be UTF-8. */
        g_autofree char *text = g_utf8_make_valid(node->text, -1);
        gboolean plain = g_ascii_strcasecmp(text, "null") != 0 && text[0] &&
                         !text[strspn(text, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS " ./_=+-")];
        return yaml_document_add_scalar(document, NULL, (yaml_char_t *)text, -1,
                                        plain ? YAML_ANY_SCALAR_STYLE
                                              : YAML_DOUBLE_QUOTED_SCALAR_STYLE);
    }
    if (node->kind == CP_YAML_LIST) {
        gboolean of_maps = cp_yaml_count(node) && cp_yaml_at(node, 0)->items;
        int list = yaml_document_add_sequence(
            document, NULL, of_maps ? YAML_BLOCK_SEQUENCE_STYLE : YAML_FLOW_SEQUENCE_STYLE);
        for (guint i = 0; i < cp_yaml_count(node); i++)
            yaml_document_append_sequence_item(document, list,
                                               add_node(document, cp_yaml_at(node, i)));
        return list;
    }
    int map = yaml_document_add_mapping(document, NULL, YAML_BLOCK_MAPPING_STYLE);
    for (guint i = 0; i < cp_yaml_count(node); i++) {
        int key = add_node(document, cp_yaml_key_at(node, i));
        yaml_document_append_mapping_pair(document, map, key,
                                          add_node(document, cp_yaml_at(node, i)));
    }
    return map;
}

char *cp_yaml_write(const CpYaml *map)
{
    GString *text = g_string_new("");
    yaml_document_t document;
    yaml_document_initialize(&document, NULL, NULL, NULL, 1, 1);
    add_node(&document, map);

    yaml_emitter_t emitter;
    yaml_emitter_initialize(&emitter);
    yaml_emitter_set_output(&emitter, append_output, text);
    yaml_emitter_set_unicode(&emitter, 1);
    yaml_emitter_set_width(&emitter, -1);
    yaml_emitter_dump(&emitter, &document);
    yaml_emitter_close(&emitter);
    yaml_emitter_delete(&emitter);
    return g_string_free(text, FALSE);
}
