#include "sim/kernel/wide/wide.h"

const kernel WIDE_NAME(kernel_table) = {
    .name = KERNEL_LANES == 16  ? "avx512"
            : KERNEL_LANES == 8 ? "avx2"
            : KERNEL_LANES == 4 ? "portable"
                                : "one lane",
    .step_wood = WIDE_NAME(step_wood),
    .survey_level = WIDE_NAME(survey_level),
    .read_level = WIDE_NAME(read_level),
    .read_bends = WIDE_NAME(read_bends),
    .step_leaves = WIDE_NAME(step_leaves),
    .sum_waves = WIDE_NAME(sum_waves),
    .project_cage = SOFT_NAME(project_cage),
    .resist_cage = SOFT_NAME(resist_cage),
    .solve_factor = SOFT_NAME(solve_factor),
};
