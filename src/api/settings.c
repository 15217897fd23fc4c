#include "api/settings.h"

#include "api/sized.h"

static const setting_row *find(setting_table table, const char *name) {
    for (size_t i = 0; i < table.count; i++)
        if (strcmp(table.rows[i].name, name) == 0)
            return &table.rows[i];
    return NULL;
}

static void store(const setting_row *row, void *values, real value) {
    memcpy((char *)values + row->offset, &value, sizeof value);
}

void dinekf_settings_reset(setting_table table, void *values) {
    for (size_t i = 0; i < table.count; i++)
        store(&table.rows[i], values, table.rows[i].default_value);
}

dinekf_status dinekf_settings_set(setting_table table, void *values, bool running, const char *name,
                                  double value) {
    if (!name)
        return DINEKF_NULL_ARGUMENT;
    const setting_row *row = find(table, name);
    if (!row)
        return DINEKF_UNKNOWN_SETTING;
    if (!isfinite(value))
        return DINEKF_NOT_FINITE;
    if (fabs(value) > INT32_MAX || (real)value < row->minimum || (real)value > row->maximum ||
        ((row->flags & SETTING_WHOLE) && value != (int32_t)value))
        return DINEKF_OUT_OF_BOUNDS;
    if (running && (row->flags & SETTING_BEFORE_START))
        return DINEKF_ALREADY_RUNNING;
    store(row, values, (real)value);
    return DINEKF_OK;
}

dinekf_status dinekf_settings_get(setting_table table, const void *values, const char *name,
                                  double *value) {
    if (!name || !value)
        return DINEKF_NULL_ARGUMENT;
    const setting_row *row = find(table, name);
    if (!row)
        return DINEKF_UNKNOWN_SETTING;
    real stored;
    memcpy(&stored, (const char *)values + row->offset, sizeof stored);
    *value = (double)stored;
    return DINEKF_OK;
}

dinekf_status dinekf_settings_describe(setting_table table, size_t index, dinekf_setting *setting) {
    const dinekf_status status = sized_check(setting, SIZE_THROUGH(dinekf_setting, whole));
    if (status)
        return status;
    if (index >= table.count)
        return DINEKF_UNKNOWN_SETTING;
    const setting_row *row = &table.rows[index];
    const dinekf_setting full = {sizeof full,
                                 row->name,
                                 row->unit,
                                 row->help,
                                 (double)row->default_value,
                                 (double)row->minimum,
                                 (double)row->maximum,
                                 (row->flags & SETTING_WHOLE) != 0};
    sized_copy(setting, &full);
    return DINEKF_OK;
}
