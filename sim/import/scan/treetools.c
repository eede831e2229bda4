/* raycloudtools' trees: a line that names the fields, then a line for each tree, of its nodes in turn. */
#include <string.h>

#include "sim/import/scan/cylinders.h"

#define NODE_FIELDS "x,y,z,radius,parent_id"

static size_t count_values(const char *text, const char *end)
{
    size_t count = 0;
    for (; text < end; text += strcspn(text, ", \n"), count++)
        if ((text += strspn(text, ", ")) >= end)
            break;
    return count;
}

bool treetools_recognises(const char *head)
{
    const char *names = strcasestr(head, NODE_FIELDS);
    if (!names)
        return false;
    /* A table with these columns has one node on each line. */
    const char *start = names, *end = names + strcspn(names, "\n");
    while (start > head && start[-1] != '\n')
        start--;
    for (const char *line = end; *line; line += strcspn(line, "\n")) {
        line++;
        if (*start == '#' ||
            (*line != '#' && count_values(line, line + strcspn(line, "\n")) >= count_values(start, end) + 5))
            return strncasecmp(head + strspn(head, "# \n"), "tree", 4) == 0 || *start != '#';
    }
    return false;
}

typedef struct fields {
    size_t of_tree, of_node;
} fields;

static bool read_tree(const char *text, int line, fields f, double unit_m, cylinder_list *out)
{
    const size_t count = count_values(text, text + strlen(text));
    if (count < f.of_tree + f.of_node || (count - f.of_tree) % f.of_node)
        return error_at(
            out->err, out->path, line,
            "this tree has %zu values, which is not %zu and then %zu for each node; export the file again",
            count, f.of_tree, f.of_node);
    double v[5] = {0};
    for (size_t i = 0; i < count; i++, text += strcspn(text, ", ")) {
        text += strspn(text, ", ");
        if (i < f.of_tree)
            continue;
        const size_t field = (i - f.of_tree) % f.of_node, node = (i - f.of_tree) / f.of_node;
        if (field < 5 &&
            (text_scan_number(text, &v[field]) != text + strcspn(text, ", ") || !(fabs(v[field]) < 1e12)))
            return error_at(out->err, out->path, line,
                            "node %zu has %s where a number should be; export the file again", node,
                            text_quote(text).text);
        if (field == 4 &&
            !cylinders_add(out,
                           (cylinder){(int64_t)node, v[4] < 0 ? NO_CYLINDER : (int64_t)v[4], NO_CYLINDER,
                                      (uint64_t)line, .tip_m = {v[0] * unit_m, v[1] * unit_m, v[2] * unit_m},
                                      (float)(v[3] * unit_m), NAN, NAN, NAN, line, true}))
            return false;
    }
    return true;
}

bool treetools_read(char *text, double unit_m, cylinder_list *out)
{
    out->noun = "node";
    out->parents_complete = true;
    fields f = {0};
    int number = 0;
    for (char *line; (line = text_next_line(&text));) {
        number++;
        line = text_trim(line);
        /* An early version names the fields only in its comment, in quotes. */
        const char *names = strcasestr(line, NODE_FIELDS);
        if (names)
            f = (fields){*line == '#' ? 0 : count_values(line, names),
                         count_values(names, names + strcspn(names, "'"))};
        else if (*line && *line != '#' && f.of_node && !read_tree(line, number, f, unit_m, out))
            return false;
    }
    return true;
}
