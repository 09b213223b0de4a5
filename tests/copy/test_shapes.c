#include "config.h"

#include <stdlib.h>

#include "bench/copy/shapes.h"
#include "tests/unit.h"

static int64_t elements_of(const CpShapes *shapes)
{
    int64_t elements = 0;
    for (size_t i = 0; i < shapes->count; i++)
        elements += shapes->items[i].rows * shapes->items[i].row_elements;
    return elements;
}

static CpShapes load(const char *name)
{
    CpShapes shapes = {0};
    CpError error;
    ck_assert_msg(cp_shapes_load(name, &shapes, &error), "%s", error.text);
    return shapes;
}

START_TEST(the_shipped_sets_add_up_to_llama_2_70b)
{
    CpShapes layer = load("llama2-70b"), root = load("LLAMA2-70B-root"), small = load("small-150");
    ck_assert_int_eq(elements_of(&layer), 855654400);
    ck_assert_int_eq(80 * elements_of(&layer) + elements_of(&root), 68976648192);
    ck_assert_int_eq(80 * layer.count + root.count, 723);
    ck_assert_int_eq(small.count, 150);
    free(layer.items);
    free(root.items);
    free(small.items);
}
END_TEST

START_TEST(every_spelling_gives_the_same_shapes)
{
    static const char *const spellings[] = {
        "256 280\n256\n3 4 5\n",
        "\ufeff256,280\r\n\r\n256,\r\n3,4,5",
        "256;280;\r256;;\r3;4;5\r",
        "# a layer\n256x280 # weights\n  256\n3 X 4 × 5\n",
        "\"256\"\t\"280\"\n256\n3\u00a04\u00a05\n",
        "[torch.Size([256, 280]), torch.Size([256]), torch.Size([3, 4, 5])]",
        "SIZES = [\n  torch.Size([256,\n 280]),\n  [256],\n  [3, 4, 5],\n]\n",
        "[[256, 280], [256], [3, 4, 5]]",
        "(256, 280)\n(256,)\n(3, 4, 5)\n",
        "layers.0.wq torch.Size([256, 280])\nx torch.Size([256])\nconv2 [3, 4, 5]",
        "{'a.0': torch.Size([256, 280]), \"b\": [256], 'c': (3, 4, 5)}",
    };
    for (size_t i = 0; i < sizeof spellings / sizeof *spellings; i++) {
        CpShapes shapes = {0};
        CpError error;
        ck_assert_msg(cp_shapes_parse(spellings[i], strlen(spellings[i]), "s", &shapes, &error),
                      "%s: %s", spellings[i], error.text);
        const CpShape expected[] = {{256, 280}, {256, 1}, {3, 20}};
        ck_assert_msg(shapes.count == 3 && memcmp(shapes.items, expected, sizeof expected) == 0,
                      "%s", spellings[i]);
        free(shapes.items);
    }
}
END_TEST

START_TEST(a_scalar_has_one_element_and_an_empty_tensor_none)
{
    const char *text = "[torch.Size([]), torch.Size([0, 7]), torch.Size([7, 0])]";
    CpShapes shapes = {0};
    ck_assert(cp_shapes_parse(text, strlen(text), "s", &shapes, NULL));
    ck_assert_int_eq(shapes.count, 3);
    ck_assert_int_eq(elements_of(&shapes), 1);
    free(shapes.items);
}
END_TEST

static void assert_refused(const char *text, size_t length, const char *message)
{
    CpShapes shapes = {0};
    CpError error;
    ck_assert_msg(!cp_shapes_parse(text, length, "s", &shapes, &error), "accepted %.80s", text);
    ck_assert_msg(strstr(error.text, message), "%.80s: %s", text, error.text);
    free(shapes.items);
}

START_TEST(doubtful_text_is_refused_with_its_line_and_cause)
{
    static const char *const cases[][2] = {
        {"", "s: no shapes"},
        {"[]\n0 4\n", "s: no shapes"},
        {"8\r\n\r\n-4\r\n", "s:3: '-' cannot"},
        {"rows,columns\n8,8\n", "s:1: a shape is whole numbers"},
        {"[8, hidden]", "s:1: a shape is whole numbers"},
        {"8\n8.5\n", "s:2: a dimension must be a whole number"},
        {"8,,8", "s:1: a dimension is empty"},
        {";8", "s:1: a dimension is empty"},
        {"8,#N/A", "s:1: this is no number"},
        {"8K", "s:1: a dimension must be a whole number"},
        {"8,192 x 8,192", "s:1: write numbers without thousands separators"},
        {"1,024", "s:1: a number starts with 0"},
        {"[[2, 3],\n [4,", "s:2: a bracket is never closed"},
        {"[[2, 3], ...]", "s:1: the list is cut short"},
        {"[torch.Size([…])]", "s:1: the list is cut short"},
        {"[2, 3)", "s:1: a closing bracket"},
        {"2]", "s:1: a closing bracket"},
        {"[[2, 3]] * 80", "s:1: '*' cannot"},
        {"80 x [2, 3]", "s:1: a number stands beside a shape"},
        {"layers[3].weight [2, 3]", "s:1: '.' cannot"},
        {"[[[[[[[[[[[[[[[[[[[[1", "nested too deeply"},
        {"99999999999999999999999", "more than 2^40"},
        {"0 4294967296 4294967296", "more than 2^40"},
        {"1048576 1048576\n1", "s:2: the tensors have more than 2^40"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_refused(cases[i][0], strlen(cases[i][0]), cases[i][1]);
    assert_refused("\xff\xfe"
                   "8\0",
                   4, "UTF-16");

    size_t length = 2 * (size_t)(CP_SHAPES_MOST_TENSORS + 1);
    char *many = calloc(length + 1, 1);
    for (size_t i = 0; i < length; i++)
        many[i] = i % 2 ? '\n' : '1';
    assert_refused(many, length, "s:100001: there are more than 100,000 tensors");
    free(many);
}
END_TEST

CP_TEST_SUITE("shapes", the_shipped_sets_add_up_to_llama_2_70b,
              every_spelling_gives_the_same_shapes,
              a_scalar_has_one_element_and_an_empty_tensor_none,
              doubtful_text_is_refused_with_its_line_and_cause)
