/* What the readers of the two kinds of trace share. Each is handed the file's whole text. */
#pragma once

#include "client/cli/trace/trace.h"

#define fail_trace(err, ...) fail_with(err, ERROR_MALFORMED, "invalid_trace", __VA_ARGS__)

/* Appends a job. A time limit of NONE becomes twice the run time. */
int trace_add(struct trace *trace, const char *tenant, struct trace_job job, struct error *err);

bool trace_csv_has_header(const char *text);
int trace_read_csv(const char *path, const char *text, struct trace *trace, struct error *err);
int trace_read_sacct(const char *path, const char *text, struct trace *trace, struct error *err);
