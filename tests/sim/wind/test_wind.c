#include "proto/base/memory.h"
#include "sim/wind/weather.h"
#include "tests/support/check.h"

enum {
    SAMPLES = 8192,
    SAMPLE_HZ = 16
};

typedef struct record {
    vec3 m_s[LANES][SAMPLES];
} record;

static wind *wind_of(float speed_m_s, float direction_deg, uint64_t seed)
{
    return wind_new(
        &(wind_settings){.speed_m_s = speed_m_s, .direction_deg = direction_deg, .turbulence = 0.3f}, seed);
}

/* At eight points, `spacing_m` apart. The caller frees the result. */
static record *record_wind(const wind *w, vec3 spacing_m)
{
    record *r = NEW(record, 1);
    point_row points_m, winds_m_s;
    for (int lane = 0; lane < LANES; lane++)
        lanes_put(points_m.xyz, lane, vec3_add_scaled((vec3){0, 10, 0}, spacing_m, (float)lane));
    for (int i = 0; i < SAMPLES; i++) {
        wind_moment moment;
        wind_moment_at(w, (double)i / SAMPLE_HZ, &moment);
        wind_sample(kernel_fastest(), &moment, &points_m, &winds_m_s);
        for (int lane = 0; lane < LANES; lane++)
            r->m_s[lane][i] = lanes_get(winds_m_s.xyz, lane);
    }
    return r;
}

/* The mean spectral density of the east wind over an octave, by a windowed Fourier transform. */
static double octave_density(const vec3 *m_s, double mean_m_s, double low_hz)
{
    const int first = (int)(low_hz * SAMPLES / SAMPLE_HZ);
    double power = 0;
    for (int bin = first; bin < 2 * first; bin++) {
        const double twice_cosine = 2 * cos(2 * PI * bin / SAMPLES);
        double now = 0, before = 0; /* Goertzel's recurrence */
        for (int i = 0; i < SAMPLES; i++) {
            const double edge = 2.0 * i / SAMPLES - 1;
            const double next = (m_s[i].x - mean_m_s) * (1 - edge * edge) + twice_cosine * now - before;
            before = now;
            now = next;
        }
        power += now * now + before * before - twice_cosine * now * before;
    }
    return power / first;
}

TEST(test_spectrum_falls_as_minus_five_thirds)
{
    enum {
        OCTAVES = 4,
        SEEDS = 6
    };
    double densities[OCTAVES] = {0};
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        wind *w = wind_of(4, 270, seed);
        record *r = record_wind(w, VEC3_ZERO);
        for (int octave = 0; octave < OCTAVES; octave++)
            densities[octave] += octave_density(r->m_s[0], 4, ldexp(0.125, octave));
        free(r);
        wind_free(w);
    }
    /* The least-squares slope over 0.125 to 2 Hz, where trees and limbs ring. */
    double slope = 0;
    for (int octave = 0; octave < OCTAVES; octave++)
        slope += (octave - 1.5) * log2(densities[octave]) / 5;
    assert_near(slope, -5.0 / 3, 0.15);
}

TEST(test_mean_and_turbulence_are_as_asked)
{
    wind *w = wind_of(6, 0, 1);
    record *r = record_wind(w, (vec3){370, 0, 910});
    vec3 mean = VEC3_ZERO, variance = VEC3_ZERO;
    for (int lane = 0; lane < LANES; lane++)
        for (int i = 0; i < SAMPLES; i++) {
            const vec3 gust = vec3_sub(r->m_s[lane][i], (vec3){0, 0, 6});
            mean = vec3_add_scaled(mean, gust, 1.0f / (LANES * SAMPLES));
            variance = vec3_add_scaled(variance, (vec3){gust.x * gust.x, gust.y * gust.y, gust.z * gust.z},
                                       1.0f / (LANES * SAMPLES));
        }
    assert_at_most(vec3_length(mean), 0.2); /* a north wind blows south, along +z */
    assert_near(sqrtf(variance.z) / 6, 0.3, 0.02);
    assert_near(sqrtf(variance.x / variance.z), 0.8, 0.06);
    assert_near(sqrtf(variance.y / variance.z), 0.5, 0.05);
    free(r);
    wind_free(w);
}

static double correlation(const vec3 *first, const vec3 *later, int lag, double mean_m_s)
{
    double both = 0, one = 0, other = 0;
    for (int i = 0; i + lag < SAMPLES; i++) {
        const double a = first[i].x - mean_m_s, b = later[i + lag].x - mean_m_s;
        both += a * b;
        one += a * a;
        other += b * b;
    }
    return both / sqrt(one * other);
}

TEST(test_a_gust_crosses_the_stand_at_the_winds_speed)
{
    wind *w = wind_of(5, 270, 2);
    record *r = record_wind(w, (vec3){10, 0, 0});
    for (int seconds = 2; seconds <= 8; seconds += 2) {
        double correlations[LANES];
        int likest = 0;
        for (int point = 0; point < LANES; point++) {
            correlations[point] = correlation(r->m_s[0], r->m_s[point], seconds * SAMPLE_HZ, 5);
            likest = correlations[point] > correlations[likest] ? point : likest;
        }
        assert_int_equal(10 * likest, 5 * seconds);
        assert_at_least(correlations[likest], 0.4);
    }
    free(r);
    wind_free(w);
}

TEST(test_profile_is_logarithmic_and_falls_away_inside_a_canopy)
{
    wind_settings settings = wind_default_settings();
    assert_near(wind_profile(&settings, 10), 1, 1e-6);
    assert_near(wind_profile(&settings, 20) - wind_profile(&settings, 10),
                wind_profile(&settings, 10) - wind_profile(&settings, 5), 1e-3);
    settings.canopy_height_m = 20;
    assert_near(wind_profile(&settings, 19.999f), wind_profile(&settings, 20.001f), 1e-3);
    assert_near(wind_profile(&settings, 5) / wind_profile(&settings, 10),
                wind_profile(&settings, 10) / wind_profile(&settings, 15), 1e-5);
    assert_at_most(wind_profile(&settings, 5), 0.5);
}

TEST(test_changes_apply_in_order_of_time_and_survive_being_forgotten)
{
    wind *ordered = wind_of(4, 270, 3), *shuffled = wind_of(4, 270, 3);
    wind_change(ordered, 10, 9, NAN, NAN, NAN);
    wind_change(ordered, 12, NAN, 45, NAN, NAN);
    wind_change(shuffled, 12, NAN, 45, NAN, NAN);
    wind_change(shuffled, 10, 9, NAN, NAN, NAN);
    wind_forget_before(ordered, 100);
    wind_moment a, b;
    wind_moment_at(ordered, 100, &a);
    wind_moment_at(shuffled, 100, &b);
    assert_near(a.mean_m_s.x, -9 * sqrt(0.5), 1e-5);
    assert_near(vec3_distance(a.mean_m_s, b.mean_m_s), 0, 1e-5);
    for (int i = 0; i < WIND_WAVES; i++)
        assert_near(remainderf(a.waves[i].phase_cycles - b.waves[i].phase_cycles, 1), 0, 1e-5);

    wind_change(shuffled, 200, 0, NAN, NAN, NAN);
    wind_moment_at(shuffled, 200 + WIND_RAMP_S, &b);
    assert_true(b.wave_count == 0 && vec3_length(b.mean_m_s) == 0);
    wind_free(shuffled);
    wind_free(ordered);
}

static void assert_same_wind(const wind *one, const wind *other, double time_s)
{
    wind_moment a, b;
    wind_moment_at(one, time_s, &a);
    wind_moment_at(other, time_s, &b);
    assert_near(vec3_distance(a.mean_m_s, b.mean_m_s), 0, 1e-5);
    assert_int_equal(a.wave_count, b.wave_count);
    for (uint32_t i = 0; i < a.wave_count; i++) {
        assert_near(remainderf(a.waves[i].phase_cycles - b.waves[i].phase_cycles, 1), 0, 1e-5);
        assert_near(vec3_distance(a.waves[i].amplitude_m_s, b.waves[i].amplitude_m_s), 0, 1e-5);
    }
}

TEST(test_an_edited_turbulence_is_that_of_a_scene_which_began_with_it)
{
    wind *edited = wind_new(&(wind_settings){.speed_m_s = 4, .direction_deg = 270}, 3),
         *gusty = wind_of(4, 270, 3);
    wind_change(edited, 10, NAN, NAN, 0.3f, 20);
    assert_near(wind_turbulence_at(edited, 20), 0.15, 1e-6);
    assert_same_wind(edited, gusty, 30);
    wind_free(edited);
    wind_free(gusty);
}

TEST(test_a_quick_change_takes_over_from_a_slow_one_and_both_can_be_saved_at_any_time)
{
    wind *kept = wind_of(4, 270, 3), *forgetful = wind_of(4, 270, 3);
    wind_change(kept, 10, 20, NAN, 0.6f, 100);
    wind_change(kept, 60, 1, NAN, NAN, 2);
    wind_change(forgetful, 60, 1, NAN, NAN, 2);
    wind_change(forgetful, 10, 20, NAN, 0.6f, 100);
    assert_near(wind_speed_at(kept, 60), 12, 1e-5);
    assert_near(wind_speed_at(kept, 61), 6.5, 1e-5);
    assert_true(wind_speed_at(kept, 62) == 1 && wind_turbulence_at(kept, 62) == 0.6f);
    for (int time_s = 0; time_s < 120; time_s++) {
        wind_forget_before(forgetful, time_s);
        wind_tables saved = wind_save_changes(forgetful, INFINITY);
        wind *restored = wind_of(4, 270, 3);
        assert_true(wind_restore_changes(restored, &saved, true));
        assert_same_wind(kept, restored, time_s + 0.5);
        saved.ramps.items[0] = 2;
        assert_false(wind_restore_changes(restored, &saved, true));
        wind_tables_free(&saved);
        wind_free(restored);
    }
    wind_free(kept);
    wind_free(forgetful);
}

TEST(test_a_gust_is_seen_coming)
{
    weather w = weather_open(wind_of(6, 270, 4), 30, 0, 1);
    gustiness seen[3000];
    for (size_t i = 0; i < COUNT_OF(seen); i++, weather_advance(&w))
        seen[i] = weather_gustiness(&w, (vec3){0, 10, 0}, 2);
    double forecast_short = 0, persistence_short = 0;
    for (size_t i = 0; i + 60 < COUNT_OF(seen); i++) {
        forecast_short += pow(maxf(seen[i + 60].lately - seen[i].soon, 0), 2);
        persistence_short += pow(maxf(seen[i + 60].lately - seen[i].lately, 0), 2);
    }
    assert_at_most(forecast_short, 0.5 * persistence_short);
    weather_close(&w);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_spectrum_falls_as_minus_five_thirds),
        cmocka_unit_test(test_mean_and_turbulence_are_as_asked),
        cmocka_unit_test(test_a_gust_crosses_the_stand_at_the_winds_speed),
        cmocka_unit_test(test_profile_is_logarithmic_and_falls_away_inside_a_canopy),
        cmocka_unit_test(test_changes_apply_in_order_of_time_and_survive_being_forgotten),
        cmocka_unit_test(test_an_edited_turbulence_is_that_of_a_scene_which_began_with_it),
        cmocka_unit_test(test_a_quick_change_takes_over_from_a_slow_one_and_both_can_be_saved_at_any_time),
        cmocka_unit_test(test_a_gust_is_seen_coming),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
