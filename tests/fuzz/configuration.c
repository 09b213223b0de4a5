/* The YAML files, and an earlier job's config.yaml: all the way to the script and the listing. */
#include "config.h"

#include "gen/listing.h"
#include "gen/script.h"
#include "tests/fuzz/fuzz.h"

enum { RUNS_WORTH_WRITING = 200 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(CpYaml) config = cp_yaml_parse(size ? (const char *)data : "", size, "fuzz", NULL);
    g_autoptr(CpJob) job =
        config ? cp_job_new(&(CpJobRequest){.earlier_config = config, .earlier_manifest = config},
                            NULL)
               : NULL;
    if (!job || job->plan->runs->len > RUNS_WORTH_WRITING)
        return 0;
    g_free(cp_listing_write(job));
    g_free(cp_script_write(job, &(CpScriptOptions){.bin = "/bin"}, NULL));

    g_autoptr(CpYaml) resolved = cp_job_config(job);
    g_autofree char *text = cp_yaml_write(resolved);
    g_autoptr(CpYaml) again = cp_yaml_parse(text, strlen(text), "written", NULL);
    g_assert_nonnull(again);
    return 0;
}
