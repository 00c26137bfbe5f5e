#pragma once

#include "frontend/common/lower/recurrence.h"

/* One direction of a complete spec, whose gates are in the IR's order, as a Loop. */
MopRecurrence mop_recurrence_loop (MopBuilder *b, MopValue *x, const MopRecurrenceSpec *spec,
                                   guint direction);
