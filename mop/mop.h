/* Mop, the Model Optimizer Pipeline: the one header that programs and plug-ins include. */
#pragma once

#include "core/graph/idioms.h"
#include "core/rewrite/pass.h"
