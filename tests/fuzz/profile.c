/* A .profile file, through the summary, the page's data and the CSV. */
#include "config.h"

#include <sys/mman.h>
#include <unistd.h>

#include "report/profile/profile.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    int fd = memfd_create("profile", 0);
    g_assert_cmpint(write(fd, data, size), ==, size);
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
    g_autoptr(CpProfile) profile = cp_profile_open_file(path, NULL);
    if (profile) {
        g_auto(CpProfileView) view;
        cp_profile_view_init(&view);
        g_autoptr(CpDocument) document = cp_document_new("");
        cp_report_profile(document, profile, &view);
        FILE *out = fopen("/dev/null", "w");
        cp_profile_write_csv(profile, out);
        fclose(out);
    }
    close(fd);
    return 0;
}
