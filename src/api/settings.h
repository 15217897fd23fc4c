/* Keyed settings: a table of rows that describes a struct whose fields are all `real`. */
#ifndef DINEKF_API_SETTINGS_H
#define DINEKF_API_SETTINGS_H

#include "dinekf/dinekf.h"
#include "linalg/scalar.h"

enum { SETTING_WHOLE = 1, SETTING_BEFORE_START = 2 };

typedef struct {
    const char *name, *unit, *help;
    real default_value, minimum, maximum;
    uint16_t offset, flags;
} setting_row;

typedef struct {
    const setting_row *rows;
    size_t count;
} setting_table;

#ifdef DINEKF_COMPACT
#define HELP(sentence) ""
#else
#define HELP(sentence) sentence
#endif

/* The key is the field's name. */
#define SETTING_ROW(type, field, unit, usual, least, most, flags, help)                            \
    { #field, unit, HELP(help), REAL(usual), REAL(least), REAL(most), offsetof(type, field), flags }

/* Describes filter_settings. */
extern const setting_table dinekf_filter_settings;

void dinekf_settings_reset(setting_table table, void *values);
dinekf_status dinekf_settings_set(setting_table table, void *values, bool running, const char *name,
                                  double value);
dinekf_status dinekf_settings_get(setting_table table, const void *values, const char *name,
                                  double *value);
dinekf_status dinekf_settings_describe(setting_table table, size_t index, dinekf_setting *setting);

#endif
