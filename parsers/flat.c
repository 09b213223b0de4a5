#include "config.h"
#include "parsers/flat.h"

#include "results/cells.h"
#include "results/records.h"

void cp_flat_add_record(CpRun *run, CpMeasurement *row, const char *status_name, CpReading *reading,
                        guint64 line)
{
    CpStatus status = CP_STATUS_OK;
    if (status_name && !cp_status_parse(status_name, &status)) {
        cp_reading_fail(reading, line,
                        "left out, as status '%.40s' is not ok, wrong, failed, timeout, truncated "
                        "or skipped",
                        status_name);
        cp_reading_mark_incomplete(run);
        return;
    }
    cp_records_add(run, row, row->wrong > 0 && status == CP_STATUS_OK ? CP_STATUS_WRONG : status);
}

void cp_flat_set_run_cell(CpRun *run, const char *name, const char *text, CpReading *reading,
                          guint64 line)
{
    if (!cp_cells_set_run(run, name, text))
        cp_reading_fail(reading, line, "%s '%.40s' is left out, as it is not %s", name, text,
                        cp_cells_expected(name));
}
