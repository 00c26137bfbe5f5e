/* What the guards use to keep OpenVINO from fusing two steps. */
#pragma once

#include "core/rewrite/pass.h"

/* How far a guard looks along the steps that the runtime may fuse. */
#define MOP_MAX_FUSED_STEPS 16

/* @x again, through a step that the runtime neither drops nor sees through. */
static inline MopValue *
mop_barrier (MopBuilder *b, MopValue *x)
{
  return (x->dtype == MOP_BOOLEAN ? mop_logical_or : mop_maximum) (b, x, x);
}
