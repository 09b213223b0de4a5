/* Any text must survive the way into a job script, and into config.yaml. */
#include "config.h"

#include "gen/secrets.h"
#include "gen/shell.h"
#include "tests/unit.h"

enum { TEXTS = 500, MOST_PIECES = 8 };

static char *random_text(GRand *random)
{
    static const char *const pieces[] = {
        "'",   "\"", "\\", "$(",   "`", ")", "\n",           "\r",   "\t",   " ", "#",   ": ",
        "- ",  "~",  "*",  "null", "é", "“", "\xe2\x80\xa8", "\x01", "\x7f", "7", "0x7", "END",
        "\\n", "!",  "&",  "{",    ",", "%"};
    GString *text = g_string_new("");
    for (int i = g_rand_int_range(random, 0, MOST_PIECES); i > 0; i--)
        g_string_append(text, pieces[g_rand_int_range(random, 0, G_N_ELEMENTS(pieces))]);
    return g_string_free(text, FALSE);
}

START_TEST(bash_reads_a_quoted_text_back)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GString) script = g_string_new("printf '<%s>'");
    g_autoptr(GString) expected = g_string_new("");
    for (int i = 0; i < TEXTS; i++) {
        g_autofree char *text = random_text(random);
        cp_shell_add_word(script, text);
        g_string_append_printf(expected, "<%s>", text);
    }
    g_autofree char *printed = NULL;
    ck_assert(g_spawn_sync(NULL, (char *[]){"bash", "-c", script->str, NULL}, NULL,
                           G_SPAWN_SEARCH_PATH, NULL, NULL, &printed, NULL, NULL, NULL));
    ck_assert(strcmp(printed, expected->str) == 0);
    ck_assert_ptr_null(strpbrk(script->str, "\r\n"));
}
END_TEST

START_TEST(written_yaml_reads_back)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (int i = 0; i < TEXTS; i++) {
        g_autofree char *key = random_text(random), *text = random_text(random);
        g_autoptr(CpYaml) map = cp_yaml_new(CP_YAML_MAP, "", 0);
        g_autoptr(CpYaml) list = cp_yaml_new(CP_YAML_LIST, "", 0);
        g_autoptr(CpYaml) value = cp_yaml_new_text(text, "", 0);
        cp_yaml_append(list, value);
        cp_yaml_put_named(map, key, list);
        g_autofree char *written = cp_yaml_write(map);
        g_autoptr(CpYaml) again = cp_yaml_parse(written, strlen(written), "written", NULL);
        ck_assert_msg(cp_yaml_get(again, key), "%s", written);
        ck_assert_str_eq(cp_yaml_at(cp_yaml_get(again, key), 0)->text, text);
    }
}
END_TEST

START_TEST(secrets_are_told_from_settings)
{
    static const char *const secrets[] = {
        "HF_TOKEN", "AWS_SECRET_ACCESS_KEY", "WANDB_API_KEY=1", "PGPASSWORD",
        "DB_PASS",  "MYSQL_PWD=x",           "GH_PAT",          "SLURM_JWT",
        "--apikey", "https://me:x@host/"};
    static const char *const settings[] = {
        "NCCL_IB_PKEY",  "--tokens",        "TOKENIZERS_PARALLELISM",     "KEYBOARD",
        "NCCL_ALGO=PAT", "NCCL_PAT_ENABLE", "docker://me@host:5000/image"};
    for (gsize i = 0; i < G_N_ELEMENTS(secrets); i++)
        ck_assert_msg(cp_secrets_match(secrets[i]), "%s", secrets[i]);
    for (gsize i = 0; i < G_N_ELEMENTS(settings); i++)
        ck_assert_msg(!cp_secrets_match(settings[i]), "%s", settings[i]);
}
END_TEST

CP_TEST_SUITE("texts", bash_reads_a_quoted_text_back, written_yaml_reads_back,
              secrets_are_told_from_settings)
