// sough.glsl as HLSL, for shader model 5 and later. That file keeps to what the two languages share.
//
// Define these two first:
//
//     float4 sough_frame_row(uint row);
//     float4 sough_model_row(uint model, uint row);

#define vec2 float2
#define vec3 float3
#define vec4 float4
#define uvec2 uint2

#include "sough.glsl"

#undef vec2
#undef vec3
#undef vec4
#undef uvec2
