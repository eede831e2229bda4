#include "sim/import/species_names.h"

#include <ctype.h>
#include <string.h>

#include "proto/base/memory.h"
#include "util/text/text.h"

typedef struct likeness {
    const char *preset;
    const char *genera; /* whose first three letters also begin six-letter codes, as in PICABI */
    const char *words;  /* folded, in English, German, French, Spanish, Dutch, Swedish and Finnish */
    const char *codes;  /* of the USDA's list, and of British and German inventories */
    int first_number, last_number; /* of the United States' forest inventory */
} likeness;

static const likeness likenesses[] = {
    {"oak",
     "quercus fagus acer platanus tilia ulmus castanea aesculus juglans carya carpinus malus pyrus prunus "
     "magnolia morus ficus celtis "
     "catalpa cercis crataegus olea zelkova ostrya cornus",
     "oak beech maple plane planetree sycamore lime linden basswood elm chestnut horsechestnut walnut "
     "hickory hornbeam apple crabapple pear cherry plum mulberry "
     "hackberry redbud hawthorn olive dogwood eiche buche ahorn linde ulme kastanie platane kirsche chene "
     "hetre erable tilleul orme chataignier marronnier noyer murier charme "
     "cerisier roble encina haya arce eik beuk esdoorn ek bok lonn tammi vaahtera",
     "quru qual quve qupe quro qupa quma qumo qupr quco quga quke fagr fasy acru acsa acsa3 acpe acps acpl "
     "acma ulam tiam tico prse cagl cato caov ok be sy ei sei tei bu rbu bah hbu",
     800, 850},
    {"birch", "betula alnus fraxinus sorbus robinia gleditsia corylus eucalyptus acacia cecropia amelanchier",
     "birch alder ash rowan locust honeylocust hazel gum serviceberry broadleaf broadleaved hardwood "
     "deciduous birke erle esche robinie bouleau aulne frene abedul aliso fresno berk els bjork koivu leppa",
     "bepa beal beal2 bele bepe bepu bepo alru algl alin fram frex frpe rops bi ah es er", 350, 379},
    {"aspen", "populus liriodendron liquidambar ginkgo nyssa",
     "aspen poplar cottonwood tuliptree sweetgum espe pappel peuplier tremble alamo chopo populier asp haapa",
     "potr potr5 pogr pode poba poni litu list nysy po pa", 740, 753},
    {"spruce",
     "picea abies pseudotsuga tsuga larix thuja cupressus chamaecyparis juniperus taxus sequoia "
     "sequoiadendron metasequoia cryptomeria taxodium calocedrus",
     "spruce fir hemlock larch tamarack cypress baldcypress juniper yew redwood redcedar arborvitae douglas "
     "conifer coniferous needleleaved softwood fichte tanne larche douglasie "
     "epicea sapin meleze cypres abeto spar gran kuusi",
     "piab pigl pima piru pien pisi pipu abal abba abla abco abgr abam psme tsca tshe tsme lade lala laoc "
     "thpl thoc juvi ss ns df fi ta wta dgl la",
     10, 99},
    {"pine", "pinus cedrus araucaria", "pine cedar kiefer fohre zeder pin cedre pino den tall furu manty",
     "pisy pist pipo pico pita pire piba piel pipa pini pied pije pila piec pira sp lp cp ki", 100, 140},
    {"willow", "salix", "willow sallow osier weide saule sauce wilg pil paju", "saal sani saba saca safr wei",
     920, 929},
};

static bool begins_a_genus(const char *code, const char *genera)
{
    for (; genera; genera = strchr(genera, ' ')) {
        genera += *genera == ' ';
        if (strncmp(genera, code, 3) == 0)
            return true;
    }
    return false;
}

/* German and Swedish join their words, as in "Stieleiche". */
static bool ends_with_a_word(const char *key, const char *words)
{
    const size_t length = strlen(key);
    for (size_t at = 3; at + 5 <= length; at++)
        if (text_rank(key + at, words) >= 0)
            return true;
    return false;
}

static const char *preset_for_word(const char *word, size_t length)
{
    const text_key key = text_fold_part(word, length);
    const size_t size = strlen(key.text);
    text_key singular = key;
    if (size > 3 && key.text[size - 1] == 's')
        singular.text[size - 1] = '\0';
    for (const likeness *l = likenesses; size && l < likenesses + COUNT_OF(likenesses); l++)
        if (text_rank(key.text, l->genera) >= 0 || text_rank(key.text, l->words) >= 0 ||
            text_rank(singular.text, l->words) >= 0 || ends_with_a_word(key.text, l->words))
            return l->preset;
    return NULL;
}

/* The last word that is known decides: a willow oak is an oak. A Latin name's second word is never one. */
static const char *preset_for_words(const char *name)
{
    const char *found = NULL;
    for (const char *word = name; *word;) {
        size_t length = 0;
        while (isalpha((unsigned char)word[length]) || (unsigned char)word[length] >= 0x80)
            length++;
        const char *preset = preset_for_word(word, length);
        const text_key key = text_fold_part(word, length);
        for (size_t i = 0; preset && word == name && i < COUNT_OF(likenesses); i++)
            if (text_rank(key.text, likenesses[i].genera) >= 0)
                return preset;
        /* French and Spanish put the noun first. */
        if (preset &&
            (!found ||
             text_rank(key.text, "oak pine fir spruce birch maple ash willow poplar aspen elm") >= 0))
            found = preset;
        word += length ? length : 1;
    }
    return found;
}

const char *preset_for_name(const char *name)
{
    const char *found = preset_for_words(name);
    const text_key key = text_fold(name);
    const size_t size = strlen(key.text);
    double number = 0;
    const bool is_number = text_to_number(name, &number);
    for (const likeness *l = likenesses; !found && size && l < likenesses + COUNT_OF(likenesses); l++)
        if (text_rank(key.text, l->codes) >= 0 ||
            (size == 6 && strlen(name) <= 7 &&
             !isupper((unsigned char)name[0]) == !isupper((unsigned char)name[1]) &&
             begins_a_genus(key.text, l->genera)) ||
            (is_number && number >= l->first_number && number <= l->last_number))
            found = l->preset;
    return found;
}
