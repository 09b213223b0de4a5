/* Reads inputs whole, for a command that passes or fails them. */
#pragma once
#include "cli/inputs.h"

/* As cp_inputs_read. Results that name too many hosts are refused, and leave `results` empty.
 *
 * A launch that dies before its first line leaves a log that readers skip. So a file without
 * results counts as a failed run if it is named as a log beside it is, but for the digits. */
int cp_cli_read_results(CpInputs *inputs, char *const *operands, CpResults *results);
