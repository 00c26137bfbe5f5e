/* Attributes of formats that spell every value as text and declare no types. */
#pragma once

#include "frontend/common/raw.h"

/* Integers if each word is one, or true or false; else floats if each is a number; else strings. */
MopRawAttr *mop_raw_add_words (MopRawModel *self, MopRawAttr **list, const char *name,
                               MopStrings words);
