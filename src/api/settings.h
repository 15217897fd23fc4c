/* Keyed settings: a table of rows that describes a struct whose fields are all `real`. */
#ifndef DINEKF_API_SETTINGS_H
#define DINEKF_API_SETTINGS_H

#include "dinekf/dinekf.h"
#include "linalg/scalar.h"

enum { SETTING_WHOLE = 1, SETTING_BEFORE_START = 2 };

typedef struct {
    const char *name;
    size_t offset;
    const char *unit;
    double default_value, minimum, maximum;
    unsigned flags;
    const char *help;
} setting_row;

typedef struct {
    const setting_row *rows;
    size_t count;
} setting_table;

/* The first two fields of a row: the key is the field's name. */
#define SETTING_FIELD(type, field) #field, offsetof(type, field)

/* Describes filter_settings. */
extern const setting_table dinekf_filter_settings;

void dinekf_settings_reset(setting_table table, void *values);
dinekf_status dinekf_settings_set(setting_table table, void *values, bool running, const char *name,
                                  double value);
dinekf_status dinekf_settings_get(setting_table table, const void *values, const char *name,
                                  double *value);
dinekf_status dinekf_settings_describe(setting_table table, size_t index, dinekf_setting *setting);

#endif
