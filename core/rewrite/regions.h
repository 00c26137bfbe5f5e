/* Choosing a layout for each connected region of ops. */
#pragma once

#include "core/rewrite/relayout.h"

/* Moves each region of the ops that work in any layout into the one with the fewest Transposes.
 * @with_layers, regions take in the ops of mop_works_on_pixels(), and only those with one move. */
void mop_settle_layouts (MopBuilder *b, MopPassRun *run, gboolean with_layers);
