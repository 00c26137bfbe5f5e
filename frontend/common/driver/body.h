/* What branches and loops share. */
#pragma once

#include "frontend/common/driver/driver.h"

/* Starts a body of the node that @outer translates, and makes @inner stand inside it. */
void mop_body_init (MopBody *self, const MopCall *outer, MopCall *inner);
void mop_body_clear (MopBody *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (MopBody, mop_body_clear)

MopValue *mop_body_add_parameter (MopBody *self, MopDType dtype, MopShape shape);
MopValue *mop_body_import (MopBody *self, MopValue *value);
/* Adds the Results. Any error moves to the outer builder. */
gboolean mop_body_finish (MopBody *self, MopCall *call, const GPtrArray *results);

/* Every value of @items in order, imported into the body that @call stands in. */
GPtrArray *mop_items_flatten (MopCall *call, const MopItem *items, guint n_items);
/* The reverse: puts @values, from @next on, in their places. */
void mop_items_refill (MopCall *call, MopItem *items, guint n_items, const GPtrArray *values,
                       guint *next);
/* The first place where they differ in kind or in their number of values, or -1. */
gint mop_items_find_unlike (const MopItem *a, const MopItem *b, guint n_items);

GPtrArray *mop_list_outputs (MopBuilder *b, MopValue *first, guint n_outputs);
/* A tensor of one element as a boolean scalar. */
MopValue *mop_as_condition (MopBuilder *b, MopValue *x);
