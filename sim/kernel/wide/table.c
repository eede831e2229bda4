#include "sim/kernel/wide/wide.h"

const kernel WIDE_NAME(kernel_table) = {
    .name = WIDE_LANES == 8   ? "avx2"
            : WIDE_LANES == 4 ? "portable"
                              : "one lane",
    .step_wood = WIDE_NAME(step_wood),
    .step_trunks = WIDE_NAME(step_trunks),
    .survey_level = WIDE_NAME(survey_level),
    .read_level = WIDE_NAME(read_level),
    .step_leaves = WIDE_NAME(step_leaves),
    .sum_waves = WIDE_NAME(sum_waves),
    .project_cage = WIDE_NAME(project_cage),
    .resist_cage = WIDE_NAME(resist_cage),
    .solve_factor = WIDE_NAME(solve_factor),
};
