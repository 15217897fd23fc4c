/* Finding the heading from motion, with hypotheses spread round the circle. */
#ifndef DINEKF_FILTER_HEADING_SEARCH_H
#define DINEKF_FILTER_HEADING_SEARCH_H

#include "filter/estimator.h"

/* Turns each belief into several, the first of which keeps its heading. */
void dinekf_spread_headings(estimator *e);

/* Keeps an unsure heading honest, and searches again once it is lost. */
void dinekf_review_heading(estimator *e);

#endif
