/* Mop, the Model Optimizer Pipeline: the one header that programs and plug-ins include. */
#pragma once

#include "core/graph/idioms.h"
#include "core/pipeline/define.h"
#include "core/pipeline/launch.h"
#include "core/pipeline/plugin.h"
#include "core/pipeline/registry.h"
#include "core/printable.h"
#include "core/rewrite/pass.h"
#include "core/suggest.h"
#include "elements/app.h"
#include "elements/pass-object.h"
#include "elements/passes.h"
#include "serializer/ir.h"
#include "frontend/text/from-text.h"
#include "serializer/text/to-text.h"
