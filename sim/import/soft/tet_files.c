/* TetGen's pair of files: NAME.node lists the points, and NAME.ele the tetrahedra. */
#include <string.h>
#include <strings.h>

#include "sim/import/soft/source.h"
#include "util/text/text.h"

enum {
    MOST_FILE_MIB = 64,
    MOST_NODES = 10 * SOFT_MOST_ELEMENTS,
};

typedef struct numbers_file {
    char *path, *text, *cursor;
    int line;
    error *err;
} numbers_file;

bool tet_files_are_named(const char *path)
{
    const char *dot = strrchr(path, '.');
    return dot && (strcasecmp(dot, ".node") == 0 || strcasecmp(dot, ".ele") == 0);
}

static bool open_twin(const char *path, bool nodes, numbers_file *f, error *err)
{
    const char *dot = strrchr(path, '.');
    const bool capitals = dot[1] == 'N' || dot[1] == 'E';
    const char *ending = nodes ? (capitals ? ".NODE" : ".node") : (capitals ? ".ELE" : ".ele");
    *f = (numbers_file){NEW(char, strlen(path) + 2), .err = err};
    memcpy(f->path, path, (size_t)(dot - path));
    memcpy(f->path + (dot - path), ending, strlen(ending) + 1);
    f->cursor = f->text = text_load(f->path, MOST_FILE_MIB, err);
    return f->text;
}

/* The first numbers of the next line that has anything but a comment. */
static bool read_row(numbers_file *f, double *numbers, int count, const char *layout)
{
    const char *at = "";
    for (char *line; !*at; f->line++) {
        if (!(line = text_next_line(&f->cursor)))
            return error_at(f->err, f->path, f->line,
                            "it ends where \"%s\" should come; copy the whole file, or correct the count in "
                            "its first line",
                            layout);
        line[strcspn(line, "#")] = '\0';
        at = text_trim(line);
    }
    for (int i = 0; i < count; i++) {
        const char *end = text_scan_number(at, &numbers[i]);
        const size_t gap = strspn(end, " \t,");
        if (end == at || !(fabs(numbers[i]) < 1e9) || (*end && !gap))
            return error_at(f->err, f->path, f->line,
                            "%s is where a number should be; write the line as \"%s\"",
                            *at ? text_quote(at).text : "the line's end", layout);
        at = end + gap;
    }
    return true;
}

static bool read_count(numbers_file *f, const char *things, size_t most, size_t *count)
{
    double number = 0;
    if (!read_row(f, &number, 1, "count ..."))
        return false;
    *count = (size_t)fmax(number, 0);
    return (*count >= 1 && *count <= most && (double)*count == number) ||
           error_at(f->err, f->path, f->line, "it has %g %s, outside 1 to %zu; mesh it %s", number, things,
                    most, number < 1 ? "again" : "more coarsely, or give its surface with \"soft: lattice\"");
}

static bool read_nodes(numbers_file *f, tet_mesh *out, double *first_number)
{
    size_t count;
    if (!read_count(f, "nodes", MOST_NODES, &count))
        return false;
    for (size_t i = 0; i < count; i++) {
        double row[4] = {0};
        if (!read_row(f, row, 4, "number x y z"))
            return false;
        *first_number = i ? *first_number : row[0];
        if (row[0] != *first_number + (double)i)
            return error_at(f->err, f->path, f->line, "node %g comes where %g should; number them in order",
                            row[0], *first_number + (double)i);
        LIST_PUSH(out->nodes_m, (vec3){(float)row[1], (float)row[2], (float)row[3]});
    }
    return true;
}

/* Of a tetrahedron with ten nodes, the first four are its corners. */
static bool read_tets(numbers_file *f, tet_mesh *out, double first_number)
{
    size_t count;
    if (!read_count(f, "tetrahedra", SOFT_MOST_ELEMENTS, &count))
        return false;
    for (size_t i = 0; i < count; i++) {
        double row[5] = {0};
        if (!read_row(f, row, 5, "number node node node node"))
            return false;
        for (int k = 1; k < 5; k++) {
            const double node = row[k] - first_number;
            if (node < 0 || node >= (double)out->nodes_m.count || node != floor(node))
                return error_at(
                    f->err, f->path, f->line,
                    "there is no node %g, only %g to %g; use the .node file that was written with this one",
                    row[k], first_number, first_number + (double)out->nodes_m.count - 1);
            LIST_PUSH(out->corners, (uint32_t)node);
        }
    }
    return true;
}

bool tet_files_load(const char *path, tet_mesh *out, error *err)
{
    numbers_file nodes = {0}, tets = {0};
    double first_number = 0;
    const bool ok = open_twin(path, true, &nodes, err) && open_twin(path, false, &tets, err) &&
                    read_nodes(&nodes, out, &first_number) && read_tets(&tets, out, first_number);
    FREE_ALL(nodes.path, nodes.text, tets.path, tets.text);
    return ok;
}

typedef struct tet_face {
    uint32_t sorted[3], facing_out[3];
} tet_face;

static int compare_faces(const void *left, const void *right)
{
    return memcmp(left, right, sizeof((tet_face *)left)->sorted);
}

static tet_face face_of(const tet_mesh *m, const uint32_t *tet, int without)
{
    const vec3 *at_m = m->nodes_m.items;
    const uint32_t a = tet[(without + 1) % 4], b = tet[(without + 2) % 4], c = tet[(without + 3) % 4];
    const bool inward = vec3_dot(vec3_cross(vec3_sub(at_m[b], at_m[a]), vec3_sub(at_m[c], at_m[a])),
                                 vec3_sub(at_m[tet[without]], at_m[a])) > 0;
    const uint32_t low = a < b ? (a < c ? a : c) : (b < c ? b : c),
                   high = a > b ? (a > c ? a : c) : (b > c ? b : c);
    return (tet_face){{low, a + b + c - low - high, high}, {a, inward ? c : b, inward ? b : c}};
}

asset tet_mesh_surface(const tet_mesh *m)
{
    const size_t count = m->corners.count;
    tet_face *faces = NEW(tet_face, count);
    for (size_t i = 0; i < count; i++)
        faces[i] = face_of(m, m->corners.items + i / 4 * 4, (int)(i % 4));
    qsort(faces, count, sizeof *faces, compare_faces);
    asset a = {0};
    uint32_t *vertex_of_node = NEW(uint32_t, m->nodes_m.count); /* from 1 */
    for (size_t i = 0; i < count; i++) {
        if ((i > 0 && !compare_faces(&faces[i], &faces[i - 1])) ||
            (i + 1 < count && !compare_faces(&faces[i], &faces[i + 1])))
            continue;
        for (const uint32_t *node = faces[i].facing_out; node < faces[i].facing_out + 3; node++) {
            if (!vertex_of_node[*node]) {
                LIST_PUSH(a.vertices, (asset_vertex){.position_m = m->nodes_m.items[*node]});
                vertex_of_node[*node] = (uint32_t)a.vertices.count;
            }
            LIST_PUSH(a.indices, vertex_of_node[*node] - 1);
        }
    }
    FREE_ALL(vertex_of_node, faces);
    asset_finish_as_one(&a, (vec3){0.13f, 0.26f, 0.1f}, false);
    return a;
}
