#include "lod/occlusion/blob_batch.h"

#include "proto/base/vector_loop.h"

/* Beer's law, by the first terms of its series. */
LOOP float opacity_of(float depth)
{
    return 1 - 1 / (1 + depth * (1 + depth * (0.5f + depth * (1.0f / 6))));
}

/* The eye may be anywhere near, so a blob is spread as far, and thinned to cover the same area. That way a
 * trunk hides little, since one step aside would undo it. */
LOOP void project(blob_batch *b, size_t i, float blur_m)
{
    const vec3 to_m = {b->x_m[i], b->y_m[i], b->z_m[i]};
    const float out_m2 = to_m.x * to_m.x + to_m.z * to_m.z + 1e-6f, distance_m2 = out_m2 + to_m.y * to_m.y;
    const float out_m = sqrtf(out_m2), per_m = 1 / sqrtf(distance_m2), cosine = out_m * per_m,
                sine = to_m.y * per_m;
    const float wide_m2 = b->half_width_m[i] * b->half_width_m[i];
    const float tall_m2 = mixf(b->half_height_m[i] * b->half_height_m[i], wide_m2, sine * sine);
    const float box_m2 = 4 * sqrtf(wide_m2 * tall_m2),
                covered_m2 = box_m2 * opacity_of(b->area_m2[i] / box_m2);
    const float wide_m = sqrtf(wide_m2 + blur_m * blur_m),
                tall_m = sqrtf(tall_m2 + blur_m * blur_m * mixf(0.1f, 1, sine * sine));
    const float column = panorama_column(to_m.x, to_m.z);
    const float half_columns =
        PANORAMA_COLUMNS / (2 * (float)PI) * wide_m / sqrtf(out_m2 + 0.41f * wide_m * wide_m);
    /* A box is too rough to say what it hides from within it. It counts in full from twice as far away. */
    const float trust = clampf((distance_m2 / (wide_m * wide_m + tall_m2) - 1) / 3, 0, 1);
    b->patches[i].left = column - half_columns;
    b->patches[i].right = column + half_columns;
    b->patches[i].low = panorama_row(to_m.y - tall_m * cosine, out_m + tall_m * sine);
    b->patches[i].high = panorama_row(to_m.y + tall_m * cosine, out_m - tall_m * sine);
    b->opacity[i] = trust * covered_m2 / (4 * wide_m * tall_m);
    b->covered_m2[i] = covered_m2;
    b->solid_angle_sr[i] = covered_m2 / (distance_m2 + box_m2);
    b->distance_m[i] = out_m;
}

LOOP void project_all(blob_batch *b, float blur_m)
{
    for (size_t i = 0; i < b->count; i++)
        project(b, i, blur_m);
}

WITH_AVX2 static void project_all_avx2(blob_batch *b, float blur_m)
{
    project_all(b, blur_m);
}

void blob_batch_project(blob_batch *b, float blur_m)
{
    if (HAS_AVX2())
        project_all_avx2(b, blur_m);
    else
        project_all(b, blur_m);
}

/* Its foot looks far larger than its middle does, so its solid angle is summed along it. */
void blob_batch_project_trunk(blob_batch *b, size_t i, float blur_m)
{
    const float out_m = hypotf(b->x_m[i], b->z_m[i]), nearest_m = maxf(out_m - 0.5f * blur_m, 0.1f),
                low_m = b->y_m[i] - b->half_height_m[i], high_m = b->y_m[i] + b->half_height_m[i];
    b->patches[i].low = panorama_row(low_m, out_m);
    b->patches[i].high = panorama_row(high_m, out_m);
    b->solid_angle_sr[i] = b->area_m2[i] / (2 * b->half_height_m[i] * nearest_m) *
                           (high_m / hypotf(high_m, nearest_m) - low_m / hypotf(low_m, nearest_m));
}

float blob_batch_outline_sr(const blob_batch *b, size_t first, size_t end, float box_m2)
{
    float covered_m2 = 0, sum_sr = 0;
    for (size_t i = first; i < end; i++) {
        covered_m2 += b->covered_m2[i];
        sum_sr += b->solid_angle_sr[i];
    }
    const float depth = maxf(covered_m2 / box_m2, 1e-2f);
    return sum_sr * opacity_of(depth) / depth;
}
