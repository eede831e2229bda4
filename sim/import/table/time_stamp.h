/* Dates and times, as loggers and spreadsheets write them. */
#pragma once

#include <stdbool.h>

/* Seconds from 1970, or from midnight if there is no date. A date such as 01/02/2024 has two readings; any
 * other has the same in both. One that is impossible is NaN. */
typedef struct time_stamp {
    double day_first_s, month_first_s;
    bool has_date;
} time_stamp;

/* A date, a time of day, or both. Returns false for anything else, and for a plain number other than
 * YYYYMMDD, with or without hours, minutes and seconds after it. */
bool time_stamp_read(const char *text, time_stamp *out);

/* From 1970 to the start of a day, or NaN if there is no such day. */
double time_stamp_day_s(double year, double month, double day);
