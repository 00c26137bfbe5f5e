/* Layers that several formats have, each built from the IR's ops in one place.
 *
 * Every function takes a plain description in which a field left at zero has the usual default, and
 * checks it, so the numbers may come straight from a file. Failures go to the builder.
 */
#pragma once

#include "activation.h"
#include "algebra.h"
#include "angles.h"
#include "arrays.h"
#include "attention.h"
#include "casting.h"
#include "complex.h"
#include "convolution.h"
#include "flatten.h"
#include "images.h"
#include "layout.h"
#include "movement.h"
#include "normalization.h"
#include "padding.h"
#include "pooling.h"
#include "quantization.h"
#include "random.h"
#include "ranking.h"
#include "recurrence.h"
#include "resize.h"
#include "running.h"
#include "sampling.h"
#include "scan.h"
#include "scatter.h"
#include "series.h"
#include "suppression.h"
