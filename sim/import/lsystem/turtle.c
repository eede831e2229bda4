#include "sim/import/lsystem/turtle.h"

#include <string.h>

#define SKY ((vec3){0, 0, 1})
#define CLASSIC_STEP 100.0f
#define STEP_FACTOR 0.9f
#define ANGLE_FACTOR 0.9f
#define TROPISM_RAD 0.2f
#define RANDOM_TURN_RAD 6.0f
#define FARTHEST 1e15f /* its square still fits a float */

enum {
    DEEPEST_NESTING = 100000,
    MOST_CORNERS = 1000000,
};

turtle turtle_start(const turtle_settings *settings, uint64_t seed)
{
    /* Lparser's first frame is left-handed. */
    const float up_x = settings->dialect == LSYSTEM_PARAMETRIC ? -1 : 1;
    return (turtle){.settings = *settings,
                    .pose = {.heading = SKY,
                             .left = {0, 1, 0},
                             .up = {up_x, 0, 0},
                             .step = settings->dialect == LSYSTEM_CLASSIC ? CLASSIC_STEP : 1,
                             .angle_deg = settings->angle_deg,
                             .cylinder = -1},
                    .random = random_seeded(seed, 0)};
}

static vec3 y_up(vec3 v)
{
    return (vec3){v.x, v.z, -v.y};
}

static bool is_vertical(const turtle *t)
{
    return t->pose.heading.x == 0 && t->pose.heading.y == 0;
}

/* `axis` is used at whatever length it has: Lparser's trees owe their shapes to the short ones of "$". */
static inline __attribute__((always_inline)) vec3 turned(vec3 v, vec3 axis, float cosine, float sine)
{
    const vec3 kept = vec3_add_scaled(vec3_scale(v, cosine), axis, vec3_dot(axis, v) * (1 - cosine));
    return vec3_unit(vec3_add_scaled(kept, vec3_cross(axis, v), sine), v);
}

static void turn(vec3 axis, float angle_rad, vec3 *first, vec3 *second)
{
    const float cosine = cosf(angle_rad), sine = sinf(angle_rad);
    *first = turned(*first, axis, cosine, sine);
    *second = turned(*second, axis, cosine, sine);
}

static void yaw(turtle_pose *p, float angle_rad)
{
    turn(p->up, angle_rad, &p->heading, &p->left);
}

static void pitch(turtle_pose *p, float angle_rad)
{
    turn(p->left, angle_rad, &p->heading, &p->up);
}

static void roll(turtle_pose *p, float angle_rad)
{
    turn(p->heading, angle_rad, &p->left, &p->up);
}

static void turn_at_random(turtle *t, float most_rad)
{
    yaw(&t->pose, random_between(&t->random, -most_rad, most_rad));
    pitch(&t->pose, random_between(&t->random, -most_rad, most_rad));
    roll(&t->pose, random_between(&t->random, -most_rad, most_rad));
}

static void level_frame(turtle *t)
{
    turtle_pose *p = &t->pose;
    if (is_vertical(t))
        return;
    p->left = vec3_cross(SKY, p->heading);
    if (t->settings.dialect == LSYSTEM_PARAMETRIC)
        p->left = vec3_unit(p->left, (vec3){0, 1, 0});
    p->up = vec3_cross(p->heading, p->left);
}

/* Toward the sky, or the ground if negative, by that share of the angle that remains. */
static void bend_to_sky(turtle_pose *p, float share)
{
    const float remaining_rad = acosf(clampf(share < 0 ? -p->heading.z : p->heading.z, -1, 1));
    const vec3 axis = vec3_unit(vec3_cross(p->heading, SKY), p->left);
    turn(axis, clampf(share, -1, 1) * remaining_rad, &p->heading, &p->left);
    p->left = vec3_unit(vec3_add_scaled(p->left, p->heading, -vec3_dot(p->left, p->heading)), p->left);
    p->up = vec3_cross(p->heading, p->left);
}

static void record_corner(turtle *t)
{
    if (t->corners.count >= MOST_CORNERS)
        t->fault = "open polygons have over 1000000 corners; close each \"{\" with \"}\"";
    else if (t->outlines.count)
        LIST_PUSH(t->corners, y_up(t->pose.position));
}

static void move(turtle *t, float distance)
{
    t->pose.position = vec3_add_scaled(t->pose.position, t->pose.heading, distance);
    if (!(vec3_length(t->pose.position) < FARTHEST))
        t->fault = "the drawing grows without bound; check the lengths and the step's factors";
}

static void draw(turtle *t, float length)
{
    turtle_pose *p = &t->pose;
    const vec3 base = p->position;
    move(t, length);
    if (length == 0 || t->fault)
        return;
    if (t->drawing.cylinders.count >= RAW_TREE_MAX_CYLINDERS) {
        t->fault = "it draws over the limit of 1000000 cylinders; lower the recursion depth";
        return;
    }
    const raw_link branch = t->settings.dialect == LSYSTEM_PARAMETRIC ? RAW_TREE_SIDE : RAW_TREE_FORKS;
    LIST_PUSH(t->drawing.cylinders, (raw_cylinder){p->cylinder, p->forked ? branch : RAW_TREE_FOLLOWS,
                                                   y_up(base), y_up(p->position)});
    p->cylinder = (int32_t)t->drawing.cylinders.count - 1;
    p->forked = false;
}

static bool has_room_for_leaf(turtle *t)
{
    if (t->drawing.leaves.count >= SKELETON_MAX_LEAVES)
        t->fault = "it draws over the limit of 262144 leaves; lower the recursion depth";
    return !t->fault;
}

static void place_leaf(turtle *t, float length, float width)
{
    const turtle_pose *p = &t->pose;
    const vec3 facing = vec3_unit(vec3_cross(p->heading, p->left), p->up);
    if (length > 0 && width > 0 && has_room_for_leaf(t))
        LIST_PUSH(t->drawing.leaves,
                  (raw_leaf){p->cylinder, y_up(p->position),
                             raw_tree_leaf_rotation(y_up(p->heading), y_up(facing)), length, width});
}

static void open_outline(turtle *t)
{
    LIST_PUSH(t->outlines, t->corners.count);
    if (t->settings.dialect != LSYSTEM_KEYWORD)
        record_corner(t);
}

static void close_outline(turtle *t)
{
    if (!t->outlines.count || !has_room_for_leaf(t))
        return;
    const size_t first = t->outlines.items[--t->outlines.count];
    if (t->corners.count >= first + 3) {
        raw_tree_add_outline(&t->drawing, t->pose.cylinder, t->corners.items + first,
                             t->corners.count - first);
        t->polygons++;
    }
    t->corners.count = first;
}

static void save(turtle *t)
{
    if (t->saved.count >= DEEPEST_NESTING)
        t->fault = "brackets nest over 100000 deep; close each \"[\" with \"]\"";
    else
        LIST_PUSH(t->saved, t->pose);
    t->pose.forked = true;
}

static void restore(turtle *t)
{
    t->overclosed = !t->saved.count;
    if (t->overclosed)
        t->fault = "a \"]\" closes no branch; remove it, or add the \"[\" that it lacks";
    else
        t->pose = t->saved.items[--t->saved.count];
}

static void toggle_fraction(turtle *t)
{
    turtle_pose *p = &t->pose;
    t->in_fraction = !t->in_fraction;
    if (t->in_fraction) {
        t->whole_step = p->step;
        t->whole_angle_deg = p->angle_deg;
    }
    const float share = t->in_fraction ? t->settings.fraction : 1;
    p->step = t->whole_step * share;
    p->angle_deg = t->whole_angle_deg * share;
}

/* A length or an angle: the argument, on which a fractional pass acts twice, or else `usual`. */
static float amount(const turtle *t, const float *argument, float usual)
{
    const float share = t->in_fraction ? t->settings.fraction : 1;
    return argument ? *argument * share * share : usual;
}

static float factor(const turtle *t, const float *argument, float usual)
{
    if (!t->in_fraction)
        return argument ? *argument : usual;
    return 1 + t->settings.fraction * ((argument ? t->settings.fraction * *argument : usual) - 1);
}

static void obey_mark(turtle *t, char symbol)
{
    if (symbol == '[')
        save(t);
    else if (symbol == ']')
        restore(t);
    else if (symbol == '{')
        open_outline(t);
    else if (symbol == '}')
        close_outline(t);
    else if (symbol == '.')
        record_corner(t);
    else if (symbol == TURTLE_FRACTION_MARK)
        toggle_fraction(t);
}

/* Thickness ("!", "?") and colour ("c") are read and ignored: radii come from the pipe model. */
bool turtle_reads_argument(const turtle *t, char symbol)
{
    return symbol == 't' ? !is_vertical(t) : strchr("FZfzg+-&^<>~'\"!?:;c", symbol) != NULL;
}

void turtle_obey(turtle *t, char symbol, const float *arguments, size_t count)
{
    turtle_pose *p = &t->pose;
    const float *argument = count ? arguments : NULL;
    const float angle_rad = amount(t, argument, p->angle_deg) * (float)RAD_PER_DEG;
    const bool parametric = t->settings.dialect == LSYSTEM_PARAMETRIC;
    switch (symbol) {
    case 'F':
    case 'Z':
        draw(t, amount(t, argument, symbol == 'F' ? p->step : 0.5f * p->step));
        break;
    case 'f':
    case 'z':
        move(t, amount(t, argument, symbol == 'f' ? p->step : 0.5f * p->step));
        record_corner(t);
        break;
    case 'g':
        move(t, amount(t, argument, p->step));
        break;
    case '\'':
    case '"':
        p->step *= factor(t, argument, symbol == '\'' ? STEP_FACTOR : 1 / STEP_FACTOR);
        break;
    case ':':
    case ';':
        p->angle_deg *= factor(t, argument, symbol == ':' ? ANGLE_FACTOR : 1 / ANGLE_FACTOR);
        break;
    case '+':
    case '-':
        yaw(p, symbol == '+' ? -angle_rad : angle_rad);
        break;
    case '&':
    case '^':
        pitch(p, symbol == '&' ? angle_rad : -angle_rad);
        break;
    case '>':
    case '<':
        roll(p, symbol == '>' ? angle_rad : -angle_rad);
        break;
    case '|':
        yaw(p, (float)PI);
        break;
    case '%':
        roll(p, (float)PI);
        break;
    case '~':
        turn_at_random(t, argument ? angle_rad : RANDOM_TURN_RAD);
        break;
    case '$':
        level_frame(t);
        break;
    case 't':
        if (!is_vertical(t))
            pitch(p, amount(t, argument, TROPISM_RAD) * hypotf(p->heading.x, p->heading.y));
        break;
    case 'T':
        if (parametric && count)
            bend_to_sky(p, arguments[0]);
        break;
    case 'L':
        if (parametric && count)
            place_leaf(t, arguments[0], arguments[count - 1]);
        break;
    default:
        obey_mark(t, symbol);
    }
}

void turtle_free(turtle *t)
{
    FREE_ALL(t->saved.items, t->corners.items, t->outlines.items);
    raw_tree_free(&t->drawing);
}
