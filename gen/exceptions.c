#include "config.h"
#include "gen/exceptions.h"

#include "config/schema.h"
#include "core/collective.h"

typedef struct {
    const CpAxis *axis;
    GHashTable *values; /* empty accepts any */
} Condition;

typedef struct {
    const CpYaml *source;
    GArray *conditions;
} Exception;

struct CpExceptions {
    GArray *all; /* of Exception: those that can match */
};

typedef struct {
    const CpTest *test;
    CpYaml *matched, *unmatched;
    GArray *conditions;
    gboolean can_match;
} Builder;

static void clear_condition(gpointer condition)
{
    g_hash_table_unref(((Condition *)condition)->values);
}

static void clear_exception(gpointer exception)
{
    g_array_unref(((Exception *)exception)->conditions);
}

static void add_condition(Builder *builder, CpAxisKind kind, const CpYaml *key,
                          const CpYaml *values)
{
    const CpAxis *axis = cp_test_find_axis(builder->test, kind, key->text);
    g_autofree char *place = g_strdup_printf("%s:%d: %s", key->file, key->line, key->text);
    cp_yaml_put_named(axis ? builder->matched : builder->unmatched, place, key);
    builder->can_match = builder->can_match && axis;
    Condition condition = {axis, g_hash_table_new(g_str_hash, g_str_equal)};
    for (guint i = 0; i < cp_yaml_count(values); i++) {
        const CpYaml *value = cp_yaml_at(values, i);
        const char *spelt = axis ? cp_axis_spelling(axis, value) : NULL;
        g_hash_table_add(condition.values, spelt ? (char *)spelt : value->text);
    }
    g_array_append_val(builder->conditions, condition);
}

CpExceptions *cp_exceptions_new(const CpTest *test, CpYaml *matched, CpYaml *unmatched)
{
    CpExceptions *exceptions = g_new(CpExceptions, 1);
    exceptions->all = g_array_new(FALSE, FALSE, sizeof(Exception));
    g_array_set_clear_func(exceptions->all, clear_exception);
    for (guint i = 0; i < cp_yaml_count(test->exceptions); i++) {
        const CpYaml *source = cp_yaml_at(test->exceptions, i);
        Builder builder = {test, matched, unmatched, g_array_new(FALSE, FALSE, sizeof(Condition)),
                           TRUE};
        g_array_set_clear_func(builder.conditions, clear_condition);
        for (guint k = 0; k < cp_yaml_count(source); k++) {
            const CpYaml *key = cp_yaml_key_at(source, k), *value = cp_yaml_at(source, k);
            CpAxisKind kind = cp_schema_is(key, "sweep_envs")   ? CP_AXIS_VARIABLE
                              : cp_schema_is(key, "sweep_args") ? CP_AXIS_ARGUMENT
                                                                : CP_AXIS_SETTING;
            if (kind == CP_AXIS_SETTING && !cp_schema_is_free_key(key->text))
                add_condition(&builder, kind, key, value);
            for (guint n = 0; kind != CP_AXIS_SETTING && n < cp_yaml_count(value); n++)
                add_condition(&builder, kind, cp_yaml_key_at(value, n), cp_yaml_at(value, n));
        }
        Exception exception = {source, builder.conditions};
        if (builder.can_match && builder.conditions->len > 0)
            g_array_append_val(exceptions->all, exception);
        else
            clear_exception(&exception);
    }
    return exceptions;
}

void cp_exceptions_free(CpExceptions *exceptions)
{
    g_array_unref(exceptions->all);
    g_free(exceptions);
}

const CpYaml *cp_exceptions_match(const CpExceptions *exceptions, guint combination)
{
    for (guint i = 0; i < exceptions->all->len; i++) {
        const Exception *exception = &g_array_index(exceptions->all, Exception, i);
        gboolean matches = TRUE;
        for (guint k = 0; matches && k < exception->conditions->len; k++) {
            const Condition *condition = &g_array_index(exception->conditions, Condition, k);
            matches = g_hash_table_size(condition->values) == 0 ||
                      g_hash_table_contains(condition->values,
                                            cp_axis_value(condition->axis, combination));
        }
        if (matches)
            return exception->source;
    }
    return NULL;
}

enum {
    REDUCING = 1 << CP_ALLREDUCE,
    GATHERING = 1 << CP_ALLGATHER | 1 << CP_REDUCE_SCATTER,
    ROOTED = 1 << CP_BROADCAST | 1 << CP_REDUCE,
};

/* As in NCCL's src/graph/tuning.cc. Other collectives are sends and receives, and ignore both. */
static const struct {
    const char *name;
    unsigned collectives;
    gboolean only_simple;
} algorithms[] = {
    {"Tree", REDUCING, FALSE},
    {"Ring", REDUCING | GATHERING | ROOTED, FALSE},
    {"CollNetDirect", REDUCING | GATHERING, TRUE},
    {"CollNetChain", REDUCING, TRUE},
    {"NVLS", REDUCING | GATHERING, TRUE},
    {"NVLSTree", REDUCING, TRUE},
    {"PAT", GATHERING, TRUE},
};

char *cp_exceptions_of_nccl(const CpTest *test, guint combination)
{
    const char *algorithm = cp_test_value(test, CP_AXIS_VARIABLE, "NCCL_ALGO", combination);
    const char *protocol = cp_test_value(test, CP_AXIS_VARIABLE, "NCCL_PROTO", combination);
    const char *benchmark = algorithm ? cp_test_benchmark(test, combination) : NULL;
    if (!benchmark || strstr(cp_test_library(test), "mpi"))
        return NULL;
    unsigned collective = 1U << cp_collective_find(benchmark);
    gboolean low_latency = protocol && (g_ascii_strcasecmp(protocol, "LL") == 0 ||
                                        g_ascii_strcasecmp(protocol, "LL128") == 0);
    for (gsize i = 0; collective & (REDUCING | GATHERING | ROOTED) && i < G_N_ELEMENTS(algorithms);
         i++) {
        if (g_ascii_strcasecmp(algorithm, algorithms[i].name) != 0)
            continue;
        if (!(algorithms[i].collectives & collective))
            return g_strdup_printf("NCCL has no %s for %s", algorithms[i].name, benchmark);
        if (algorithms[i].only_simple && low_latency)
            return g_strdup_printf("NCCL has no %s with %s", algorithms[i].name, protocol);
    }
    return NULL;
}
