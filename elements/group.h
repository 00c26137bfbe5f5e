/* What other elements may ask of `middle` and `back`. */
#pragma once

#include "core/pipeline/element.h"
#include "core/rewrite/run.h"

/* The MopPassInfo that a started `middle` or `back` runs, in order; NULL for any other element. */
const GPtrArray *mop_group_get_passes (MopElement *element);
