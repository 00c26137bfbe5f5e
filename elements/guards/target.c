#include "elements/guards/target.h"

#define RELEASE_FORMAT "%u.%u"
#define RELEASE_PARTS(release) (release) / 100, (release) % 100

static guint
fetch_number (const GMatchInfo *match, gint group)
{
  g_autofree char *digits = g_match_info_fetch (match, group);

  return (guint)g_ascii_strtoull (digits, NULL, 10);
}

static gboolean
narrow_to_release (MopTarget *self, const char *word, GError **error)
{
  g_autoptr (GRegex) form = g_regex_new ("^([0-9]{4})\\.([0-9]{1,2})(\\.[0-9]+)?\\+?$", 0, 0, NULL);
  g_autoptr (GMatchInfo) match = NULL;

  if (!g_regex_match (form, word, 0, &match))
    return mop_misuse (error,
                       "a target is 'default', 'none', or a list of 'vnni', 'f32' and a release "
                       "such as 2026.5 or 2026.5+; '%s' is none of these",
                       word);
  if (self->oldest != 0)
    return mop_misuse (error, "a target has one release; for later ones too, put a '+' after it");
  self->oldest = MOP_RELEASE (fetch_number (match, 1), fetch_number (match, 2));
  if (self->oldest < MOP_OLDEST_RELEASE)
    return mop_misuse (error, "the oldest supported OpenVINO is " RELEASE_FORMAT ", not %s",
                       RELEASE_PARTS (MOP_OLDEST_RELEASE), word);
  if (!g_str_has_suffix (word, "+"))
    self->newest = self->oldest;
  return TRUE;
}

gboolean
mop_target_parse (MopTarget *self, const char *text, GError **error)
{
  *self = (MopTarget){ 0, G_MAXUINT,
                       MOP_WITHOUT_VNNI | MOP_F16_DEVICE | MOP_WITHOUT_AVX512 | MOP_WITH_AVX512 };
  if (g_strcmp0 (text, "none") == 0)
    *self = (MopTarget){ .oldest = G_MAXUINT };
  if (!text || g_str_equal (text, "none") || g_str_equal (text, "default"))
    return TRUE;

  g_auto (GStrv) words = g_strsplit (text, ",", -1);

  for (char **word = words; *word; word++)
    if (g_ascii_strcasecmp (g_strstrip (*word), "vnni") == 0)
      self->hardware &= ~MOP_WITHOUT_VNNI;
    else if (g_ascii_strcasecmp (*word, "f32") == 0)
      self->hardware &= ~MOP_F16_DEVICE;
    else if (!narrow_to_release (self, *word, error))
      return FALSE;
  return TRUE;
}

gboolean
mop_target_has_fault (const MopTarget *self, const MopFault *fault)
{
  guint first = MAX (self->oldest, fault->since);

  return first <= self->newest && (fault->fixed_in == 0 || first < fault->fixed_in)
         && (fault->only_on == 0 || (fault->only_on & self->hardware) != 0);
}

char *
mop_fault_describe_releases (const MopFault *self)
{
  GString *text = g_string_new (self->since == 0 && self->fixed_in == 0 ? "all" : "");

  if (self->since != 0)
    g_string_append_printf (text, "from " RELEASE_FORMAT "%s", RELEASE_PARTS (self->since),
                            self->fixed_in != 0 ? ", " : "");
  if (self->fixed_in != 0)
    g_string_append_printf (text, "before " RELEASE_FORMAT, RELEASE_PARTS (self->fixed_in));
  return g_string_free (text, FALSE);
}

const char *
mop_fault_describe_hardware (const MopFault *self)
{
  static const char *const names[] = {
    [0] = "all",
    [MOP_WITHOUT_VNNI] = "without VNNI",
    [MOP_F16_DEVICE] = "f16 devices",
    [MOP_WITHOUT_VNNI | MOP_F16_DEVICE] = "without VNNI, f16 devices",
    [MOP_WITHOUT_AVX512] = "without AVX-512",
    [MOP_WITH_AVX512] = "with AVX-512",
  };

  return names[self->only_on];
}
