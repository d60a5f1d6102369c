#include "positions.glsl"

layout(location = 0) in float vertex_number;
layout(location = 1) in vec4 mapping;

uniform sampler2D normals;
uniform samplerBuffer values;

out vec3 point;
out vec3 front_normal;
out vec2 weave;   // centred on the cloth, in lengths of its longest side
out vec2 uv;
out float hollow; // positive in a valley of the front side, negative on a ridge
out float value;  // of a colour map, 0 to 1

void main() {
    int vertex = int(vertex_number);
    point = position_of(vertex);
    vec4 form = texelFetch(normals, ivec2(vertex % NORMALS_A_ROW, vertex / NORMALS_A_ROW), 0);
    front_normal = form.xyz;
    hollow = form.w;
    weave = mapping.xy;
    uv = mapping.zw;
#if MAPPED
    value = texelFetch(values, vertex).r;
#else
    value = 0.0;
#endif
    gl_Position = world_to_clip * vec4(point, 1.0);
}
