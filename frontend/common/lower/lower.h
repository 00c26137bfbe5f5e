/* Layers that several formats have, each built from the IR's ops in one place.
 *
 * Every function takes a plain description in which a field left at zero has the usual default, and
 * checks it, so the numbers may come straight from a file. Failures go to the builder.
 */
#pragma once

#include "frontend/common/lower/arrays.h"
#include "frontend/common/lower/attention.h"
#include "frontend/common/lower/casting.h"
#include "frontend/common/lower/convolution.h"
#include "frontend/common/lower/images.h"
#include "frontend/common/lower/normalization.h"
#include "frontend/common/lower/pooling.h"
#include "frontend/common/lower/quantization.h"
#include "frontend/common/lower/ranking.h"
#include "frontend/common/lower/recurrence.h"
#include "frontend/common/lower/resize.h"
#include "frontend/common/lower/scan.h"
#include "frontend/common/lower/series.h"
#include "frontend/common/lower/suppression.h"
