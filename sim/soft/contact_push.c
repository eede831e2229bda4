/* Contacts and goals as penalties in the global step. */
#include <string.h>

#include "sim/soft/body.h"

/* A penalty is this many times as stiff as the nodes that it pushes. More would cost iterations. */
#define PENALTY 8.0f

/* What starts inside something comes out at this speed. */
#define ESCAPE_M_S 2.0f

void soft_contacts_stiffen(workspace *w, float stage_s)
{
    if (!w->contact_count)
        return;
    const soft_level *level = w->level;
    const float rate_s2 = 1 / (stage_s * stage_s);
    /* Those that are about to touch one node share its stiffness. */
    const float near_m = 0.005f * w->body->model->soft->size_m;
    memset(w->crowding, 0, level->mesh.node_count * sizeof *w->crowding);
    for (const contact *c = w->contacts; c < w->contacts + w->contact_count; c++)
        for (int k = 0; k < 4 && c->gap_m < near_m; k++)
            w->crowding[c->tie.joints[k]] += 0.25f * fabsf(c->tie.weights[k]);
    for (contact *c = w->contacts; c < w->contacts + w->contact_count; c++) {
        c->stiffness_n_m = 0;
        for (int k = 0; k < 4; k++) {
            const uint32_t node = c->tie.joints[k];
            const cage_point *p = &level->points[node];
            c->stiffness_n_m += PENALTY * fabsf(c->tie.weights[k]) *
                                (p->mass_kg * rate_s2 + p->give_n_m * w->pass.stiffening) /
                                (c->goal ? 1 : maxf(w->crowding[node], 1));
        }
    }
}

static four moved_past_m(const workspace *w, const contact *c, float time_s)
{
    return tie_carry(&c->tie, w->body->shifts_m) - c->start_m - c->velocity_m_s * time_s;
}

static float depth_m(const contact *c, four moved_m, float time_s)
{
    return -maxf(c->gap_m, -ESCAPE_M_S * time_s) - four_dot(c->normal, moved_m);
}

/* The stiffness at which a spring drawn out that far gives no more than `most_n`. */
static float yielding_n_m(const contact *c, four drawn_m, float most_n)
{
    return minf(c->stiffness_n_m, most_n / (sqrtf(four_dot(drawn_m, drawn_m)) + 1e-9f));
}

bool soft_contacts_push(workspace *w, float time_s)
{
    bool any = false;
    for (contact *c = w->contacts; c < w->contacts + w->contact_count; c++) {
        const four moved_m = moved_past_m(w, c, time_s);
        if (c->goal) {
            c->along_n_m = c->across_n_m = yielding_n_m(c, moved_m, c->goal->most_n);
            c->force_n = moved_m * -c->across_n_m;
        } else {
            const float deep_m = depth_m(c, moved_m, time_s), push_n = c->stiffness_n_m * maxf(deep_m, 0);
            const four slip_m = moved_m - c->normal * four_dot(c->normal, moved_m);
            /* Friction goes by the last solve's push, since a first guess may be far too deep. */
            c->borne_n = minf(push_n, c->borne_n);
            c->across_n_m = yielding_n_m(c, slip_m, c->friction * c->borne_n);
            c->along_n_m = deep_m > 0 ? c->stiffness_n_m : 0;
            c->force_n = c->normal * push_n - slip_m * c->across_n_m;
        }
        if (c->along_n_m > 0) {
            tie_spread(&c->tie, c->force_n, w->forces_n);
            any = true;
        }
    }
    return any;
}

static four resistance_n(const contact *c, const four *moves_m)
{
    const four move_m = tie_carry(&c->tie, moves_m);
    return move_m * c->across_n_m +
           c->normal * (four_dot(c->normal, move_m) * (c->along_n_m - c->across_n_m));
}

void soft_contacts_resist(const workspace *w, const four *moves_m, four *forces_n)
{
    for (const contact *c = w->contacts; c < w->contacts + w->contact_count; c++)
        if (c->along_n_m > 0)
            tie_spread(&c->tie, resistance_n(c, moves_m), forces_n);
}

bool soft_contacts_agree(workspace *w, float time_s)
{
    const float slack_m = 5e-4f * w->body->model->soft->size_m;
    bool agreed = true;
    float assumed_n = 0, due_n = 0; /* the limits of friction */
    for (contact *c = w->contacts; c < w->contacts + w->contact_count; c++) {
        const float deep_m = c->goal ? 0 : depth_m(c, moved_past_m(w, c, time_s), time_s);
        const bool acted = c->along_n_m > 0;
        agreed &= acted ? deep_m >= -0.1f * slack_m : deep_m <= slack_m;
        assumed_n += c->friction * c->borne_n;
        c->borne_n = acted ? c->stiffness_n_m * maxf(deep_m, 0) : 0;
        due_n += c->friction * c->borne_n;
    }
    return agreed && fabsf(assumed_n - due_n) <= 0.15f * due_n;
}

void soft_contacts_report(const workspace *w, float stage_s)
{
    for (contact *c = w->contacts; c < w->contacts + w->contact_count; c++) {
        if (c->along_n_m == 0)
            continue;
        const four force_n = c->force_n - resistance_n(c, w->change_m);
        const vec3 impulse_n_s = four_xyz(force_n * stage_s);
        if (c->goal)
            c->goal->impulse_n_s = vec3_add(c->goal->impulse_n_s, impulse_n_s);
        if (c->obstacle) {
            c->obstacle->impulse_n_s = vec3_add(c->obstacle->impulse_n_s, impulse_n_s);
            c->obstacle->moment_n_m_s =
                vec3_add(c->obstacle->moment_n_m_s, vec3_cross(c->arm_m, impulse_n_s));
        }
    }
}
