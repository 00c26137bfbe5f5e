/* Lists of words. */
#pragma once

#include "frontend/common/raw.h"

/* Whether @word is in @list, whose words are separated by spaces. */
gboolean mop_is_among (const char *word, const char *list);

/* An attribute of a format that spells every value as text and declares no types: integers if each
 * word is one, or true or false; else floats if each is a number; else strings. */
MopRawAttr *mop_raw_add_words (MopRawModel *self, MopRawAttr **list, const char *name,
                               MopStrings words);
