/* Kalibr's IMU file, as settings of the filter. */
#ifndef DINEKF_TOOLS_KALIBR_H
#define DINEKF_TOOLS_KALIBR_H

#include "support/replay.h"

enum { KALIBR_SETTINGS = 4 };

/* Reads the two noise densities and the two random walks, whose names and units the filter shares.
 * They may be nested, as in Kalibr's output, and other keys are ignored. */
bool kalibr_read(const char *path, setting_choice choices[KALIBR_SETTINGS], failure *why);

#endif
