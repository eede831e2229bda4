#include "sim/import/land/wind_file.h"

#include <string.h>

#include "sim/import/table/time_stamp.h"
#include "sim/wind/settings.h"

/* A gap longer than both of these is cut short, as a straight line across it would be a long false calm. */
#define LONGEST_GAP_S 10.0
#define LONGEST_GAP_SAMPLES 6.0

#define DAY_S 86400.0

enum {
    U,
    V,
    W,
    SPEED,
    DIRECTION,
    TIME,
    DATE,
    YEAR,
    MONTH,
    DAY,
    DAY_OF_YEAR,
    HOUR,
    MINUTE,
    SECOND,
    ROLES
};

const table_role wind_roles[ROLES] = {
    {"u", "u ux u# uxavg windu uwind ucomp ucomponent usonic sonicu velx vx windx", QUANTITY_SPEED},
    {"v", "v uy v# uyavg windv vwind vcomp vcomponent vsonic sonicv vely vy windy", QUANTITY_SPEED},
    {"w", "w uz w# uzavg windw wwind wcomp wcomponent wsonic sonicw velz vz windz", QUANTITY_SPEED},
    {"speed",
     "windspeed# speed# ws# wspd wsavg wsmsavg wsmsswvt windspeedavg avgwindspeed meanwindspeed windspd "
     "wndspd spd wind ff f sknt windgeschwindigkeit vitesse velocity",
     QUANTITY_SPEED},
    {"direction",
     "winddirection# direction# wd# wdir winddir winddird1wvt winddiravg wdavg wnddir dir dd d drct "
     "windrichtung",
     QUANTITY_ANGLE},
    {"time",
     "timestamp datetime timestampstart time timeutc utc t elapsed elapsedtime unixtime epoch valid "
     "messdatum zeit uhrzeit heure",
     QUANTITY_TIME},
    {"date", "date datum", QUANTITY_NONE},
    {"year", "year yyyy yy yr", QUANTITY_NONE},
    {"month", "month mo", QUANTITY_NONE},
    {"day", "day dy", QUANTITY_NONE},
    {"day_of_year", "doy dayofyear", QUANTITY_NONE},
    {"hour", "hour hh hr", QUANTITY_NONE},
    {"minute", "minute min mn", QUANTITY_NONE},
    {"second", "second seconds sec secs ss", QUANTITY_NONE},
};
const size_t wind_role_count = ROLES;

typedef struct reading {
    double times_s[2]; /* with the day first, and with the month */
    vec3 wind_m_s;     /* NaN in a gap */
    int line;
} reading;

typedef struct log_reader {
    table table;
    LIST(reading) readings;
    bool plain_times; /* bare numbers, in no unit that the file names */
    double days_s;    /* that a clock with no date has gone round */
    tally gaps;
    notes *said;
} log_reader;

static bool has_parts(const table *t)
{
    return table_has(t, U) && table_has(t, V);
}

bool wind_file_recognises(const char *head)
{
    table t;
    table_open_text(&t, &(table_def){.path = "", .roles = wind_roles, .role_count = ROLES}, text_copy(head),
                    &(error){0});
    const bool found = has_parts(&t) ||
                       (table_has(&t, SPEED) &&
                        (table_has(&t, DIRECTION) || table_has(&t, TIME) || !table_is_named(&t, SPEED, "f")));
    table_close(&t);
    return found;
}

/* NDBC calls both the month and the minute MM, and the day DD, which elsewhere is the direction. */
static void find_terse_dates(table *t)
{
    const int year = t->sources[YEAR].column;
    if (year < 0 || table_has(t, MONTH) || t->sources[HOUR].column != year + 3)
        return;
    t->sources[MONTH].column = year + 1;
    t->sources[DAY].column = year + 2;
    if ((size_t)year + 4 < t->columns.count &&
        strcmp(t->columns.items[year + 4].heading.whole.text, "mm") == 0)
        t->sources[MINUTE].column = year + 4;
}

static double read_direction_deg(table *t)
{
    const int point = text_rank(text_fold_part(table_text(t, DIRECTION), 8).text,
                                "n nne ne ene e ese se sse s ssw sw wsw w wnw nw nnw");
    return !table_has(t, DIRECTION) ? wind_default_settings().direction_deg
           : point >= 0             ? 22.5 * point
                                    : table_number(t, DIRECTION, 1);
}

/* Loggers mark a gap with a number that no wind has, such as -9999, 99 or 999. */
static vec3 read_wind(table *t)
{
    double up = table_number(t, W, 1);
    up = fabs(up) < 99 ? up : 0;
    if (has_parts(t)) {
        const double east = table_number(t, U, 1), north = table_number(t, V, 1);
        return hypot(east, north) < 99 ? (vec3){(float)east, (float)up, (float)-north}
                                       : (vec3){NAN, NAN, NAN};
    }
    const double speed = table_number(t, SPEED, 1), from_deg = speed == 0 ? 0 : read_direction_deg(t);
    if (!(speed >= 0 && speed < 99 && fabs(from_deg) <= 540))
        return (vec3){NAN, NAN, NAN};
    return (vec3){(float)(-speed * sin(from_deg * RAD_PER_DEG)), (float)up,
                  (float)(speed * cos(from_deg * RAD_PER_DEG))};
}

static double part_of_time(table *t, int role, double otherwise)
{
    return table_has(t, role) ? table_number(t, role, 1) : otherwise;
}

static void add_stamp(log_reader *l, int role, reading *r, bool *has_date)
{
    table *t = &l->table;
    time_stamp stamp;
    if (!table_has(t, role))
        return;
    if (!time_stamp_read(table_text(t, role), &stamp)) {
        l->plain_times = !t->sources[role].unit && !table_has(t, role == TIME ? DATE : TIME);
        stamp =
            (time_stamp){.day_first_s = table_number(t, role, role == DATE && table_has(t, TIME) ? DAY_S : 1),
                         .has_date = true};
        stamp.month_first_s = stamp.day_first_s;
    }
    r->times_s[0] += stamp.day_first_s;
    r->times_s[1] += stamp.month_first_s;
    *has_date |= stamp.has_date;
}

static void read_time(log_reader *l, reading *r)
{
    table *t = &l->table;
    bool has_date = false;
    add_stamp(l, TIME, r, &has_date);
    if (!has_date || (table_has(t, DATE) && !strchr(table_text(t, TIME), ':')))
        add_stamp(l, DATE, r, &has_date);
    double more_s = 0;
    if (!has_date && (table_has(t, DAY) || table_has(t, DAY_OF_YEAR))) {
        const double year = part_of_time(t, YEAR, 2000);
        has_date = true;
        more_s = table_has(t, DAY)
                     ? time_stamp_day_s(year, part_of_time(t, MONTH, 1), part_of_time(t, DAY, 1))
                     : time_stamp_day_s(year, 1, 1) + DAY_S * floor(part_of_time(t, DAY_OF_YEAR, 1));
    }
    if (!table_has(t, TIME))
        more_s +=
            3600 * part_of_time(t, HOUR, 0) + 60 * part_of_time(t, MINUTE, 0) + part_of_time(t, SECOND, 0);
    if (!has_date && l->readings.count &&
        r->times_s[0] + more_s + l->days_s < l->readings.items[l->readings.count - 1].times_s[0] - DAY_S / 2)
        l->days_s += DAY_S;
    r->times_s[0] += more_s + l->days_s;
    r->times_s[1] += more_s + l->days_s;
}

static bool read_rows(log_reader *l, const wind_choices *choices)
{
    table *t = &l->table;
    if (!has_parts(t) && !table_has(t, SPEED))
        return table_fail(t,
                          "no columns are u and v, or a speed; name them, as in \"columns: {speed: NAME, "
                          "direction: NAME}\", from among %s",
                          table_list_columns(t, false).text);
    for (int role = has_parts(t) ? SPEED : U; role <= (has_parts(t) ? DIRECTION : V); role++)
        t->sources[role].column = -1;
    find_terse_dates(t);
    bool timed = false;
    for (int role = TIME; role < ROLES; role++)
        timed |= table_has(t, role);
    if (!timed && choices->rate_hz == 0)
        return table_fail(t, "no column is the time; name it with \"columns: {time: NAME}\", or give the "
                             "rows a second, as in \"rate: 20\"");
    for (size_t count = 0; table_next(t); count++) {
        reading r = {.wind_m_s = read_wind(t), .line = t->line};
        if (choices->rate_hz > 0)
            r.times_s[0] = r.times_s[1] = (double)count / choices->rate_hz;
        else
            read_time(l, &r);
        if (isfinite(r.times_s[0]) || isfinite(r.times_s[1]))
            LIST_PUSH(l->readings, r);
        if (isnan(r.wind_m_s.x) || !(isfinite(r.times_s[0]) || isfinite(r.times_s[1])))
            tally_add(&l->gaps, t->line);
    }
    return !t->failed && (l->readings.count ||
                          table_fail(t, "no row has a time that can be read; write times as 2024-06-07 "
                                        "12:45:00, or give the rows a second, as in \"rate: 20\""));
}

/* From the earliest time to the latest, or infinite if some date is impossible in this order. */
static double span_s(const log_reader *l, int order)
{
    double low_s = INFINITY, high_s = -INFINITY;
    LIST_EACH(const reading, r, l->readings) {
        if (isnan(r->times_s[order]))
            return INFINITY;
        low_s = fmin(low_s, r->times_s[order]);
        high_s = fmax(high_s, r->times_s[order]);
    }
    return high_s - low_s;
}

/* Read the wrong way round, a record leaps a month at each midnight. Bare numbers show their unit by their
 * size. */
static bool resolve_times(log_reader *l, date_order dates)
{
    const double spans_s[] = {span_s(l, 0), span_s(l, 1)}, first = l->readings.items[0].times_s[0];
    const int order = dates ? dates == DATES_MONTH_FIRST : spans_s[1] < spans_s[0];
    const char *path = l->table.def.path;
    if (isinf(spans_s[order]))
        return table_fail(&l->table, "its dates are not all day first or all month first, as \"dates: dmy\" "
                                     "or \"dates: mdy\" would say; write them as 2024-06-07");
    if (spans_s[0] != spans_s[1])
        notes_assume(l->said, path, "dates have the %s first (dates)", order ? "month" : "day");
    /* A spreadsheet counts days from 1900, and in those its rows are closer together than any logger's in
     * seconds. */
    const bool in_days = first > 25000 && first < 80000 &&
                         (table_has(&l->table, DATE) || spans_s[0] < (double)l->readings.count / 120);
    const unit *u = unit_named(!l->plain_times ? "s"
                               : first > 1e11  ? "ms"
                               : in_days       ? "days"
                                               : "s",
                               QUANTITY_TIME);
    if (l->plain_times)
        notes_assume(l->said, path, "times are in %s (units.time)", u->name);
    LIST_EACH(reading, r, l->readings)
        r->times_s[0] = r->times_s[order] * u->factor;
    return true;
}

static int by_time(const void *left, const void *right)
{
    const reading *a = left, *b = right;
    return a->times_s[0] != b->times_s[0] ? (a->times_s[0] > b->times_s[0] ? 1 : -1) : a->line - b->line;
}

/* The median step between different times, or 0 if there is none. */
static double usual_step_s(const reading *readings, size_t count)
{
    double *steps_s = NEW(double, count);
    size_t found = 0;
    for (size_t i = 1; i < count; i++)
        if (readings[i].times_s[0] > readings[i - 1].times_s[0])
            steps_s[found++] = readings[i].times_s[0] - readings[i - 1].times_s[0];
    numbers_sort(steps_s, found);
    const double step_s = steps_s[found ? (found - 1) / 2 : 0];
    free(steps_s);
    return step_s;
}

/* Rows that share a time, as when a spreadsheet has dropped its fractions, are spread over the step. */
static double put_in_order(reading *readings, size_t count)
{
    qsort(readings, count, sizeof *readings, by_time);
    const double start_s = readings[0].times_s[0];
    for (size_t i = 0; i < count; i++)
        readings[i].times_s[0] -= start_s;
    const double step_s = usual_step_s(readings, count);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && readings[end].times_s[0] == readings[first].times_s[0])
            end++;
        for (size_t i = end; --i > first;)
            readings[i].times_s[0] += step_s * (double)(i - first) / (double)(end - first);
    }
    /* Rounded, as a double holds a date only to about a microsecond. */
    return round(1e5 * usual_step_s(readings, count)) / 1e5;
}

static bool resample(log_reader *l, wind_series *out)
{
    const double step_s = out->interval_s, longest_s = fmax(LONGEST_GAP_S, LONGEST_GAP_SAMPLES * step_s);
    const reading *last = NULL;
    double last_place = 0;
    tally cut = {0};
    LIST_EACH(const reading, r, l->readings) {
        if (isnan(r->wind_m_s.x))
            continue;
        const double gap_s = last ? r->times_s[0] - last->times_s[0] : 0;
        double place = last_place + fmin(gap_s, longest_s) / step_s;
        place = fabs(place - round(place)) < 0.01 ? round(place) : place;
        if (gap_s > longest_s)
            tally_add(&cut, r->line);
        if (place > TABLE_MAX_ROWS)
            return table_fail(&l->table,
                              "with its gaps it has over the limit of %d samples; cut out one part of it",
                              TABLE_MAX_ROWS);
        while ((double)out->winds_m_s.count <= place)
            LIST_PUSH(out->winds_m_s, last ? vec3_mix(last->wind_m_s, r->wind_m_s,
                                                      (float)(((double)out->winds_m_s.count - last_place) /
                                                              (place - last_place)))
                                           : r->wind_m_s);
        last = r;
        last_place = place;
    }
    notes_warn_of(l->said, l->table.def.path, l->gaps, "no usable wind or time, so the gap is bridged");
    notes_warn_of(l->said, l->table.def.path, cut, "a long gap comes before, and is cut short");
    return last ||
           table_fail(&l->table, "no row has a wind that can be used; check its \"columns\" and \"units\"");
}

static bool read_log(log_reader *l, const wind_choices *choices, wind_series *out)
{
    table *t = &l->table;
    if (!read_rows(l, choices))
        return false;
    table_report(t, l->said);
    if (!t->sources[has_parts(t) ? U : SPEED].unit)
        notes_assume(l->said, t->def.path, "speeds are in m/s unless a value says otherwise (units.%s)",
                     has_parts(t) ? "u, units.v, units.w" : "speed");
    notes_assume(l->said, t->def.path, "%s (direction)",
                 has_parts(t)              ? "u is east and v is north"
                 : table_has(t, DIRECTION) ? "directions are where the wind comes from"
                                           : "the wind comes from the west");
    if (!resolve_times(l, choices->dates))
        return false;
    out->interval_s = l->readings.count == 1 ? 1 : put_in_order(l->readings.items, l->readings.count);
    if (!(out->interval_s >= 1e-4 && out->interval_s < 1e8))
        return table_fail(t,
                          "its rows are %g s apart; give the rows a second, as in \"rate: 20\", or the unit, "
                          "as in \"units: {time: days}\"",
                          out->interval_s);
    return resample(l, out);
}

bool wind_file_load(const char *path, const wind_choices *choices, wind_series *out, notes *said, error *err)
{
    *out = (wind_series){0};
    log_reader l = {.said = said};
    const bool ok = table_open(&l.table, &(table_def){path, wind_roles, ROLES, choices->table}, err) &&
                    read_log(&l, choices, out);
    table_close(&l.table);
    free(l.readings.items);
    return ok;
}
