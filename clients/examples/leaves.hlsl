// Draws one model's leaves, instanced, as six vertices a leaf with no vertex buffer.
StructuredBuffer<float4> frame_rows : register(t0);
StructuredBuffer<float4> model_rows : register(t1);
float4 sough_frame_row(uint row) { return frame_rows[row]; }
float4 sough_model_row(uint model, uint row) { return model_rows[row]; }

#include "../shaders/sough.hlsl"

StructuredBuffer<SoughTree> trees : register(t2);
cbuffer View : register(b3) { float4x4 world_to_clip; float time_s; };

static const float2 corners[6] = {float2(0, 0), float2(1, 0), float2(1, 1), float2(0, 0), float2(1, 1), float2(0, 1)};

// `instance` comes one for each instance: which of the trees have this model.
float4 main(uint instance : TREE, uint vertex : SV_VertexID, out float2 uv : TEXCOORD0) : SV_Position
{
    SoughTree tree = trees[instance];
    uint leaf = vertex / 6;
    uv = corners[vertex % 6];
    SoughPose pose = sough_leaf(tree, leaf, sough_joint(tree, sough_leaf_joint(tree, leaf)), time_s);
    float2 on_blade = (uv - float2(0.5, 0)) * sough_leaf_size(tree, leaf);
    return mul(world_to_clip, float4(sough_point(tree, pose, float3(on_blade, 0)), 1));
}
