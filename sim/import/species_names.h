/* The preset that is most like a species. */
#pragma once

/* For a common or Latin name, a forester's code, or a kind such as "conifer". NULL if it is not known. */
const char *preset_for_name(const char *name);
